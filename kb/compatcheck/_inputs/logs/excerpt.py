"""Cuts a long log down to its two ends and the surroundings of what could matter, in one pass."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from compatcheck._inputs.logs.vocabulary import Vocabulary
from compatcheck._model.signature import Searchable

_ENDS = 2**15
"""Characters kept of the start and of the end. A text of twice this length is kept whole."""

_BEFORE, _AFTER = 6000, 2000
_EACH = 2
_MOST_ERRORS = 50
_LONGEST_LINE = 500
_ERROR = re.compile(r"Error: [^\n\d]{0,100}")
_VERSION_AFTER = r"\W{0,4}(?:version\W{0,4})?v?\d+\.\d"


def excerpt(chunks: Iterable[Searchable], vocabulary: Vocabulary) -> str:
    sieve = _Sieve(vocabulary)
    runs: list[list[str]] = [[]]
    window, total, kept, wanted = "", 0, 0, _ENDS

    def keep(start: int, end: int) -> None:
        nonlocal kept
        start, end, offset = max(start, kept), min(end, total), total - len(window)
        if start < end:
            if start > kept:
                runs.append([])
            runs[-1].append(window[start - offset : end - offset])
            kept = end

    for chunk in chunks:
        base = total
        window, total = window[-_ENDS:] + chunk.text, total + len(chunk.text)
        keep(kept, wanted)
        for position in sorted(sieve.positions(chunk)) if total > 2 * _ENDS else ():
            wanted = max(wanted, base + position + _AFTER)
            keep(base + position - _BEFORE, wanted)
    keep(total - _ENDS, total)
    texts = ["".join(run) for run in runs]
    return "\n".join(_trimmed(text, number > 0, number < len(texts) - 1) for number, text in enumerate(texts))


def _trimmed(text: str, start: bool, end: bool) -> str:
    """Without the lines that a cut went through: half of `torch 2.10` would be another version."""
    first = text.find("\n", 0, _LONGEST_LINE) + 1 if start else 0
    last = text.rfind("\n", max(first, len(text) - _LONGEST_LINE)) if end else -1
    return text[first:last] if last >= 0 else text[first:]


class _Sieve:
    """Finds the first few places of each signature, context, distinct error, and name with a version."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        entries = vocabulary.entries
        self._patterns = {(text, False) for entry in entries for text in entry.signatures}
        self._patterns |= {(text, True) for entry in entries for text in entry.context + entry.unless}
        self._names = {*vocabulary.names, *(name for names in vocabulary.names.values() for name in names)}
        self._found: Counter[object] = Counter()
        self._errors: set[str] = set()

    def positions(self, chunk: Searchable) -> Iterator[int]:
        for pattern, loose in self._patterns:
            if chunk.may_hold(pattern):
                yield from self._first((pattern, loose), chunk.find(pattern, loose=loose))
        names = [name for name in self._names if self._found[name] < _EACH and chunk.may_hold(f" {name} ")]
        lowered = chunk.text.encode("ascii", "replace").lower().replace(b"_", b"-") if names else b""
        for name in names:
            stated = re.finditer((re.escape(name) + _VERSION_AFTER).encode(), lowered)
            yield from self._first(name, (found.start() for found in stated))
        for error in _ERROR.finditer(chunk.text):
            if len(self._errors) < _MOST_ERRORS and error[0] not in self._errors:
                self._errors.add(error[0])
                yield error.start()

    def _first(self, key: object, positions: Iterator[int]) -> Iterator[int]:
        for position in islice(positions, _EACH - self._found[key]):
            self._found[key] += 1
            yield position
