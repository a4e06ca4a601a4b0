"""Finds records by the words in them."""

from __future__ import annotations

from collections.abc import Sequence

from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.record import Entry, subjects_of
from compatcheck._model.signature import matches


def search(words: Sequence[str], index: Index) -> list[Entry]:
    """Entries that hold every word, or whose signature the words show; those about a named package come first."""
    phrase = " ".join(words)
    terms = phrase.lower().split()
    named = [{index.aliases.subject(normalize(term)), index.aliases.subject_of_module(term)} for term in terms]
    found = []
    for entry in index.entries():
        subjects = subjects_of(entry)
        text = " ".join([entry.id, entry.title, entry.cause, entry.feature, *entry.signatures, *subjects]).lower()
        shown = any(matches(signature, phrase) for signature in entry.signatures)
        if shown or all(
            term in text or not names.isdisjoint(subjects) for term, names in zip(terms, named, strict=True)
        ):
            main = any(names.intersection(subjects[:1]) for names in named)
            found.append(((not shown, not main, -sum(not names.isdisjoint(subjects) for names in named)), entry))
    return [entry for _, entry in sorted(found, key=lambda pair: pair[0])]
