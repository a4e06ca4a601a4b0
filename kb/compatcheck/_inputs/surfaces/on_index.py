"""The surfaces of a distribution's releases, read from the wheels on the user's index."""

from __future__ import annotations

import contextlib
import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from compatcheck._inputs.surfaces.reading import Reader, top_modules
from compatcheck._inputs.surfaces.surface import Names, Surface, packed, unpacked
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.files import write_whole
from compatcheck._system.locate import cache_folder
from compatcheck._system.uv import neutral_folder
from compatcheck._system.wheels import Wheel, releases_on_index, unpack, wheels_of

MEGABYTES = 500
"""How much one run may download."""

_TOPS = "tops"
"""The scope under which a cached surface lists its wheel's outermost modules."""

_CACHE = "releases-1"
"""The number goes up whenever the reader would give another surface."""


class LimitReached(CompatcheckError):
    """The next wheel would take the run past its download limit."""


@dataclass
class Allowance:
    """The bytes that a run may still download."""

    left: int = MEGABYTES * 1_000_000


class PublishedReleases:
    """The releases of one distribution. `read` holds the surfaces so far, and `modules` their outermost modules."""

    def __init__(self, distribution: str, allowance: Allowance, progress: Callable[[str], None]) -> None:
        self._distribution, self._allowance, self._progress = distribution, allowance, progress
        self._reader = Reader()
        self._unreadable: set[Version] = set()
        self.versions = releases_on_index(distribution)
        self.read: dict[Version, Surface] = {}
        self.modules: set[str] = set()

    def surface(self, version: Version) -> Surface | None:
        """None if the release has no wheel that can be read."""
        if version not in self.read and version not in self._unreadable:
            wheel = min(wheels_of(self._distribution, version), key=lambda each: each.size or 0, default=None)
            if surface := wheel and self._cached(wheel):
                self.modules |= surface.pop(_TOPS).sure
                self.read[version] = surface
            else:
                self._unreadable.add(version)
        return self.read.get(version)

    def _cached(self, wheel: Wheel) -> Surface | None:
        digest = hashlib.sha256(repr(wheel.entry).encode()).hexdigest()[:16]
        saved = cache_folder() / _CACHE / wheel.distribution / f"{wheel.version}-{digest}.json.gz"
        with contextlib.suppress(OSError, EOFError, ValueError, zlib.error):
            return unpacked(saved.read_bytes())
        if surface := self._downloaded(wheel):
            with contextlib.suppress(OSError):  # a full disk or a read-only home folder only makes each run slower
                write_whole(saved, packed(surface))
        return surface

    def _downloaded(self, wheel: Wheel) -> Surface | None:
        if (wheel.size or 1) > self._allowance.left:
            raise LimitReached(f"{wheel.distribution} {wheel.version}")
        self._progress(f"Reading {wheel.distribution} {wheel.version}")
        with neutral_folder() as folder:
            root = unpack(wheel, folder)
            self._allowance.left -= wheel.size or _size_of(folder)
            # Anyone can publish a wheel, with code or folders nested without end.
            with contextlib.suppress(RecursionError, OSError):
                if root and (tops := top_modules(root)):
                    return {**self._reader.read(root, tops), _TOPS: Names(set(tops))}
        return None


def _size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))
