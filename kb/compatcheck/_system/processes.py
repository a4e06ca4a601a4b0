"""The one way to run a child process that may hang, crash, print without end or start others."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

OUTPUT_LIMIT = 60_000
_running: set[subprocess.Popen[bytes]] = set()


@dataclass(frozen=True)
class Finished:
    """`status` is None if the time ran out. `output` is the end of standard output and standard error together."""

    status: int | None
    output: str

    @property
    def succeeded(self) -> bool:
        return self.status == 0

    @property
    def timed_out(self) -> bool:
        return self.status is None


def run(
    command: Sequence[str | Path],
    *,
    seconds: float,
    environment: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Finished:
    """Run a command with no input, and end it and all that it started when it is done, late or interrupted."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, cwd=folder, process_group=0
        )
        _running.add(process)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            _running.discard(process)
            _end(process)
            process.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - OUTPUT_LIMIT))
        return Finished(status, log.read().decode(errors="replace"))


def end_all() -> None:
    """End the children that other threads are waiting for. Ctrl-C reaches neither those threads nor their children."""
    for process in list(_running):
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    # macOS refuses to signal a group whose members have all ended.
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
