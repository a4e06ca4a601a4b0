"""Imports one distribution in a child process, which may hang or crash."""

from __future__ import annotations

import ast
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compatcheck._system.processes import run

_KILLED = -9
_CRASH = re.compile(r"^(?:Fatal Python error|Windows fatal exception): .*", re.MULTILINE)
_CRASH_FRAME = re.compile(r'File "(.+)", line \d+ in (\S+)')


@dataclass(frozen=True)
class Failure:
    """One statement that did not pass. An `unfinished` one ran out of time or memory, which proves nothing.

    `error` and `frames` (file and function, outermost first) are those of the root cause, and `missing` is the
    module that it could not find. `output` is the end of all that the process printed.
    """

    statement: str
    how: Literal["raised", "crashed", "unfinished"]
    error: str
    output: str
    frames: Sequence[tuple[str, str]] = ()
    missing: str | None = None

    @property
    def summary(self) -> str:
        """The error without its message, which could hold a secret."""
        if self.missing:
            return f"ModuleNotFoundError: No module named '{self.missing}'"
        return self.error.partition(":")[0]


def first_failure(
    python: str, statements: Sequence[str], variables: Mapping[str, str], seconds: float
) -> Failure | None:
    """The first of the statements that does not pass, if any.

    They run in an empty folder, so that no file of the user's shadows a package or is written to.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        outcome = Path(folder, "outcome")
        outcome.touch()
        command = [python, str(Path(__file__).with_name("child.py")), str(outcome), *statements]
        environment = {**variables, **os.environ, "PYTHONIOENCODING": "utf-8:replace"}
        if paths := os.environ.get("PYTHONPATH"):
            environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, paths.split(os.pathsep)))
        done = run(command, seconds=seconds, environment=environment, folder=Path(folder))
        status, output = done.status, done.output
        results = [ast.literal_eval(line) for line in outcome.read_text().split("\n")[:-1]]
    passed = results.count(None)
    if passed >= len(statements):
        return None
    statement = statements[passed]
    if results and results[-1]:
        return Failure(statement, "raised", output=output, **results[-1])
    if status is None or status == _KILLED:
        reason = f"took over {seconds:g} seconds" if status is None else "was killed, perhaps for lack of memory"
        return Failure(statement, "unfinished", reason, output)
    crash = _CRASH.search(output)
    frames = _CRASH_FRAME.findall(output.rpartition("Current thread")[2].partition("\n\n")[0]) if crash else []
    return Failure(
        statement, "crashed", crash[0] if crash else f"Python ended with status {status}", output, frames[::-1]
    )
