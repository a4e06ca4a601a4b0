"""The folders in which trials run. All labs on a machine share one more than it has cores, so none is starved."""

from __future__ import annotations

import contextlib
import itertools
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from compatcheck._lab.tools import lab_folder

# A lab keeps its folder for this long, so that one with quick trials gets as much time as one with slow trials.
_TURN_SECONDS = 60

_turns: dict[Path, tuple[FileLock, float]] = {}


@contextlib.contextmanager
def work_folder() -> Iterator[Path]:
    """An empty folder of one's own, which is removed afterwards."""
    parent = lab_folder() / "work"
    if parent not in _turns:
        _turns[parent] = _next_free(parent), time.monotonic()
    lock, since = _turns[parent]
    folder = Path(lock.lock_file).with_suffix("")
    try:
        shutil.rmtree(folder, ignore_errors=True)  # left by a run that was killed
        (folder / "project").mkdir(parents=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if time.monotonic() - since > _TURN_SECONDS:
            del _turns[parent]
            lock.release()


def _next_free(parent: Path) -> FileLock:
    parent.mkdir(parents=True, exist_ok=True)
    locks = itertools.cycle([FileLock(parent / f"{number}.lock") for number in range((os.cpu_count() or 1) + 1)])
    with FileLock(parent / "queue.lock"):
        while True:
            with contextlib.suppress(Timeout):
                (lock := next(locks)).acquire(blocking=False)
                return lock
            time.sleep(0.03)
