"""In which releases of a library a name exists. docs/api-history.md says how the history is made."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal

from packaging.version import Version

from compatcheck._knowledge.index.read import Index

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.history import Repository

Kind = Literal["package", "module", "class", "def"]

DATED = "0.0.0."
"""How a repository's history numbers a commit from before its releases. The day follows, as in 0.0.0.20231001."""

_REPOSITORY = "git+"


@dataclass(frozen=True)
class Span:
    """Series in a row with one state: `+` has the name, `-` lacks it, `?` cannot be told, `~` lacks its owner too.

    `first` and `last` are the releases that were read. `start` is the release after the last one read before it, and
    `end` is the next span's `start`; None at the ends of what was read.
    """

    state: str
    start: str | None
    end: str | None
    first: str
    last: str

    @property
    def is_exact(self) -> bool:
        """True if it is known to begin at `start`, since that very release was read."""
        return self.start is not None and Version(self.start) == Version(Version(self.first).base_version)

    @property
    def range(self) -> str:
        """The span as specifiers. A name may have come after `start`, so it counts only from `first`."""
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
    """The history of a name under each owner of one kind in which it changed.

    That of a repository is given only for its subject, `git:owner/repo`. A search of every listed library must not
    find it, since it says nothing of a `utils` or a `Model` that is not known to be that repository's.
    """
    if library.startswith(_REPOSITORY):
        return
    listed = listed_name(library)
    for owners, states in index.history.changes(listed, kind, name):
        spans = _spans(states, index.history.libraries[listed].releases)
        yield from (History(library, owner.strip("."), spans) for owner in owners.split())


def listed_name(library: str) -> str:
    """The name of a library's line and file. That of `git:owner/repo` is `git+owner+repo`, as Windows needs."""
    return library.replace(":", "+").replace("/", "+")


def repositories(index: Index) -> dict[str, Repository]:
    """The repositories that have a history, by subject."""
    lines = index.document("api-libraries")["libraries"].items()
    return {
        name.replace("+", ":", 1).replace("+", "/"): line["repository"] for name, line in lines if "repository" in line
    }


def library_modules(index: Index) -> dict[str, list[str]]:
    """The top-level modules of each library that has a history. `python` and a repository have none."""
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
