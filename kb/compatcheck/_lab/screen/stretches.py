"""Finds the stretches of a package's releases that a removal breaks, and reads as few releases as it can."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from packaging.version import Version

from compatcheck._lab.screen.reading import Removal, Use
from compatcheck._model.bisection import Boundary

_SAMPLES, _OLD_SAMPLES = 10, 3

Reading = Mapping[Removal, list[Use]]
Read = Callable[[Version], Reading | None]


class _Kind(NamedTuple):
    removal: Removal
    at_import: bool


@dataclass(frozen=True)
class Stretch:
    """Releases in a row that one removal breaks. `uses` has those that were read, oldest first.

    `lower` and `upper` are None where it reaches the oldest or the newest release that can be read.
    """

    removal: Removal
    uses: dict[Version, list[Use]]
    at_import: bool
    lower: Boundary | None
    upper: Boundary | None

    @property
    def oldest(self) -> Version:
        return min(self.uses)

    @property
    def newest(self) -> Version:
        return max(self.uses)

    @property
    def beyond(self) -> list[Version]:
        """The releases just outside it."""
        later = [self.upper.after] if self.upper else []
        return [*later, self.lower.before] if self.lower else later

    @property
    def range(self) -> str:
        """Releases yet to come are not claimed."""
        upper = self.upper.range if self.upper else f"<={self.newest}"
        return f"{self.lower.range},{upper}" if self.lower else upper

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(use.dotted for uses in reversed(self.uses.values()) for use in uses))

    @property
    def is_bounded(self) -> bool:
        """True if no installer would make the pair, since each release's own requirements forbid it."""
        return all(use.bounded for uses in self.uses.values() for use in uses)


def stretches_of(versions: Sequence[Version], since: Version, read: Read) -> Iterator[Stretch]:
    """Those that reach the release `since` or a later one. A stretch that lies between two samples is missed."""
    readings = _readings(versions, since, read)
    order = list(readings)
    for kind in sorted(_recent_kinds(readings, since)):
        marked = [(version, kind in _kinds(readings[version])) for version in order]
        for holds, members in itertools.groupby(marked, key=lambda pair: pair[1]):
            inside = [version for version, _ in members]
            if holds and inside[-1] >= since:
                start, end = order.index(inside[0]), order.index(inside[-1]) + 1
                lower = Boundary(order[start - 1], inside[0], True, ()) if start else None
                upper = Boundary(inside[-1], order[end], False, ()) if end < len(order) else None
                uses = {version: readings[version][kind.removal] for version in inside}
                yield Stretch(kind.removal, uses, kind.at_import, lower, upper)


def _kinds(reading: Reading) -> set[_Kind]:
    return {_Kind(removal, uses[0].at_import) for removal, uses in reading.items()}


def _recent_kinds(readings: Mapping[Version, Reading], since: Version) -> set[_Kind]:
    return {kind for version, reading in readings.items() if version >= since for kind in _kinds(reading)}


def _spread(versions: Sequence[Version], count: int) -> set[Version]:
    return {versions[round((len(versions) - 1) * step / (count - 1))] for step in range(count)} if versions else set()


def _readings(versions: Sequence[Version], since: Version, read: Read) -> dict[Version, Reading]:
    """A spread of the releases, and then those between any two that differ, oldest first."""
    readings: dict[Version, Reading] = {}
    untried = set(versions)
    older = _spread([version for version in versions if version < since], _OLD_SAMPLES)
    waiting = _spread([version for version in versions if version >= since], _SAMPLES)
    while waiting:
        for version in sorted(waiting):
            if (reading := read(version)) is not None:
                readings[version] = reading
        untried -= waiting
        recent = _recent_kinds(readings, since)
        waiting = older & untried if recent else set()
        for before, after in itertools.pairwise(sorted(readings)):
            between = sorted(version for version in untried if before < version < after)
            if between and recent & (_kinds(readings[before]) ^ _kinds(readings[after])):
                waiting.add(between[len(between) // 2])
    return dict(sorted(readings.items()))
