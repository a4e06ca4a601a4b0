"""An environment beside its lockfile: where they differ, and on which side each failure lies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from compatcheck._checks.records import check_facts
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.report import VERDICTS, Drift, Finding, Place, Report


def beside_lock(report: Report, locked: Facts, index: Index, *, named: bool) -> Report:
    """An environment's report, with the lock's side added.

    A failure that only a lock has does not make a working environment broken, unless the user `named` that lock.
    """
    installed = report.facts
    pins = [fact for fact in locked.known.values() if is_package(fact.subject) and fact.present]
    drifted = [fact for fact in pins if _differs(installed.about(fact.subject), fact)]
    # What is installed is never judged by whether it can be installed.
    in_lock = {finding.id: finding for finding in check_facts(replace(locked, project=None), index).findings}
    synced = check_facts(installed.updated(drifted), index) if drifted else report
    after_sync = {finding.id for finding in synced.findings + synced.leads}

    def place_of(finding: Finding) -> Place:
        if finding.chain and not any(fact.subject in finding.subjects for fact in drifted):
            # Code that fails goes on failing while none of its sides moves.
            return "both" if all(locked.about(subject).present for subject in finding.subjects) else "unlocked"
        if finding.chain and finding.when and Evaluator(synced.facts, index.aliases).holds_all(finding.when):
            return "unlocked"
        return "unlocked" if finding.id in after_sync else "environment"

    def placed() -> Iterator[Finding]:
        for finding in report.findings:
            if in_lock.pop(finding.id, None):
                yield replace(finding, place="both")
            else:
                yield replace(finding, place=place_of(finding))
        for finding in in_lock.values():
            yield replace(finding, place="lock", severity=finding.severity if named else "at-risk")

    drift = [
        Drift(package=fact.subject, installed=_shown(installed.about(fact.subject)), locked=fact.text)
        for fact in sorted(drifted, key=lambda fact: fact.subject)
    ]
    return replace(
        report,
        facts=replace(installed, project=locked.project),
        findings=tuple(sorted(placed(), key=lambda finding: VERDICTS.index(finding.severity))),
        drift=tuple(drift),
        notes=(*report.notes, f"Compared with {locked.source}."),
    )


def _shown(fact: Fact) -> str | None:
    return fact.text if fact.present else None


def _differs(installed: Fact, locked: Fact) -> bool:
    """True if a sync would change the package. A lock with no local version accepts any build of that release."""
    if installed.version and locked.version:
        return locked.version not in (installed.version, installed.any_build.version)
    return installed.is_absent or installed.versions.is_disjoint(locked.versions)
