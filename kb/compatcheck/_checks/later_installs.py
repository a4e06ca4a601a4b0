"""Findings that a later install may have undone, in a file that installs in several steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Facts
from compatcheck._model.record import Record
from compatcheck._model.report import Finding, Report


def allowing_for_later_installs(report: Report, index: Index) -> Report:
    """The report with such findings as leads.

    pip replaces an earlier pin that a later package rules out, and no record says what each release rules out.
    """
    steps = report.facts.project.steps if report.facts.project else {}
    movers = {
        name: finding.subjects[0]
        for finding in report.findings
        for name in _installed_earlier(finding, steps)
        if not _is_known_to_allow_it(finding, report.facts, index)
    }
    findings, leads = [], []
    for finding in report.findings:
        if moved := next((name for name in finding.subjects if name in movers), None):
            doubt = f"{movers[moved]} is installed after {moved}, and replaces it if it declares a bound on it."
            leads.append(replace(finding, severity="undecided", cause=f"{finding.cause} {doubt}", missing=(moved,)))
        else:
            findings.append(finding)
    return replace(report, findings=tuple(findings), leads=(*leads, *report.leads))


def _installed_earlier(finding: Finding, steps: Mapping[str, int]) -> list[str]:
    """The finding's other packages that were there before the one that fails."""
    last = steps.get(finding.subjects[0], 0) if finding.subjects else 0
    return [name for name in finding.subjects[1:] if steps.get(name, last) < last]


def _is_known_to_allow_it(finding: Finding, facts: Facts, index: Index) -> bool:
    """True if the record's own reproducer installs this very release beside the other package."""
    name = finding.subjects[0]
    pin = f"{name}=={facts.about(name).text}"
    return any(
        pin in pins
        for entry in index.entries_about({name}, lambda _: True)
        if entry.id == finding.id and isinstance(entry, Record) and entry.reproducer and not entry.bounded
        for pins in entry.reproducer.fails
    )
