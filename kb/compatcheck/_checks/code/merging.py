"""Joins what the code shows to what the records had found, so that each root cause is reported once."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from compatcheck._checks.code.faults import Site
from compatcheck._checks.code.reading import Failure
from compatcheck._checks.code.wording import Wording, placed, severity_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Record
from compatcheck._model.report import VERDICTS, Finding, Report

_DOTTED = r"`?(\w+(?:\.\w+)+)`?"
_IMPORTING = re.compile(rf"importing {_DOTTED}(?: or {_DOTTED})?(?:,|$)")
_IMPORT = re.compile(r"import ([\w.]+)(?: as \w+)?|from ([\w.]+) import (\w+)")


def with_failures(report: Report, failures: Sequence[Failure], index: Index) -> Report:
    """A finding that was already made wins over a failure that it covers, and gains that failure's place."""
    wording = Wording(Evaluator(report.facts, index.aliases), index)
    findings = {finding.id: finding for finding in report.findings}
    causes: dict[tuple[object, ...], list[Failure]] = {}
    for failure in sorted(failures, key=lambda each: (*_worst_first(each), wording.boundary(each))):
        causes.setdefault(wording.root_cause(failure), []).append(failure)
    for group in causes.values():
        for finding in report.findings:
            if named := [each for each in group if _covers(finding, each, wording, index)]:
                # Its fix also mends the same importer's other names, unless they call for a longer move.
                importers, boundary = {each.fault.chain[0].distribution for each in named}, wording.boundary(named[0])
                mended = [
                    each
                    for each in group
                    if each.fault.chain[0].distribution in importers and wording.boundary(each) >= boundary
                ]
                findings[finding.id] = _confirmed(findings[finding.id], list(dict.fromkeys([*named, *mended])))
                group = [each for each in group if each not in mended and each not in named]
        if group:
            new = wording.finding(group)
            findings[new.id] = _joined(findings[new.id], new) if new.id in findings else new
    leads = [finding for finding in findings.values() if finding.severity == "undecided"]
    return replace(
        report,
        findings=tuple(finding for finding in findings.values() if finding.severity != "undecided"),
        leads=(*leads, *(lead for lead in report.leads if lead.id not in findings)),
    )


def _worst_first(failure: Failure) -> tuple[int, bool]:
    return VERDICTS.index(severity_of(failure)), failure.fault.chain[0].distribution is not None


def _covers(finding: Finding, failure: Failure, wording: Wording, index: Index) -> bool:
    lack = failure.fault.lack
    library = lack.library or wording.provider(failure.fault)
    importers = {index.aliases.subject(site.distribution) for site in failure.fault.chain if site.distribution}
    subjects = set(map(index.aliases.subject, finding.subjects))
    if library is None or index.aliases.subject(library) not in subjects:
        return False
    if finding.origin == "files":
        return lack.kind in ("module", "name") and (lack.basis == "files")
    if importers.isdisjoint(subjects):
        return False
    if finding.origin == "requirement":
        return finding.subjects[0] == library and failure.fault.chain[0].distribution in finding.subjects[1:]
    entry = index.entry(finding.id)
    if lack.kind not in ("module", "name"):
        return finding.stage == "import" or bool(entry and entry.compiled and lack.kind == "extension")
    told = " ".join([finding.title, finding.cause, *(entry.signatures if entry else ())])
    return re.search(rf"\b{re.escape(lack.name)}\b", told) is not None


def _confirmed(finding: Finding, failures: Sequence[Failure]) -> Finding:
    """The finding at the place of a failure that it explains, and no milder than that failure."""
    if finding.chain:
        return finding
    shown = placed(finding, failures)
    if VERDICTS.index(shown.severity) >= VERDICTS.index(finding.severity):
        shown = replace(shown, severity=finding.severity, stage=finding.stage, feature=finding.feature)
    return shown


def _joined(first: Finding, second: Finding) -> Finding:
    """Two findings with one id, as where the user's code and a package use the same name. The worse one leads."""
    worse, other = sorted((first, second), key=lambda finding: VERDICTS.index(finding.severity))
    fixes = tuple(dict.fromkeys(worse.fixes + other.fixes))
    subjects = tuple(dict.fromkeys(worse.subjects + other.subjects))
    return replace(
        worse,
        subjects=subjects,
        seen={**worse.seen, **other.seen},
        fixes=fixes,
        also=(*worse.also, *other.chain[-1:], *other.also),
    )


def with_imports(report: Report, imported: Mapping[str, Site], index: Index) -> Report:
    """A record of a submodule that fails is `broken` once the code is known to import that submodule."""

    def judged(finding: Finding) -> Finding:
        entry = index.entry(finding.id) if finding.severity == "at-risk" and not finding.chain else None
        if not isinstance(entry, Record):
            return finding
        for modules in _failing_imports(entry):
            if all(module in imported for module in modules):
                site = imported[modules[-1]]
                return replace(finding, severity="broken", file=site.file, line=site.line)
        return finding

    return replace(report, findings=tuple(map(judged, report.findings))) if imported else report


def _failing_imports(record: Record) -> Iterator[list[str]]:
    """Sets of modules that cannot all be imported: those that its feature names, and those of a bare reproducer."""
    if named := _IMPORTING.match(record.feature):
        yield from ([module] for module in named.groups() if module)
    statements = (
        [_IMPORT.fullmatch(line) for line in record.reproducer.script.strip().split("\n")] if record.reproducer else []
    )
    if statements and all(statements):
        yield [".".join(filter(None, statement.groups())) for statement in statements if statement]


def ordered(report: Report, used: Collection[str]) -> Report:
    """Worst first; then what the user's code reaches; then root causes before unmet requirements."""

    def rank(finding: Finding) -> tuple[int, bool, bool]:
        in_own_code = bool(finding.chain) and not finding.subjects[:-1]
        is_reached = in_own_code or not set(finding.subjects[:1]).isdisjoint(used)
        return VERDICTS.index(finding.severity), not is_reached, finding.origin in ("requirement", "files")

    return replace(report, findings=tuple(sorted(report.findings, key=rank)))
