"""Finds the point in a sequence at which an answer changes, such as the release at which a failure starts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from packaging.version import Version

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.facts import Truth

T = TypeVar("T")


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


def bisect(
    candidates: Sequence[T],
    is_after: Callable[[T], Truth],
    choose: Callable[[T | None, Sequence[T], T | None], T],
) -> tuple[T | None, T | None]:
    """The last candidate before the change and the first after it; None for a side on which none was found.

    `is_after` answers None for a candidate that cannot be judged, which is stepped over. `choose` picks the next
    to try, given the last known before the change, those still open, and the first known after it.
    """
    before: T | None = None
    after: T | None = None
    untried = list(candidates)
    while untried:
        candidate = choose(before, untried, after)
        position, answer = untried.index(candidate), is_after(candidate)
        if answer is None:
            del untried[position]
        elif answer:
            after, untried = candidate, untried[:position]
        else:
            before, untried = candidate, untried[position + 1 :]
    return before, after


def bisect_releases(
    versions: Sequence[Version], fails: Callable[[Version], Truth], hints: Sequence[Version] = ()
) -> Boundary:
    """The place at which a failure starts or stops. `fails` answers None for a release that cannot be run.

    `hints` are releases that may have brought the change. They are tried first, and prove nothing by themselves.
    """
    left = list(versions)

    def fails_at_end(position: int) -> bool:
        while left:
            if (answer := fails(left[position])) is not None:
                return answer
            del left[position]
        raise NoBoundary("none of these releases could be installed and run")

    first, last = fails_at_end(0), fails_at_end(-1)
    if first == last:
        raise NoBoundary(f"{left[0]} and {left[-1]} both {'show' if first else 'lack'} the failure; widen the range")

    def is_after(version: Version) -> Truth:
        answer = fails(version)
        return None if answer is None else answer == last

    def choose(before: Version | None, untried: Sequence[Version], after: Version | None) -> Version:
        span = [before or left[0], *untried, after or left[-1]]
        return span[_likeliest_edge(span, hints)]

    before, after = bisect(left[1:-1], is_after, choose)
    low, high = before or left[0], after or left[-1]
    return Boundary(low, high, last, tuple(version for version in versions if low < version < high))


def _likeliest_edge(left: list[Version], hints: Sequence[Version]) -> int:
    """The position of the inner release to try next.

    Most changes come with a minor release: halve those first, then try the last patch before the change.
    """
    if hinted := [n for n in range(1, len(left)) if any(left[n - 1] < hint <= left[n] for hint in hints)]:
        return min(hinted[0], len(left) - 2)
    starts = [n for n in range(1, len(left) - 1) if left[n].release[:2] != left[n - 1].release[:2]]
    if starts:
        return starts[len(starts) // 2]
    return len(left) - 2 if left[-1].release[:2] != left[-2].release[:2] else len(left) // 2
