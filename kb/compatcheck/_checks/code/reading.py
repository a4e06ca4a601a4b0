"""What one pass over some code found, and the cache that spares the next pass while no file has changed."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from compatcheck._checks.code.faults import Fault, Lack, Site
from compatcheck._inputs.source.stamps import Stamp, stamp_of, unchanged
from compatcheck._system.files import write_whole
from compatcheck._system.locate import cache_folder

FilesRead = Callable[[int], None]
"""Is told how many files have been read so far."""

_MOST_KEPT = 100
_CODE_FOLDERS = ("_checks/code", "_checks/names", "_inputs/source")


class Failure(NamedTuple):
    """A fault, and how it is reached. It is `fatal` if what the user asked for cannot be imported at all.

    `trigger` says what fails, to follow "when".
    """

    fault: Fault
    fatal: bool
    trigger: str


class Reading(NamedTuple):
    """`starts` are the distributions or files that it began from. `files` counts the installed ones that were read.

    `unread` gives each file that was skipped, and why.

    Of the user's code, `imported` holds what its scripts and its package surely import, and `used` the distributions
    that any of it imports.
    """

    failures: list[Failure]
    starts: list[str]
    files: int
    unread: dict[str, str]
    imported: dict[str, Site]
    used: list[str]
    is_whole: bool = True


def cached(name: str, inputs: object, read: Callable[[], tuple[Reading, Mapping[str, Stamp]]]) -> Reading:
    """The last reading under a name if `inputs` and all the files that it rests on are the same, or else a new one."""
    path = cache_folder() / "code" / "readings" / f"{zlib.crc32(os.fsencode(name)):08x}"
    key = repr([name, inputs, _own_code()])
    with contextlib.suppress(OSError, zlib.error):
        saved = json.loads(zlib.decompress(path.read_bytes()))
        if saved["key"] == key and unchanged(saved["stamps"]):
            return _decoded(*saved["reading"])
    reading, stamps = read()
    with contextlib.suppress(OSError):  # a full disk or a read-only home folder only makes each run slower
        write_whole(path, zlib.compress(json.dumps({"key": key, "stamps": stamps, "reading": reading}).encode(), 1))
        for old in sorted(path.parent.iterdir(), key=lambda each: stamp_of(str(each))[1])[:-_MOST_KEPT]:
            old.unlink()
    return reading


def _own_code() -> list[Stamp]:
    package = Path(__file__).parent.parent.parent
    return [stamp_of(str(path)) for folder in _CODE_FOLDERS for path in sorted((package / folder).glob("*.py"))]


def _decoded(
    failures: list[Any], starts: list[str], files: int, unread: dict[str, str], imported: dict[str, Any], *rest: Any
) -> Reading:
    decoded = [
        Failure(Fault(Lack(*lack), exception, tuple(Site(*site) for site in chain)), *how)
        for (lack, exception, chain), *how in failures
    ]
    return Reading(decoded, starts, files, unread, {name: Site(*site) for name, site in imported.items()}, *rest)
