"""Finds, by running, the release of one package at which a failure starts or stops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from packaging.version import Version

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.facts import Truth


class NoBoundary(CompatcheckError):
    """The releases that could be run all behave alike."""


@dataclass(frozen=True)
class Boundary:
    """Two releases that behave differently. Those `untried` lie between them and could not be run."""

    before: Version
    after: Version
    fails_after: bool
    untried: tuple[Version, ...]

    @property
    def range(self) -> str:
        """The failing side, in as few digits as say it: `>=2.1` for 2.1.0."""
        return f"{'>=' if self.fails_after else '<'}{self._edge}"

    @property
    def other_range(self) -> str:
        return f"{'<' if self.fails_after else '>='}{self._edge}"

    @property
    def _edge(self) -> str:
        return str(self.after).removesuffix(".0") if len(self.after.release) > 2 else str(self.after)


def bisect(versions: Sequence[Version], fails: Callable[[Version], Truth], hints: Sequence[Version] = ()) -> Boundary:
    """`fails` answers None for a release that cannot be run; the search steps over those.

    `hints` are releases that may have brought the change. They are tried first, and prove nothing by themselves.
    """
    left = list(versions)

    def end(position: int) -> bool:
        while left:
            if (answer := fails(left[position])) is not None:
                return answer
            del left[position]
        raise NoBoundary("none of these releases could be installed and run")

    first, last = end(0), end(-1)
    if first == last:
        raise NoBoundary(f"{left[0]} and {left[-1]} both {'show' if first else 'lack'} the failure; widen the range")
    while len(left) > 2:
        middle = _likeliest_edge(left, hints)
        answer = fails(left[middle])
        if answer is None:
            del left[middle]
        else:
            left = left[middle:] if answer == first else left[: middle + 1]
    return Boundary(left[0], left[1], last, tuple(version for version in versions if left[0] < version < left[1]))


def _likeliest_edge(left: list[Version], hints: Sequence[Version]) -> int:
    """Most changes come with a minor release: halve those first, then try the last patch before the change."""
    if hinted := [n for n in range(1, len(left)) if any(left[n - 1] < hint <= left[n] for hint in hints)]:
        return min(hinted[0], len(left) - 2)
    starts = [n for n in range(1, len(left) - 1) if left[n].release[:2] != left[n - 1].release[:2]]
    if starts:
        return starts[len(starts) // 2]
    return len(left) - 2 if left[-1].release[:2] != left[-2].release[:2] else len(left) // 2
