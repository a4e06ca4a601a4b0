"""A log or a bug report of any size, read as a stream and cleaned."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

from compatcheck._inputs.logs.excerpt import excerpt
from compatcheck._inputs.logs.line_breaks import unescaped, unwrapped
from compatcheck._inputs.logs.tracebacks import Traceback, read_tracebacks
from compatcheck._inputs.logs.vocabulary import Vocabulary, rewritten, vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.signature import Searchable, tidy
from compatcheck._system.text import text_pieces

_CHUNK = 2**20
_BINARY = re.compile("[\x01-\x06\x0e-\x1a]")
_MOST_BINARY = 0.02
"""The share of such control characters that a text may hold. Packed data has 7%, and other encodings have none."""

_MESSAGE_LINES = 12


@dataclass(frozen=True)
class Log:
    """The cleaned text, or the parts that matter of a long one. Positions are offsets in `text`."""

    source: str
    searchable: Searchable
    tracebacks: tuple[Traceback, ...]

    @property
    def text(self) -> str:
        return self.searchable.text

    @cached_property
    def _breaks(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    @cached_property
    def traced(self) -> Searchable:
        """The tracebacks alone, without the prose and the lists of packages around them."""
        spans = (self.text[found.start : found.position] + found.error for found in self.tracebacks)
        return Searchable("\n".join(spans))

    def line_at(self, position: int) -> int:
        """The index of a position's line in `text`."""
        return bisect_right(self._breaks, position)

    def traceback_at(self, position: int) -> Traceback | None:
        """The traceback that a position lies in, or whose message it continues."""
        before = bisect_right(self.tracebacks, position, key=lambda traceback: traceback.start)
        if before and self.line_at(position) - self.line_at(self.tracebacks[before - 1].position) <= _MESSAGE_LINES:
            return self.tracebacks[before - 1]
        return None


def read_log(stream: BinaryIO, source: str, index: Index) -> Log:
    """The log in a stream. Memory does not grow with its size."""
    return _log(_decoded(stream, source), source, index)


def log_of(text: str, index: Index, source: str = "the text") -> Log:
    return _log((text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK)), source, index)


def _log(chunks: Iterable[str], source: str, index: Index) -> Log:
    vocabulary = vocabulary_of(index)
    plain = (Searchable(_plain(chunk, vocabulary)) for chunk in _whole_lines(chunks))
    text = tidy(rewritten(excerpt(plain, vocabulary).strip(), vocabulary.margins)).strip()
    if not text:
        raise InputError(f"{source}: is empty; give the error output, or the text of a bug report")
    searchable = Searchable(text)
    return Log(source, searchable, tuple(read_tracebacks(searchable.text, index.aliases)))


def _plain(text: str, vocabulary: Vocabulary) -> str:
    """The text as the program printed it, before a terminal, JSON or HTML changed it."""
    return rewritten(unwrapped(unescaped(text), vocabulary.word_pairs), vocabulary.codes)


def _decoded(stream: BinaryIO, source: str) -> Iterator[str]:
    pieces = text_pieces(stream, _CHUNK)
    text = next(pieces, "")
    sample = text[:4096].replace("\0", "")
    if "\0" in text and len(_BINARY.findall(sample)) > _MOST_BINARY * len(sample):
        raise InputError(f"{source}: is not text; unpack an archive first, and give a model to `compatcheck inspect`")
    yield text
    yield from pieces


def _whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """The same text in chunks that end at a line break, unless a line is longer than a chunk."""
    held = ""
    for chunk in chunks:
        if len(held) >= _CHUNK // 2:
            end = max(held.rfind("\n"), held.rfind("\r")) + 1 or len(held)
            yield held[:end]
            held = held[end:]
        held += chunk
    yield held
