"""Indexes for data that does not ship compiled: a checkout's, and each `--data` folder."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sqlite3
import tempfile
from pathlib import Path

from compatcheck._model.errors import DataError
from compatcheck._system.locate import cache_folder

_CODE = Path(__file__).parent.parent


def connect(index: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{index.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False)
    connection.execute("SELECT 1 FROM entry LIMIT 1")
    return connection


def intact(index: Path) -> sqlite3.Connection | None:
    """None for a cached index that is missing or damaged."""
    with contextlib.suppress(sqlite3.Error):
        connection = connect(index)
        if connection.execute("PRAGMA quick_check").fetchone() == ("ok",):
            return connection
    return None


def open_folder(folder: Path) -> sqlite3.Connection:
    """The folder's index, compiled anew if the cached one is missing, outdated or damaged."""
    if not folder.is_dir():
        raise DataError(f"{folder}: not a folder; --data takes a folder of records")
    prefix = _digest(str(folder.resolve()))
    cached = cache_folder() / "indexes" / f"{prefix}-{_state(folder)}.sqlite"
    if connection := intact(cached):
        return connection

    from compatcheck._knowledge.index.build import compile_folder

    with contextlib.suppress(OSError, sqlite3.Error):
        cached.parent.mkdir(parents=True, exist_ok=True)
        for outdated in cached.parent.glob(f"{prefix}-*.sqlite"):
            outdated.unlink(missing_ok=True)
        compile_folder(folder, cached)
        return connect(cached)
    # The cache cannot be written, as with a read-only home folder.
    with tempfile.TemporaryDirectory() as scratch:
        compile_folder(folder, Path(scratch, "index"))
        memory = sqlite3.connect(":memory:", check_same_thread=False)
        with contextlib.closing(connect(Path(scratch, "index"))) as compiled:
            compiled.backup(memory)
        return memory


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def _state(folder: Path) -> str:
    """Changes whenever a data file does, or the code that compiles them."""
    paths = [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names]
    stamps = []
    for path in [*sorted(paths), *map(str, [_CODE.parent / "_model/record.py", *sorted(_CODE.rglob("*.py"))])]:
        with contextlib.suppress(OSError):
            status = os.stat(path)  # noqa: PTH116 (a Path for each of a thousand files would double the cost)
            stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return _digest(repr(stamps))
