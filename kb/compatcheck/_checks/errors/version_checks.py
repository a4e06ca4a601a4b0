"""Errors in which a package states the versions that it accepts of another. These need no record."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed, vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package, normalize, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

# A line that ends in a colon goes on below, as where a lazy import wraps the error that it met.
_MESSAGE = re.compile(r"(?:[^\n]{0,1000}:\n){0,4}[^\n]{0,1000}")


@dataclass(frozen=True)
class _Demand:
    """The range of a package that an error asks for, and the version that it says it `found`, if any."""

    name: str
    accepted: str
    found: str | None


def version_check_findings(
    log: Log, index: Index, evaluator: Evaluator, explained: Collection[int]
) -> Iterator[tuple[int, Finding]]:
    """The line and the finding of each failed version check that is on no `explained` line."""
    for traceback in log.tracebacks:
        line = log.line_at(traceback.position)
        if not traceback.error or line in explained:
            continue
        if finding := _finding(traceback, log, evaluator, vocabulary_of(index)):
            yield line, finding


def _finding(traceback: Traceback, log: Log, evaluator: Evaluator, vocabulary: Vocabulary) -> Finding | None:
    """A finding if the version in use is known to be refused; a lead if it is unknown, as it may not be installed."""
    message = _MESSAGE.match(log.text, traceback.position)
    for demand in _demands(message[0] if message else traceback.error, vocabulary):
        name, accepted = demand.name, demand.accepted
        library = evaluator.aliases.subject(vocabulary.names.get(squashed(name), (normalize(name),))[0])
        clause = parse_clause(f"{library} {accepted}")
        fact = evaluator.fact(library)
        wording = f"{fact.subject}{accepted} is required"
        if demand.found:
            fact = Fact.exact(fact.subject, demand.found)
            wording += f" ... found {demand.found}"
        met = fact.satisfies(clause)
        is_library = squashed(name) in vocabulary.names or traceback.error.startswith("ImportError")
        if met or fact.is_absent or not is_library or not (is_package(library) or library == "python"):
            continue
        caller = traceback.caller([library])
        caller = caller and evaluator.fact(caller).subject
        return Finding(
            id=f"guard/{fact.subject}",
            title=f"{caller or 'The failing code'} accepts only {fact.subject} {accepted}",
            cause="It checks the version as it runs, and says so in the error. An installer does not see that check.",
            severity="undecided" if met is None else "broken",
            stage="use",
            feature="running the code in the log",
            subjects=(caller, fact.subject) if caller else (fact.subject,),
            seen={fact.subject: fact.text} if fact.present else {},
            missing=(fact.subject,) if met is None else (),
            matched=wording,
            fixes=(Fix(require=(f"{fact.subject} {accepted}",)),),
            evidence="derived",
            origin="error",
        )
    return None


def _demands(error: str, vocabulary: Vocabulary) -> Iterator[_Demand]:
    found = vocabulary.found.search(error)
    for pattern in vocabulary.version_checks:
        for match in pattern.finditer(error):
            about_it = found and squashed(found["name"] or match["name"]) == squashed(match["name"])
            yield _Demand(match["name"], _range(match.groupdict("")), found["version"] if found and about_it else None)


def _range(groups: dict[str, str]) -> str:
    """The range that a pattern's groups state. "2.0 or less" admits 2.0.2."""
    if "most" in groups:
        series, _, last = groups["most"].rpartition(".")
        return f"<{series}.{int(last) + 1}"
    return f">={groups['least']}" if "least" in groups else groups["range"].replace(" ", "")
