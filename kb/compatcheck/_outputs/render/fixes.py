"""Fixes as commands and words, for every rendering."""

from __future__ import annotations

from collections.abc import Sequence

from compatcheck._advice.installers import commands
from compatcheck._model.clause import is_package
from compatcheck._model.facts import Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Report


def finding_fixes(finding: Finding, report: Report) -> list[tuple[str, str]]:
    """Each fix of a report's finding or lead as a command and as words. Either may be empty."""
    return [_steps(fix, report.facts) for fix in finding.fixes]


def entry_fixes(fixes: Sequence[Fix]) -> list[tuple[str, str]]:
    """Each fix of a record as a command and as words, where nothing is known of the reader's stack."""
    return [_steps(fix, Facts("")) for fix in fixes]


def _steps(fix: Fix, facts: Facts) -> tuple[str, str]:
    packages = [clause for clause in fix.clauses if is_package(clause.subject)]
    removed = [clause.subject for clause in packages if clause.versions.is_empty]
    wanted = [clause.subject + clause.alternatives[-1] for clause in packages if clause.subject not in removed]
    others = [str(clause) for clause in fix.clauses if clause not in packages]
    steps = commands(wanted, removed, facts)
    return " && ".join(steps), fix.advice or (f"Move to {' and '.join(others)}." if others else "")
