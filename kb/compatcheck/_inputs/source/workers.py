"""Other processes that summarise files beside this one. Run as a module, this is one of them.

`multiprocessing` would import a caller's main script again, or fork a program that has threads.
"""

from __future__ import annotations

import contextlib
import gc
import marshal
import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from compatcheck._inputs.source.packing import packed, summary_of

Job = tuple[bytes, bool]
"""A file's bytes, and whether the whole of it is wanted."""


class Worker:
    def __init__(self) -> None:
        root = os.path.abspath(__file__).rsplit(os.sep, __name__.count(".") + 1)[0]
        command = [
            sys.executable,
            "-I",
            "-c",
            f"import sys; sys.path.append({root!r}); import {__name__} as w; w.serve()",
        ]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )

    def begin(self, jobs: Sequence[Job]) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.write(marshal.dumps(marshal.dumps(list(jobs))))
            self._process.stdin.flush()

    def results(self) -> list[bytes]:
        """The packed summaries of the last jobs; none if the worker died."""
        assert self._process.stdout
        try:
            return list(marshal.loads(marshal.load(self._process.stdout)))
        except (EOFError, ValueError, OSError):
            return []

    def end(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    gc.disable()  # syntax trees hold no cycles
    with contextlib.suppress(EOFError):
        while True:
            jobs = marshal.loads(marshal.load(sys.stdin.buffer))
            results = [packed(summary_of(data, whole=whole)) for data, whole in jobs]
            sys.stdout.buffer.write(marshal.dumps(marshal.dumps(results)))
            sys.stdout.buffer.flush()
