"""Tells cheaply whether files have changed."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

Stamp = tuple[int, int, int]


def stamp_of(path: str) -> Stamp:
    """Size, time of the last write and inode; zeros for what is not there. Installers change one of them."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return 0, 0, 0
    return status.st_size, status.st_mtime_ns, status.st_ino


def unchanged(stamps: Mapping[str, Sequence[int]]) -> bool:
    return all(stamp_of(path) == tuple(stamp) for path, stamp in stamps.items())
