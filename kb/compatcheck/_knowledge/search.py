"""Finds records by the words in them."""

from __future__ import annotations

from collections.abc import Sequence

from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.record import Entry, subjects_of
from compatcheck._model.signature import Searchable


def search(words: Sequence[str], index: Index) -> list[Entry]:
    """Entries that hold every word, or whose signature the words show; those about a named package come first."""
    phrase = Searchable(" ".join(words))
    terms = " ".join(words).lower().split()
    meanings = [{index.aliases.subject(normalize(term)), index.aliases.subject_of_module(term)} for term in terms]
    ranked = []
    for entry in index.entries():
        subjects = subjects_of(entry)
        text = " ".join([entry.id, entry.title, entry.cause, entry.feature, *entry.signatures, *subjects]).lower()
        names_a_subject = [not meaning.isdisjoint(subjects) for meaning in meanings]
        holds_every_term = all(named or term in text for term, named in zip(terms, names_a_subject, strict=True))
        shown = any(map(phrase.shows, entry.signatures))
        if shown or holds_every_term:
            names_the_main = any(meaning.intersection(subjects[:1]) for meaning in meanings)
            ranked.append(((not shown, not names_the_main, -sum(names_a_subject)), entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]
