"""In which releases of a library a name exists. docs/api-history.md says how the history is made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from packaging.version import Version

from compatcheck._knowledge.index.read import Index

Kind = Literal["package", "module", "class", "def"]


@dataclass(frozen=True)
class Span:
    """Series in a row with one state: `+` has the name, `-` lacks it, `?` cannot be told, `~` lacks its owner too.

    `first` and `last` are the releases that were read. `start` and `end` are the series at which it begins and at
    which the next span does; None at the ends of what was read.
    """

    state: str
    start: str | None
    end: str | None
    first: str
    last: str

    @property
    def range(self) -> str:
        """The span as specifiers. A name may have come in any patch of a series, so it counts only from `first`."""
        bounds = []
        if self.start:
            bounds.append(f">={self.first if self.state == '+' else self.start}")
        if self.end:
            bounds.append(f"<{self.end}")
        return ",".join(bounds)


@dataclass(frozen=True)
class History:
    """One name's spans, oldest first."""

    library: str
    owner: str
    spans: tuple[Span, ...]

    @property
    def present(self) -> list[Span]:
        return [span for span in self.spans if span.state == "+"]


def histories(index: Index, library: str, kind: Kind, name: str) -> Iterator[History]:
    """The history of a name under each owner of one kind in which it changed."""
    for owners, states in index.history.changes(library, kind, name):
        spans = _spans(states, index.history.libraries[library].releases)
        yield from (History(library, owner.strip("."), spans) for owner in owners.split())


def library_modules(index: Index) -> dict[str, list[str]]:
    """The top-level modules of each library that has a history. `python` has none."""
    return {name: library.modules for name, library in index.history.libraries.items()}


def library_of(index: Index, dotted_module: str) -> str | None:
    """The library whose history covers a module, or a name in one. None for the standard library, which is `python`."""
    while dotted_module and dotted_module not in index.history.library_by_module:
        dotted_module = dotted_module.rpartition(".")[0]
    return index.history.library_by_module.get(dotted_module)


def releases_read(index: Index, library: str) -> list[Version]:
    """The releases that a library's history rests on, oldest first. Empty if it has no history."""
    held = index.history.libraries.get(library)
    return [Version(release) for release in _release_by_series(held.releases).values()] if held else []


@cache
def _release_by_series(releases: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in releases.split())


@cache
def _spans(states: str, releases: str) -> tuple[Span, ...]:
    release_of = _release_by_series(releases)
    series = list(release_of)
    words = states.split()
    ends = [*(word[1:] for word in words[1:]), None]
    spans = []
    for word, end in zip(words, ends, strict=True):
        state, start = word[0], word[1:]
        last = series[series.index(end) - 1] if end else series[-1]
        spans.append(Span(state, None if start == series[0] else start, end, release_of[start], release_of[last]))
    return tuple(spans)
