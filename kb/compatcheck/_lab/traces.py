"""Reads a failure's output for what a draft needs: its signature, and the packages that it passed through."""

from __future__ import annotations

import re

from compatcheck._inputs.logs.tracebacks import Traceback, read_tracebacks
from compatcheck._model.aliases import Aliases
from compatcheck._model.signature import tidy

_FRAME = re.compile(r"(?:site|dist)-packages[/\\](\w+)")
# What differs between two runs of one failure: paths, addresses and long numbers.
_VARYING = re.compile(r"""\(?(?<![\w.])(?:[A-Za-z]:\\|/)[^\s'"),]+\)?|0x[0-9a-f]+|\d{4,}""")
_LONGEST_SIGNATURE = 140


def error_line(text: str) -> str:
    """The last exception of an output, or else its last line. One that ends in a colon only introduces another."""
    errors = [traceback.error.strip() for traceback in read_tracebacks(text, Aliases()) if traceback.error]
    telling = [error for error in errors if not error.endswith(":")]
    return (telling or errors or text.strip().splitlines() or [""])[-1].strip()


def signature_of(line: str) -> str:
    """The first sentence of an error, without what differs from one machine to the next."""
    message = re.sub(r"^[\w.]+: ", "", line)
    sentence = re.split(r"(?<=\w\w|.['`)])\.(?: |$)| Did you mean", message if len(message) > 20 else line)[0]
    if len(sentence) > _LONGEST_SIGNATURE:
        sentence = sentence[:_LONGEST_SIGNATURE].rpartition(" ")[0] or sentence[:_LONGEST_SIGNATURE]
    return _VARYING.sub("...", sentence).removesuffix("...").removeprefix("...").strip()


def last_traceback(text: str, aliases: Aliases) -> Traceback:
    """The last traceback of an output that has frames, or else an empty one."""
    traced = [traceback for traceback in read_tracebacks(tidy(text), aliases) if traceback.frames]
    return traced[-1] if traced else Traceback()


def modules_named(line: str) -> list[str]:
    """The words of an error that may be top-level modules, those in a path or in quotes first."""
    words = [*_FRAME.findall(line), *re.findall(r"['`](\w+)", line)[::-1], *re.findall(r"\w+", line)]
    return list(dict.fromkeys(words))
