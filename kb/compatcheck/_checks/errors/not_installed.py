"""A module that is simply not there. That is a pitfall, and says nothing about versions."""

from __future__ import annotations

from collections.abc import Iterable

from compatcheck._checks.errors.missing_names import MissingName
from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def not_installed_findings(names: Iterable[MissingName], log: Log, index: Index, evaluator: Evaluator) -> list[Finding]:
    """A finding for each missing module whose distribution is known. A lead if the run went on to another error."""
    found: dict[str, Finding] = {}
    for missing in names:
        offered = providers(index, missing.dotted)
        is_whole = missing.kind == "package" and offered != providers(index, missing.owner)
        if not is_whole or missing.presumed or not offered:
            continue
        # A package that lacks a part of itself is damaged, or is run from its sources.
        if not any(index.aliases.subject(name) in missing.packages for name in offered):
            finding = _finding(missing, offered, evaluator, was_caught=_was_caught(missing, log))
            found.setdefault(finding.id, finding)
    return list(found.values())


def _was_caught(missing: MissingName, log: Log) -> bool:
    """Whether a later exception is about something else."""
    later = [found for found in log.tracebacks if found.position > missing.position and found.frames and found.error]
    return bool(later) and not log.text.count(missing.name, later[-1].position)


def _finding(missing: MissingName, offered: tuple[str, ...], evaluator: Evaluator, *, was_caught: bool) -> Finding:
    listed = next((name for name in offered if evaluator.fact(name).present), None)
    name = listed or offered[0]
    caller = missing.traceback.caller(()) if missing.traceback else None
    who = evaluator.fact(caller).subject if caller else None
    if listed:
        title = f"{name} is not in the Python that ran"
        cause = f"{name} is said to be installed, so another interpreter or kernel ran, or the install is damaged."
        fixes = [Fix(advice="Print `sys.executable` where it fails, and install with that Python's `-m pip`.")]
    else:
        title = f"{name} is not installed"
        cause = f"It provides the module {missing.dotted}, and the Python that ran does not have it."
        fixes = [Fix(require=(name,)), Fix(advice="If it is installed elsewhere, run with that environment's Python.")]
    return Finding(
        id=f"missing/{name}",
        title=f"{title}, and {who} imports it" if who else title,
        cause=cause,
        severity="undecided" if was_caught else "broken",
        kind="pitfall",
        stage="import",
        subjects=(who, name) if who else (name,),
        when=() if listed else (f"{name} absent",),
        matched=missing.wording,
        fixes=tuple(fixes),
        evidence="derived",
        origin="error",
    )
