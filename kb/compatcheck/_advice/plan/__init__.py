"""The plan: one change that clears a report's findings and brings no new ones."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from compatcheck._checks.records import without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in
from compatcheck._model.report import Report


def finished(
    report: Report,
    index: Index,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
    *,
    verify: bool = False,
    upgrade: Sequence[str] = (),
    read_code: bool = True,
    progress: Callable[[str], None] = lambda _: None,
) -> Report:
    """The report without what is ignored, with its plan, and with each fix worked out for this stack.

    `keep` names packages that must not move. With `verify`, the plan is tried in a throwaway environment, as is
    a stack that is not installed. With `upgrade` clauses, the report is on the stack after them, and on its code too
    if `read_code`.
    """
    shown = without_ignored(report, ignore)
    must_install = verify and not report.facts.installation
    if not (shown.findings or any(lead.matched for lead in shown.leads) or upgrade or must_install):
        return shown
    # A sound environment does not pay for loading these.
    from compatcheck._advice.plan.planner import Planner
    from compatcheck._advice.plan.upgrade import Upgrade

    wanted = Upgrade.of(upgrade, report.facts, index)
    if upgrade:
        shown = without_ignored(wanted.report_after(report, index, read_code=read_code), ignore)
    if not verify:
        return _with_offline_note(Planner(shown, index, ignore, keep, wanted).planned())
    from compatcheck._advice.plan.online import Online

    online = Online(index, ignore, keep, wanted, progress)
    return online.of_file(shown) if must_install else online.of_environment(shown)


def _with_offline_note(report: Report) -> Report:
    """The report with a note, where a file has other pins whose requirements may rule the plan out."""
    facts = report.facts
    if (
        not (report.plan and report.plan.install and facts.project)
        or facts.installation
        or facts.tool not in ("pip", "uv")
    ):
        return report
    if all(name in map(name_in, report.plan.install) for name, version in facts.packages.items() if version):
        return report
    note = "What the other pins require is unknown offline, and may rule the plan out. `lock --online` tries it."
    return replace(report, notes=(*report.notes, note))
