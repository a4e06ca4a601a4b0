"""Reads `data/api/`: in which releases of a library a name exists. docs/api-history.md gives the format."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from compatcheck._knowledge.index.read import Index
from compatcheck._system.locate import bundled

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
        """The state may have begun in any patch of the first series, so a name is counted on only from `first`."""
        lower = self.start and (self.first if self.state == "+" else self.start)
        return ",".join([f">={lower}"] * bool(lower) + [f"<{self.end}"] * bool(self.end))


@dataclass(frozen=True)
class History:
    """One name's spans, oldest first."""

    library: str
    owner: str
    spans: tuple[Span, ...]

    @property
    def present(self) -> list[Span]:
        return [span for span in self.spans if span.state == "+"]


@cache
def _text(library: str) -> str:
    path = bundled() / "data" / "api" / f"{library}.txt"
    return path.read_text(encoding="utf-8") if path.is_file() else ""


@cache
def _words(library: str) -> str:
    """The same text with only spaces between words, so that a whole word can be found by `str.find`."""
    return _text(library).replace("\t", " ").replace("\n", " ")


def histories(index: Index, library: str, kind: Kind, name: str) -> Iterator[History]:
    """The history of a name under each owner of one kind in which it changed."""
    text, words = _text(library), _words(library)
    position = words.find(f" {name} ")
    while position >= 0:
        end = text.index("\n", position + 1)
        row = text[text.rfind("\n", 0, position + 1) + 1 : end].split("\t")
        if row[0] == kind and name in row[3].split():
            spans = _spans(row[2], text[: text.index("\n")])
            yield from (History(library, owner.strip("."), spans) for owner in row[1].split())
        position = words.find(f" {name} ", end)


def _spans(states: str, heading: str) -> tuple[Span, ...]:
    read = dict(pair.split("=") for pair in heading.split()[1:])
    series = list(read)
    marks = [(word[0], word[1:]) for word in states.split()]
    ends = [*(start for _, start in marks[1:]), None]
    return tuple(
        Span(
            state,
            None if start == series[0] else start,
            end,
            read[start],
            read[series[series.index(end) - 1 if end else -1]],
        )
        for (state, start), end in zip(marks, ends, strict=True)
    )
