"""Gives a log back its own lines, where JSON has escaped them or a terminal has cut them at its width.

The site's match.js repeats these rules.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby, pairwise

from compatcheck._model.signature import tidy

# A string that holds an escape and stands where JSON or logfmt has a value. "C:\new" is a path.
_JSON_STRING = re.compile(
    r'(^[ \t]{0,80}|[:,=\[] ?)("(?![A-Za-z]:\\[^\\])[^"\\\n]*+(?:\\.[^"\\\n]*+)++")', re.MULTILINE
)
_DEEPEST_NESTING = 3

_NARROWEST = 40
_USUAL_WIDTHS = (80, 100, 120, 132)
_BETWEEN_PARAGRAPHS = re.compile(r"\s*+(?:$|```|~~~)")
# Lines that are equally long by design: padded ones, the rows of a table, boxes and rulers.
_LAID_OUT = re.compile(r"\S {3}|  $|[|\u2500-\u259f]$|[-=*#~^+]{4}$|_ _ ")
_OWN_LINE = re.compile(r"  |Traceback |File |(?:\w+\.)*[A-Z]\w*(?:Error|Exception|Warning)\b", re.ASCII)


def unescaped(text: str) -> str:
    """The text with each JSON string that holds an escape decoded, on lines of its own."""
    for _ in range(_DEEPEST_NESTING):
        if "\\" in text:
            text = _JSON_STRING.sub(_decoded, text)
    return text


def _decoded(match: re.Match[str]) -> str:
    try:
        return f"{match[1]}\n{json.loads(match[2])}\n"
    except ValueError:
        return match[0]


def word_pairs(signatures: Iterable[str]) -> frozenset[tuple[str, str]]:
    """The words that stand side by side in some signature."""
    return frozenset(pair for signature in signatures for pair in pairwise(tidy(signature).split()))


def unwrapped(text: str, pairs: Collection[tuple[str, str]]) -> str:
    """The text with the lines joined that were cut at a fixed width.

    A cut line is as long as the longest of its paragraph. Some line always is, so a width counts only if it is a
    usual one or cuts twice. A break between one of the `pairs` of words stays, since it stands for their space.
    """
    lines = re.split(r"\r?\n", text)
    cuts = _possible_cuts(lines)
    counts = Counter(len(lines[number]) for number in cuts)
    joined = {
        number
        for number in cuts
        if (counts[len(lines[number])] > 1 or len(lines[number]) in _USUAL_WIDTHS)
        and (tidy(lines[number]).rpartition(" ")[2], tidy(lines[number + 1]).partition(" ")[0]) not in pairs
    }
    if not joined:
        return text
    return "".join(line if number in joined else f"{line}\n" for number, line in enumerate(lines))


def _possible_cuts(lines: list[str]) -> list[int]:
    """The numbers of the lines that fill their paragraph's width, and that the next line could continue."""
    cuts = []
    for is_gap, group in groupby(range(len(lines)), lambda number: bool(_BETWEEN_PARAGRAPHS.match(lines[number]))):
        numbers = list(group)
        width = max(len(lines[number]) for number in numbers)
        if not is_gap and width >= _NARROWEST:
            cuts += [n for n in numbers[:-1] if len(lines[n]) == width and _may_continue(lines[n], lines[n + 1])]
    return cuts


def _may_continue(line: str, following: str) -> bool:
    """False where the next line begins as this one does, as in a list or under a prefix, or is plainly a new one."""
    return line[:2] != following[:2] and not _OWN_LINE.match(following) and not _LAID_OUT.search(line)
