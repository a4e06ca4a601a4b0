"""The day on which a project is taken to have worked."""

from __future__ import annotations

import datetime
from collections.abc import Iterable
from pathlib import Path

from compatcheck._advice.resolve.concessions import pinned_version
from compatcheck._advice.resolve.request import Request
from compatcheck._advice.resolve.solver import Solver
from compatcheck._inputs.models.checkout import last_change
from compatcheck._knowledge.index.read import Index

_MOST_PINS = 12
"""Asking costs time, and a newer pin among the rest moves the date anyway."""
PINS_STAY_CURRENT = datetime.timedelta(days=30)


def by_history(request: Request, root: Path, files: Iterable[str]) -> Request | None:
    """The request as of the last commit to one of these files; None where git knows of none."""
    change = last_change(root, list(files))
    if not change:
        return None
    commit, day = change
    why = f"the last commit to the code or its dependencies ({commit[:7]})"
    if (root / ".git" / "shallow").is_file():
        why += ", as far as a shallow clone tells; `git fetch --unshallow` may show an earlier one"
    return request.dated(min(day, datetime.date.today()), why)


def by_pins(request: Request, solver: Solver, index: Index) -> Request:
    """The request as of a month after its newest pin, or as of today if it has none."""
    pins = [need for need in request.needs + request.constraints if pinned_version(need)]
    well_known = index.mentioned([need.name for need in pins])
    pins.sort(key=lambda need: need.name not in well_known)
    releases = (solver.alone(need.text, solver.pythons(request)) for need in pins[:_MOST_PINS])
    days = {release.uploaded: release for release in releases if release and release.uploaded}
    today = datetime.date.today()
    if not days:
        return request.dated(today, "today, as there is no git history and no pin to go by")
    newest = days[max(days)]
    why = f"there is no git history, and the newest pin, {newest.name} {newest.version}, is of {newest.uploaded}"
    return request.dated(min(max(days) + PINS_STAY_CURRENT, today), why)
