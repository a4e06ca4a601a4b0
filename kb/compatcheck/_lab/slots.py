"""All labs on a machine share a few slots, one more than it has cores, so that they do not starve each other."""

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

# A lab keeps its slot for this long, so that one with quick trials gets as much time as one with slow trials.
_TURN_SECONDS = 60

_turns: dict[Path, tuple[FileLock, float]] = {}


@contextlib.contextmanager
def slot() -> Iterator[Path]:
    """An empty folder of one's own, which is removed afterwards."""
    slots = lab_folder() / "slots"
    if slots not in _turns:
        _turns[slots] = _wait(slots), time.monotonic()
    lock, since = _turns[slots]
    folder = Path(lock.lock_file).with_suffix("")
    try:
        shutil.rmtree(folder, ignore_errors=True)  # left by a run that was killed
        (folder / "project").mkdir(parents=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if time.monotonic() - since > _TURN_SECONDS:
            del _turns[slots]
            lock.release()


def _wait(slots: Path) -> FileLock:
    slots.mkdir(parents=True, exist_ok=True)
    locks = itertools.cycle([FileLock(slots / f"{number}.lock") for number in range((os.cpu_count() or 1) + 1)])
    with FileLock(slots / "queue.lock"):
        while True:
            with contextlib.suppress(Timeout):
                (lock := next(locks)).acquire(blocking=False)
                return lock
            time.sleep(0.03)
