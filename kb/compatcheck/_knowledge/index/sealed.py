"""Index files that carry their own checksum. SQLite's own check does not look inside a row, and is slower."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import zlib
from pathlib import Path
from typing import Any

from compatcheck._model.errors import DataError

# The field of SQLite's header that is free for an application's use: `PRAGMA user_version`.
_SEAL = slice(60, 64)


def connect(path: Path) -> sqlite3.Connection:
    """A read-only connection. Raises sqlite3.Error if the file is missing or no index."""
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)
    connection.execute("SELECT 1 FROM entry LIMIT 1")
    return connection


def connect_if_intact(path: Path) -> sqlite3.Connection | None:
    """None for a file that is missing, or in which any byte differs from what `save` wrote."""
    with contextlib.suppress(OSError, sqlite3.Error):
        content = path.read_bytes()
        if content[_SEAL] == _checksum(content):
            return connect(path)
    return None


def rows_of(index: sqlite3.Connection, query: str, *parameters: object) -> list[Any]:
    try:
        return index.execute(query, parameters).fetchall()
    except sqlite3.Error as error:
        raise damaged(error) from None


def damaged(cause: object) -> DataError:
    """The error for the index that was installed with compatcheck. Every other is checked before use."""
    return DataError(f"the index of records is damaged ({cause}); reinstall compatcheck")


def save(index: sqlite3.Connection, target: Path) -> None:
    """Replace `target` whole, so that no reader sees half of an index. Raises OSError, as on a full disk."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}.{id(index)}")
    try:
        with contextlib.closing(sqlite3.connect(draft)) as copy:
            copy.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            index.backup(copy)
        with draft.open("r+b") as file:
            seal = _checksum(file.read())
            file.seek(_SEAL.start)
            file.write(seal)
        draft.replace(target)
    except sqlite3.Error as error:
        raise OSError(f"{target}: could not be written ({error})") from None
    finally:
        draft.unlink(missing_ok=True)


def _checksum(content: bytes) -> bytes:
    view = memoryview(content)
    return zlib.crc32(view[_SEAL.stop :], zlib.crc32(view[: _SEAL.start])).to_bytes(4)
