"""Joins the errors in a log to its versions. docs/diagnose.md states the rules."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compatcheck._checks.errors.guards import guard_finding
from compatcheck._checks.errors.history import explain
from compatcheck._checks.records import report_on
from compatcheck._inputs.builds import with_builds
from compatcheck._inputs.logs.log import Log, log_of
from compatcheck._inputs.logs.text import facts_in
from compatcheck._inputs.logs.text.statements import is_within
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.evaluate import Evaluator, Judgement
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, clauses_of, subjects_of
from compatcheck._model.report import Finding, Report

_FAR = 99


@dataclass(frozen=True)
class Match:
    """An entry whose signature shows on `lines` of the log. Of two on one line, the lower `distance` fits better.

    It is `proved` if its condition holds, and `remote` if nothing ties its main subject to this error.
    """

    finding: Finding
    lines: frozenset[int]
    general: bool
    proved: bool
    remote: bool
    caller: str | None
    only_warned: bool
    distance: tuple[int, ...]


def diagnose_text(text: str, index: Index, facts: Facts | None = None) -> Report:
    """Explain a log or a bug report. `facts` override the versions that it states."""
    return diagnose_log(log_of(text, index), index, facts)


def diagnose_log(log: Log, index: Index, facts: Facts | None = None) -> Report:
    stated = facts_in(log, index)
    known = _overridden(stated, facts, index.aliases) if facts else stated
    evaluator = Evaluator(_with_shown_builds(known, index), index.aliases)
    matches = [match for entry in vocabulary_of(index).entries if (match := _match(entry, log, evaluator))]
    established = _best([match for match in matches if match.finding.severity == "broken"])
    possible = [match for match in matches if match.finding.severity != "broken"]
    findings = [match.finding for match in established]
    leads = [match.finding for match in _open(possible, established)]
    for derived in _derived(log, index, evaluator, {line for match in established for line in match.lines}):
        if derived.severity == "broken":
            findings.append(derived)
        elif all(lead.matched != derived.matched for lead in leads):
            leads.append(derived)
    return report_on(evaluator.facts, index, findings, leads, () if findings or leads else [_unexplained(log)])


def _derived(log: Log, index: Index, evaluator: Evaluator, explained: set[int]) -> Iterable[Finding]:
    """What needs no record, for the errors that no record explains. It ranks after what the records gave."""
    errors = [found for found in log.tracebacks if found.error and log.line_at(found.position) not in explained]
    derived = [guard_finding(error, log, evaluator, vocabulary_of(index)) for error in errors]
    derived += explain(log, index, evaluator, explained)
    return {finding.id: finding for finding in derived if finding}.values()


def _overridden(stated: Facts, given: Facts, aliases: Aliases) -> Facts:
    """The text adds what the given facts leave open, and makes a range exact."""
    added = []
    for fact in stated.known.values():
        known = aliases.facts_about(aliases.subject(fact.subject), given)[0]
        if not known.present and not known.is_absent:
            added.append(fact)
        elif known.present and not known.version and ":" not in known.subject and is_within(fact, known):
            added.append(replace(fact, subject=known.subject))
    return replace(given.updated(added), source=" and ".join(filter(None, [stated.source, given.source])))


def _with_shown_builds(facts: Facts, index: Index) -> Facts:
    """People leave out `+cu118`, so outside a full list nothing follows from a platform's default build."""
    if facts.complete:
        return with_builds(facts, index)
    built = with_builds(facts.updated([Fact.unknown("host:os")]), index)
    return replace(facts, known={**built.known, **facts.known})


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

    # A title repeats the error without its traceback, and a traceback quotes the line that raises it.
    traced = [(hit, found) for hit in hits if (found := log.traceback_at(hit)) and found.frames]
    hit, traceback = min(traced, key=lambda pair: pair[0] < pair[1].position, default=(hits[0], None))
    general = entry.needs_log
    subjects = [evaluator.aliases.subject(subject) for subject in subjects_of(entry)]
    caller = traceback.caller(subjects) if traceback and general and entry.kind == "version" else None
    caller = caller and evaluator.fact(caller).subject
    packages = traceback.packages if traceback else []
    remote = not (general or proved or _is_involved(entry, subjects[0], packages, log, evaluator))
    return Match(
        finding=replace(
            finding,
            subjects=finding.subjects + ((caller,) if caller else ()),
            matched=log.searchable.quote(hit),
            missing=() if established else _missing(entry, judgement, evaluator),
            cause=finding.cause + _contradiction(entry, judgement, evaluator),
        ),
        lines=frozenset(map(log.line_at, hits)),
        general=general,
        proved=proved,
        remote=remote,
        caller=caller,
        only_warned=all("warning" in log.searchable.quote(hit).lower() for hit in hits),
        distance=(
            remote,
            general,
            packages.index(subjects[0]) if subjects[0] in packages and not general else _FAR,
            not proved,
            not entry.conclusive,
            -len(entry.context),
            entry.evidence != "reproduced",
        ),
    )


def _is_involved(entry: Entry, subject: str, packages: list[str], log: Log, evaluator: Evaluator) -> bool:
    """A context that only a list of packages shows is no tie where the traceback runs through other packages."""
    if entry.context and packages:
        return subject in packages or all(map(log.traced.mentions, entry.context))
    name = subject.rpartition(":")[2].rpartition("/")[2]
    return bool(entry.context) or evaluator.fact(subject).present or log.searchable.mentions(name)


def _missing(entry: Entry, judgement: Judgement, evaluator: Evaluator) -> tuple[str, ...]:
    """The subjects that would settle a lead: those that are unknown, or else those that contradict the error."""
    clauses = judgement.unknown or [clause for clause in clauses_of(entry) if evaluator.holds(clause) is False]
    return tuple(dict.fromkeys(clause.subject for clause in clauses))


def _contradiction(entry: Entry, judgement: Judgement, evaluator: Evaluator) -> str:
    if judgement.truth is not False:
        return ""
    facts = map(evaluator.fact, _missing(entry, judgement, evaluator))
    versions = " and ".join(f"{fact.subject} {fact.text}" for fact in facts)
    return f" The error points to this cause, but {versions} would rule it out: check what the failing process loads."


def _best(matches: list[Match]) -> list[Match]:
    """One finding for each error, in the order of the log, which puts a root cause first. Warnings come last."""
    kept: list[tuple[Match, set[int]]] = []
    for match in sorted(matches, key=lambda match: (match.distance, match.finding.id)):
        rival = next((pair for pair in kept if _same_failure(pair[0], match)), None)
        if rival:
            rival[1].update(match.lines)
        if not rival or (match.proved and not match.general and not rival[0].proved):
            kept.append((match, set(match.lines)))

    def place(match: Match, lines: set[int]) -> tuple[bool, int]:
        """A specific finding moves up to a general one about the same library."""
        others = ((other.only_warned, min(its)) for other, its in kept if other.general and _covers(match, other))
        return min([(match.only_warned, min(lines)), *others])

    return [match for match, _ in sorted(kept, key=lambda pair: place(*pair))]


def _covers(match: Match, other: Match) -> bool:
    return not match.general and not match.remote and {*other.finding.subjects} <= {*match.finding.subjects}


def _same_failure(better: Match, other: Match) -> bool:
    """They explain one line, or the better one is about the pair, or the warning, that a general record found."""
    return bool(((other.caller or other.only_warned) and _covers(better, other)) or better.lines & other.lines)


def _open(leads: Iterable[Match], established: list[Match]) -> Iterator[Match]:
    """A lead is dropped once its error is explained, unless it could make a general answer specific."""
    order = sorted(leads, key=lambda m: (m.remote, m.only_warned, min(m.lines), m.distance, m.finding.id))
    for lead in order:
        rivals = [match for match in established if match.lines & lead.lines]
        if all(rival.general and not lead.general and not lead.remote for rival in rivals):
            yield lead


def _unexplained(log: Log) -> str:
    errors = [traceback for traceback in log.tracebacks if traceback.error]
    if not errors:
        return "No record matches this text, and no Python error was found in it. Give all the output of the run."
    return f"No record explains this error, so its cause is unknown: {log.searchable.quote(errors[0].position)}"
