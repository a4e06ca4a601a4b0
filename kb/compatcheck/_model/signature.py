"""Signatures: literal text, with `...` as the only wildcard, so that matching never backtracks.

docs/internals.md states these rules, which the site repeats.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from compatcheck._model.record import Entry

MOST_HITS = 20
"""How many lines are looked at for one signature."""

_SAME = {"`": "", "\r": "\n", "\t": " ", "\xa0": " ", "\\": "/"} | dict.fromkeys('"\u2018\u2019\u201c\u201d', "'")
_SPACES = re.compile("  +")
_BREAKS = re.compile("\n[ \n]+")
_WILDCARD = re.compile(r"\.{3,}")
_DUNDER = re.compile(r"__([a-z]\w*?)__")
# A name in code: quoted, dotted or with an underscore. `np.NaN` is not `np.nan`.
_NAME = re.compile(r"(?<=['.])\w+|\w+(?=[.(]\S)|\b[A-Za-z0-9]*_\w*", re.ASCII)
_LETTERS = bytes(ord(chr(code).lower()) if chr(code) in string.ascii_letters else 32 for code in range(256))
_WIDEST_LINE = 300


@dataclass(frozen=True, order=True)
class Hit:
    """A place in a text at which a signature shows."""

    position: int
    signature: str

    @property
    def literal_text(self) -> str:
        """What may be quoted anywhere. The rest of the line, and what a wildcard stood for, could hold a secret."""
        return _WILDCARD.sub("...", self.signature).strip()


def tidy(text: str) -> str:
    """The text with one kind of quote, slash and space, and no backticks, indentation or blank lines."""
    for old, new in _SAME.items():
        text = text.replace(old, new)
    return _BREAKS.sub("\n", _SPACES.sub(" ", text)).replace(" \n", "\n")


def _folded(text: str, loose: bool) -> str:
    """The text as it is compared, at the same length. U+0130 is the one letter whose lower case is longer."""
    text = text.replace("\n", " ").replace("-", "_").replace("\u0130", "i").lower()
    return text.replace(".", "/") if loose else text


def _letters(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_LETTERS)


@cache
def _spellings(pattern: str, loose: bool) -> list[tuple[list[str], list[str]]]:
    """The literal parts and the names that must keep their letter case, for each way to write the pattern.

    Those are as written, and as Markdown shows it, which turns `__init__` into a bold `init`.
    """
    found = []
    for text in dict.fromkeys([pattern, _DUNDER.sub(r"\1", pattern)]):
        if parts := [part for part in _WILDCARD.split(tidy(text)) if part]:
            names = [] if loose else [name for part in parts for name in _NAME.findall(part)]
            found.append(([_folded(part, loose) for part in parts], names))
    return found


@cache
def _words(pattern: str) -> tuple[frozenset[bytes], list[bytes]]:
    """The whole words that any match holds, and the words at the ends of its parts, which may go on."""
    parts = [_letters(part).split(b" ") for part in _WILDCARD.split(pattern.replace("`", ""))]
    whole = frozenset(word for words in parts for word in words[1:-1] if word)
    return whole, [word for words in parts for word in {words[0], words[-1]} if word]


class Searchable:
    """A text, tidied, in which thousands of patterns can be looked for at little more than the cost of one."""

    def __init__(self, text: str) -> None:
        self.text = tidy(text)
        self._vocabulary = set(_letters(self.text).split())
        self._joined = b" ".join(self._vocabulary)

    @cached_property
    def _exact(self) -> str:
        return _folded(self.text, loose=False)

    @cached_property
    def _loose(self) -> str:
        return _folded(self.text, loose=True)

    def may_hold(self, pattern: str) -> bool:
        """False if the pattern cannot match, judged quickly by its words alone."""
        whole, ends = _words(pattern)
        return whole <= self._vocabulary and all(word in self._joined for word in ends)

    def find(self, pattern: str, *, loose: bool = False) -> Iterator[int]:
        """Where matches begin. Letter case counts in names, unless it is `loose`: then a dot also fits a slash."""
        if self.may_hold(pattern):
            for parts, names in _spellings(pattern, loose):
                yield from self._find(parts, names, self._loose if loose else self._exact)

    def _find(self, parts: list[str], names: list[str], folded: str) -> Iterator[int]:
        """Where the parts begin. One may run over a line break, as in a wrapped message; the wildcard may not."""
        start = folded.find(parts[0])
        while start >= 0:
            position = start + len(parts[0])
            line_end = self._line_end(position)
            for part in parts[1:]:
                position = folded.find(part, position, self._line_end(position) + len(part))
                if position < 0:
                    break
                position += len(part)
            else:
                if all(name in self.text[start:position].replace("-", "_") for name in names):
                    yield start
            start = folded.find(parts[0], max(start, line_end - len(parts[0])) + 1)

    def _line_end(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end

    def shows(self, signature: str) -> bool:
        return next(self.find(signature), None) is not None

    def mentions(self, pattern: str) -> bool:
        return next(self.find(pattern, loose=True), None) is not None

    def hits(self, entry: Entry) -> list[Hit]:
        """Where the entry's signatures show, if all its `context` and none of its `unless` appear."""
        found = {Hit(start, text) for text in entry.signatures for start in islice(self.find(text), MOST_HITS)}
        if found and all(map(self.mentions, entry.context)) and not any(map(self.mentions, entry.unless)):
            return sorted(found)
        return []

    def line(self, position: int) -> str:
        """The line at a position; of a very long one, the part from just before it. Not for reports."""
        start, end = self.text.rfind("\n", 0, position + 1) + 1, self._line_end(position + 1)
        first = max(start, min(position - _WIDEST_LINE // 3, end - _WIDEST_LINE))
        last = min(end, first + _WIDEST_LINE)
        return f"{'...' if first > start else ''}{self.text[first:last].strip()}{'...' if last < end else ''}"


def matched_line(entry: Entry, text: str) -> str | None:
    """The first line that shows one of the entry's signatures, if all its `context` and none of its `unless` appear."""
    searchable = Searchable(text)
    return next((searchable.line(hit.position) for hit in searchable.hits(entry)), None)
