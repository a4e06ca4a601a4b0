"""Fixes as commands and words, for every rendering. Only the planner makes a command."""

from __future__ import annotations

from collections.abc import Sequence

from compatcheck._model.clause import is_package
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Remedy, Report


def finding_fixes(finding: Finding, report: Report) -> list[tuple[str, str]]:
    """Each fix of a report's finding or lead as a command and as words. Either may be empty."""
    remedies = {remedy.fix: remedy for remedy in report.remedies if remedy.finding == finding.id}
    return [_worked_out(remedies[fix]) if fix in remedies else ("", fix_in_words(fix)) for fix in finding.fixes]


def entry_fixes(fixes: Sequence[Fix]) -> list[tuple[str, str]]:
    """Each fix of a record with no command, and as words: a command depends on the reader's stack."""
    return [("", fix_in_words(fix)) for fix in fixes]


def _worked_out(remedy: Remedy) -> tuple[str, str]:
    if remedy.commands:
        return " && ".join(remedy.commands), _joined(remedy.fix.advice, *remedy.remarks)
    return "", _joined(fix_in_words(remedy.fix), f"There is no command for that, as {remedy.refusal}.")


def fix_in_words(fix: Fix) -> str:
    """The ranges, then the advice. Where there is advice, it speaks for the clauses that are on no package."""
    clauses = [clause for clause in fix.clauses if is_package(clause.subject) or not fix.advice]
    removed = [clause for clause in clauses if is_package(clause.subject) and clause.versions.is_empty]
    wanted = [str(clause) for clause in clauses if clause not in removed]
    sentences = []
    if wanted:
        sentences.append(f"Use {' and '.join(wanted)}.")
    if removed:
        sentences.append(f"Remove {' and '.join(clause.subject for clause in removed)}.")
    return _joined(*sentences, fix.advice)


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
