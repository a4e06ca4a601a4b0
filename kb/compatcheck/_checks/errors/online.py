"""`diagnose --online`: the report on a log, once the index has been asked about the names that it lacks."""

from __future__ import annotations

from dataclasses import replace

from compatcheck._checks.errors import diagnose_log
from compatcheck._checks.errors.history import names_to_fetch
from compatcheck._checks.errors.matches import record_matches
from compatcheck._checks.errors.versions import facts_for
from compatcheck._checks.errors.without_history import ONLINE_HINT
from compatcheck._checks.names.online import fetch_histories
from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.index.read import Index
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.progress import Progress
from compatcheck._model.report import Finding, Report


def diagnose_online(log: Log, index: Index, facts: Facts | None = None, progress: Progress = lambda _: None) -> Report:
    """What `diagnose_log` gives with the fetched histories. Nothing is asked about an error that a record explains."""
    evaluator = Evaluator(facts_for(log, index, facts), index.aliases)
    explained = {
        line for match in record_matches(log, index, evaluator) if match.is_established for line in match.lines
    }
    fetched = fetch_histories(index, names_to_fetch(log, index, evaluator, explained), evaluator.facts, progress)
    report = diagnose_log(log, fetched.index, facts)
    return replace(
        report,
        findings=tuple(map(_without_hint, report.findings)),
        leads=tuple(map(_without_hint, report.leads)),
        notes=(*report.notes, *fetched.notes),
    )


def _without_hint(finding: Finding) -> Finding:
    return replace(finding, fixes=tuple(fix for fix in finding.fixes if fix != ONLINE_HINT))
