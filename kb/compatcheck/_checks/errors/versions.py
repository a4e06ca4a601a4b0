"""The facts under which a log is judged: those that the user gave, and those that its text states."""

from __future__ import annotations

from dataclasses import replace

from compatcheck._inputs.builds import with_builds
from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.text import facts_in
from compatcheck._inputs.logs.text.statements import alternatives_in, is_within
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import is_package
from compatcheck._model.facts import Fact, Facts, any_of
from compatcheck._model.record import Record


def facts_for(log: Log, index: Index, given: Facts | None) -> Facts:
    stated = _fitted(facts_in(log, index), log, index)
    return _with_shown_builds(_filled_in(given, stated, index.aliases) if given else stated, index)


def _fitted(stated: Facts, log: Log, index: Index) -> Facts:
    """The facts without the versions that worked: of several that the text gives, those that its error fits.

    Only an error that is conclusive by itself may choose.
    """
    several = {subject: alternatives_in(fact) for subject, fact in stated.known.items() if alternatives_in(fact)}
    if not several:
        return stated
    for entry in vocabulary_of(index).entries:
        if isinstance(entry, Record) and entry.conclusive and log.searchable.hits(entry):
            for clause in entry.clauses:
                if fitting := [fact for fact in several.get(clause.subject, ()) if fact.satisfies(clause)]:
                    several[clause.subject] = fitting
    return stated.updated(map(any_of, several.values()))


def _filled_in(given: Facts, stated: Facts, aliases: Aliases) -> Facts:
    """The given facts, with what the text says of the subjects that they leave open or know only as a range."""
    added = []
    for fact in stated.known.values():
        known = aliases.facts_about(aliases.subject(fact.subject), given)[0]
        is_range = known.present and not known.version and (is_package(known.subject) or known.subject == "python")
        if not known.present and not known.is_absent:
            added.append(fact)
        elif is_range and is_within(fact, known):
            added.append(replace(fact, subject=known.subject))
    return replace(given.updated(added), source=" and ".join(filter(None, [stated.source, given.source])))


def _with_shown_builds(facts: Facts, index: Index) -> Facts:
    """The facts with their builds. People leave out `+cu118`, so only a full list implies a platform's default."""
    if facts.complete:
        return with_builds(facts, index)
    built = with_builds(facts.updated([Fact.unknown("host:os")]), index)
    return replace(facts, known={**built.known, **facts.known})
