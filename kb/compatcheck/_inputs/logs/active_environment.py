"""The environment that the user has activated, where a log shows that it is the one that failed."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from compatcheck._inputs.environment import read_environment
from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Facts
from compatcheck._model.signature import tidy


def traced_environment(log: Log, index: Index) -> Facts | None:
    """The active environment, if every installed file in the tracebacks lies in its packages and is still there.

    No path from the log is run: the interpreter is the one that the user activated.
    """
    paths = {frame.path for traceback in log.tracebacks for frame in traceback.frames if frame.package}
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        prefix = os.environ.get(variable)
        if prefix and paths and all(_lies_in(path, prefix) for path in paths):
            facts = read_environment(Path(prefix), index)
            return replace(facts, source=f"{prefix} (the active environment, in which the traceback lies)")
    return None


def _lies_in(path: str, prefix: str) -> bool:
    """A frame's path begins after the last space in it. conda's base holds the other environments, under `envs`."""
    _, found, below = path.partition(tidy(prefix).rstrip("/").rpartition(" ")[2] + "/")
    is_own = bool(found) and path.startswith(found) and below.lower().startswith("lib")
    return is_own and os.path.isfile(os.path.join(prefix, below))  # noqa: PTH113, PTH118 - an odd path is no error
