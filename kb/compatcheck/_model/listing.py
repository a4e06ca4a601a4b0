"""Several words as one phrase."""

from collections.abc import Iterable, Sequence
from itertools import groupby


def listing(words: list[str], conjunction: str = "or") -> str:
    """`a, b or c`."""
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def some(words: Iterable[str], most: int = 5, conjunction: str = "and") -> str:
    """`a, b and 3 more`: the distinct words, in at most this many parts."""
    parts = list(dict.fromkeys(words))
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1} more"]
    return listing(parts, conjunction)


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def first_to_last(run: Sequence[object]) -> str:
    """`1.2 to 1.5`, or `1.2` where the ends are the same. Empty for an empty run."""
    return " to ".join(map(str, dict.fromkeys([*run[:1], *run[-1:]])))


def runs_of(numbers: Iterable[int]) -> str:
    """`9 to 12 or 17`."""
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return listing([first_to_last(run) for run in runs])
