"""Errors in which a package states the versions that it accepts of another. These need no record."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from compatcheck._inputs.logs.installer_output import InstallerOutput
from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed, vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package, normalize, parse_clause, tightest, version_range
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

# A line that ends in a colon goes on below, as where a lazy import wraps the error that it met.
_MESSAGE = re.compile(r"(?:[^\n]{0,1000}:\n){0,4}[^\n]{0,1000}")


@dataclass(frozen=True)
class _Demand:
    """The range of a package that an error asks for, and the version that it says it `found`, if any.

    It is a `refusal` if its words show that the version in use lies outside the range.
    """

    name: str
    accepted: str
    found: str | None
    refusal: bool = False


def version_check_findings(
    log: Log, index: Index, evaluator: Evaluator, explained: Collection[int]
) -> Iterator[tuple[int, Finding]]:
    """The line and the finding of each failed version check that is on no `explained` line."""
    vocabulary = vocabulary_of(index)
    found = []
    for position, traceback, demands in _errors(log, vocabulary):
        line = log.line_at(position)
        if line not in explained and (finding := _finding(demands, traceback, evaluator, vocabulary)):
            found.append((line, finding))
    for line, finding in found:
        yield line, _within_other_pins(finding, [other for _, other in found], InstallerOutput(log, index))


def _errors(log: Log, vocabulary: Vocabulary) -> Iterator[tuple[int, Traceback, list[_Demand]]]:
    """The place, the traceback and the demands of each exception, and of each refusal that is no warning."""
    for traceback in log.tracebacks:
        if traceback.error:
            message = _MESSAGE.match(log.text, traceback.position)
            yield traceback.position, traceback, list(_demands(message[0] if message else traceback.error, vocabulary))
    for pattern in vocabulary.version_refusals:
        match = pattern.search(log.text)
        if match and "warn" not in log.searchable.line(match.start()).lower():
            demand = _Demand(match["name"], _range(match.groupdict("")), None, refusal=True)
            yield match.start(), log.traceback_at(match.start()) or Traceback(), [demand]


def _within_other_pins(finding: Finding, checks: list[Finding], output: InstallerOutput) -> Finding:
    """The finding with a fix that also meets what other checks and packages in the log ask of the same library."""
    clause = finding.fixes[0].clauses[0]
    ranges = [other.fixes[0].clauses[0].range for other in checks if other.id == finding.id]
    for remark in [*output.remarks("unmet"), *output.remarks("demands")]:
        if remark.name == clause.subject and remark.asker:
            ranges.append(remark.specifiers)
    joined = tightest(",".join([clause.range, *ranges]).split(","))
    if not version_range(joined).is_empty:
        return replace(finding, fixes=(Fix(require=(f"{clause.subject} {joined}",)),))
    others = " and ".join(dict.fromkeys(each for each in ranges if each and each != clause.range))
    advice = (
        f"No {clause.subject} is both {clause.range} and {others}, which the log also asks for. "
        "Move one of the packages that ask to another release."
    )
    return replace(finding, fixes=(Fix(advice=advice),))


def _finding(
    demands: list[_Demand], traceback: Traceback, evaluator: Evaluator, vocabulary: Vocabulary
) -> Finding | None:
    """A finding if the version in use is known to be refused; a lead if it is unknown, as it may not be installed."""
    for demand in demands:
        name, accepted = demand.name, demand.accepted
        library = evaluator.aliases.subject(vocabulary.names.get(squashed(name), (normalize(name),))[0])
        clause = parse_clause(f"{library} {accepted}")
        fact = evaluator.fact(library)
        wording = f"{fact.subject}{accepted} is required"
        if demand.found:
            fact = Fact.exact(fact.subject, demand.found)
            wording += f" ... found {demand.found}"
        met = fact.satisfies(clause)
        if met is None and demand.refusal:
            met = False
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
    if "above" in groups:
        return f">{groups['above']}"
    return f">={groups['least']}" if "least" in groups else groups["range"].replace(" ", "")
