"""The public functions. docs/api.md describes them."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.plan import finished
from compatcheck._checks.code import with_code
from compatcheck._checks.errors import diagnose_log
from compatcheck._checks.errors.online import diagnose_online
from compatcheck._checks.records import check_facts
from compatcheck._inputs import environment as installed
from compatcheck._inputs import lockfiles
from compatcheck._inputs.assume import assuming
from compatcheck._inputs.checkout_around import with_checkout
from compatcheck._inputs.inspected import read_as_one
from compatcheck._inputs.logs import text as written
from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import Index, open_index
from compatcheck._model.facts import Facts
from compatcheck._model.report import Report
from compatcheck._outputs.render.printable import printable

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
    default_groups: bool = True,
) -> Facts:
    """What a lockfile or dependency list selects; by default the current project's. See `lock` for the keywords."""
    selection = lockfiles.Selection(
        python_version, platform, _listed(extras), _listed(groups), environment, default_groups
    )
    index = open_index()
    return with_checkout(lockfiles.read_lockfile(None if path is None else Path(path), index, selection), index)


def read_text(text: str) -> Facts:
    """The versions that a log or a bug report states."""
    return written.read_text(text, open_index())


def read_path(path: StrPath, *more: StrPath) -> Facts:
    """Checkouts, scripts, notebooks and model files, as one stack. Nothing is unpickled or run."""
    return read_as_one([Path(each) for each in (path, *more)], open_index())


def check(
    facts: Facts, *, assume: Names = (), ignore: Names = (), keep: Names = (), data: Folders = (), upgrade: Names = ()
) -> Report:
    """The known failures that the facts show, with a plan. The keywords are the command line's options."""
    index = _index(data)
    report = with_code(check_facts(assuming(facts, _listed(assume), index), index), index)
    return printable(finished(report, index, _listed(ignore), _listed(keep), upgrade=_listed(upgrade)))


def diagnose(
    text: str | BaseException,
    facts: Facts | None = None,
    *,
    assume: Names = (),
    ignore: Names = (),
    keep: Names = (),
    data: Folders = (),
    online: bool = False,
) -> Report:
    """The known failures that a log, a bug report or an exception shows. `facts` override the versions in it.

    For an exception they default to the environment of this process.
    """
    index = _index(data)
    if isinstance(text, BaseException):
        text = "".join(traceback.format_exception(text))
        facts = facts or replace(installed.read_environment(Path(sys.executable), index), source="this environment")
    given = assuming(facts or Facts(""), _listed(assume), index)
    explain = diagnose_online if online else diagnose_log
    return printable(finished(explain(log_of(text, index), index, given), index, _listed(ignore), _listed(keep)))


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _index(data: Folders) -> Index:
    return open_index([data] if isinstance(data, str | os.PathLike) else data)
