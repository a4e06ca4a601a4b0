"""Reads a failure's output for what a draft needs: its signature, and the packages that it passed through."""

from __future__ import annotations

import re

_RAISED = re.compile(r"(?:\w+\.)*(?:\w*(?:Error|Exception)|[A-Z]\w+(?:NotFound|Conflict))(?:: |$)")
_FRAME = re.compile(r"(?:site|dist)-packages[/\\](\w+)")
# What differs between two runs of one failure: paths, addresses and long numbers.
_VARYING = re.compile(r"""\(?(?<![\w.])(?:[A-Za-z]:\\|/)[^\s'"),]+\)?|0x[0-9a-f]+|\d{4,}""")
_LONGEST_SIGNATURE = 140
_LONGEST_LINE = 2_000


def error_line(text: str) -> str | None:
    """The last exception of a log."""
    lines = (line.strip()[:_LONGEST_LINE].removeprefix("E ").strip() for line in reversed(text.splitlines()))
    return next((line for line in lines if _RAISED.match(line)), None)


def signature_of(line: str) -> str:
    """The first sentence of an error, without what differs from one machine to the next."""
    message = _RAISED.sub("", line, count=1) if _RAISED.match(line) else line
    sentence = re.split(r"(?<=\w\w|.['`)])\.(?: |$)| Did you mean", message if len(message) > 20 else line)[0]
    if len(sentence) > _LONGEST_SIGNATURE:
        sentence = sentence[:_LONGEST_SIGNATURE].rpartition(" ")[0] or sentence[:_LONGEST_SIGNATURE]
    return _VARYING.sub("...", sentence).removesuffix("...").removeprefix("...").strip()


def modules_in(text: str) -> list[str]:
    """The installed top-level modules that a traceback passes through, innermost first."""
    frames = (line for line in reversed(text.splitlines()) if line.lstrip().startswith("File "))
    return list(dict.fromkeys(found[1] for line in frames if (found := _FRAME.search(line))))


def modules_named(line: str) -> list[str]:
    """The words of an error that may be top-level modules, those in a path or in quotes first."""
    return list(dict.fromkeys([*_FRAME.findall(line), *re.findall(r"['`](\w+)", line), *re.findall(r"\w+", line)]))
