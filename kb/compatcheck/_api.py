"""The public functions. docs/api.md describes them."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from compatcheck._advice.plan import finished
from compatcheck._checks.errors import diagnose_text
from compatcheck._checks.records import check_facts
from compatcheck._inputs import environment as installed
from compatcheck._inputs import lockfiles
from compatcheck._inputs.assume import assuming
from compatcheck._inputs.logs import text as written
from compatcheck._inputs.models.paths import read_paths
from compatcheck._knowledge.index.read import Index, open_index
from compatcheck._model.facts import Facts
from compatcheck._model.report import Report

__all__ = ["Facts", "Report"]

StrPath = str | os.PathLike[str]
Names = str | Iterable[str]
Folders = StrPath | Iterable[StrPath]


def read_environment(python: StrPath | None = None) -> Facts:
    """An installed environment, named by its interpreter or folder; by default the active one. Nothing is imported."""
    return installed.read_environment(None if python is None else Path(python), open_index())


def read_lockfile(
    path: StrPath | None = None,
    *,
    python_version: str | None = None,
    platform: str | None = None,
    extras: Names = (),
    groups: Names = (),
    environment: str | None = None,
) -> Facts:
    """What a lockfile or dependency list selects; by default the current project's. See `lock` for the keywords."""
    selection = lockfiles.Selection(python_version, platform, _listed(extras), _listed(groups), environment)
    return lockfiles.read_lockfile(None if path is None else Path(path), open_index(), selection)


def read_text(text: str) -> Facts:
    """The versions that a log or a bug report states."""
    return written.read_text(text, open_index())


def read_path(path: StrPath, *more: StrPath) -> Facts:
    """Checkouts and model files, as one stack. Nothing is unpickled or run."""
    return read_paths([Path(each) for each in (path, *more)], open_index())


def check(facts: Facts, *, assume: Names = (), ignore: Names = (), keep: Names = (), data: Folders = ()) -> Report:
    """The known failures that the facts show, with a plan. The keywords are the command line's options."""
    index = _index(data)
    return _finished(check_facts(assuming(facts, _listed(assume), index), index), index, ignore, keep)


def diagnose(
    text: str,
    facts: Facts | None = None,
    *,
    assume: Names = (),
    ignore: Names = (),
    keep: Names = (),
    data: Folders = (),
) -> Report:
    """The known failures that a log or a bug report shows. `facts` override the versions that it states."""
    index = _index(data)
    given = assuming(facts or Facts(""), _listed(assume), index)
    return _finished(diagnose_text(text, index, given), index, ignore, keep)


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _index(data: Folders) -> Index:
    return open_index([data] if isinstance(data, str | os.PathLike) else data)


def _finished(report: Report, index: Index, ignore: Names, keep: Names) -> Report:
    return finished(report, index, _listed(ignore), _listed(keep))
