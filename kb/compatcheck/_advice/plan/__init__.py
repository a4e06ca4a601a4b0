"""The plan: one change that clears a report's findings and brings no new ones."""

from __future__ import annotations

from collections.abc import Collection

from compatcheck._checks.records import without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.report import Report


def finished(
    report: Report, index: Index, ignore: Collection[str] = (), keep: Collection[str] = (), *, verify: bool = False
) -> Report:
    """The report without what is ignored, with its plan, and with each fix worked out for this stack.

    `keep` names packages that must not move. With `verify`, the installer tries the plan in a dry run.
    """
    report = without_ignored(report, ignore)
    if not report.findings and not any(lead.matched for lead in report.leads):
        return report
    from compatcheck._advice.plan.planner import Planner  # a sound environment does not pay for loading it

    return Planner(report, index, ignore, keep).planned(verify=verify)
