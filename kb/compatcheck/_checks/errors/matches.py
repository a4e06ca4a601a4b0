"""The records and pairings whose signatures show in a log, each with how well it fits."""

from __future__ import annotations

import sys
from dataclasses import dataclass, replace

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.evaluate import Evaluator, Judgement
from compatcheck._model.record import Entry, clauses_of, subjects_of
from compatcheck._model.report import Finding
from compatcheck._model.signature import Hit


@dataclass(frozen=True, order=True, kw_only=True)
class Distance:
    """How far an entry is from explaining an error. The first field that differs decides, and lower is nearer."""

    unconnected: bool
    """Its condition is not known to hold, and nothing ties its main subject to this error."""
    general: bool
    """It is about a library, whoever calls it."""
    packages_from_error: int
    unproved: bool
    inconclusive: bool
    negated_context_count: int
    unreproduced: bool


@dataclass(frozen=True, kw_only=True)
class Match:
    """An entry whose signature shows on `lines` of the log. `caller` is the package that a general one gained."""

    finding: Finding
    lines: frozenset[int]
    caller: str | None
    only_warned: bool
    distance: Distance

    @property
    def is_established(self) -> bool:
        return self.finding.severity == "broken"

    @property
    def is_specific(self) -> bool:
        """True if it names both sides and is tied to this error."""
        return not self.distance.general and not self.distance.unconnected


def record_matches(log: Log, index: Index, evaluator: Evaluator) -> list[Match]:
    return [match for entry in vocabulary_of(index).entries if (match := _match(entry, log, evaluator))]


def _match(entry: Entry, log: Log, evaluator: Evaluator) -> Match | None:
    hits = log.searchable.hits(entry)
    if not hits:
        return None
    judgement = evaluator.judge(entry)
    if judgement.truth is False and not entry.conclusive:
        return None
    proved = bool(judgement.truth) and not entry.is_only_a_note
    established = proved or (entry.conclusive and judgement.truth is not False)
    finding = evaluator.finding(entry, judgement, "broken" if established else "undecided")

    hit, traceback = _main_hit(hits, log)
    general = entry.needs_log
    subjects = [evaluator.aliases.subject(subject) for subject in subjects_of(entry)]
    caller = traceback.caller(subjects) if traceback and general and entry.kind == "version" else None
    caller = caller and evaluator.fact(caller).subject
    main, packages = subjects[0], traceback.packages if traceback else []
    return Match(
        finding=replace(
            finding,
            subjects=(*finding.subjects, caller) if caller else finding.subjects,
            matched=hit.literal_text,
            missing=() if established else _missing(entry, judgement, evaluator),
            cause=finding.cause + _contradiction(entry, judgement, evaluator),
        ),
        lines=frozenset(log.line_at(each.position) for each in hits),
        caller=caller,
        only_warned=all("warning" in log.searchable.line(each.position).lower() for each in hits),
        distance=Distance(
            unconnected=not (general or proved or _is_involved(entry, main, packages, log, evaluator)),
            general=general,
            packages_from_error=packages.index(main) if main in packages and not general else sys.maxsize,
            unproved=not proved,
            inconclusive=not entry.conclusive,
            negated_context_count=-len(entry.context),
            unreproduced=entry.evidence != "reproduced",
        ),
    )


def _main_hit(hits: list[Hit], log: Log) -> tuple[Hit, Traceback | None]:
    """The hit in an exception that has frames, if there is one, with its traceback.

    A title repeats the error without its traceback, and a traceback quotes the line that raises it.
    """
    traced = [(hit, found) for hit in hits if (found := log.traceback_at(hit.position)) and found.frames]
    in_message = [(hit, found) for hit, found in traced if hit.position >= found.position]
    return next(iter(in_message or traced), (hits[0], None))


def _is_involved(entry: Entry, subject: str, packages: list[str], log: Log, evaluator: Evaluator) -> bool:
    """Whether the log ties the entry's main subject to the error.

    A context that only a list of packages shows is no tie where the traceback runs through other packages.
    """
    if entry.context and packages:
        return subject in packages or all(map(log.traced.mentions, entry.context))
    name = subject.rpartition(":")[2].rpartition("/")[2]
    return bool(entry.context) or evaluator.fact(subject).present or log.searchable.mentions(name)


def _missing(entry: Entry, judgement: Judgement, evaluator: Evaluator) -> tuple[str, ...]:
    """The subjects that would settle a lead: those that are unknown, or else those that contradict the error."""
    clauses = judgement.unknown or [clause for clause in clauses_of(entry) if evaluator.holds(clause) is False]
    return tuple(dict.fromkeys(clause.subject for clause in clauses))


def _contradiction(entry: Entry, judgement: Judgement, evaluator: Evaluator) -> str:
    """A sentence to add to the cause where the versions rule it out, or else nothing."""
    if judgement.truth is not False:
        return ""
    facts = map(evaluator.fact, _missing(entry, judgement, evaluator))
    versions = " and ".join(f"{fact.subject} {fact.text}" for fact in facts)
    return f" The error points to this cause, but {versions} would rule it out: check what the failing process loads."
