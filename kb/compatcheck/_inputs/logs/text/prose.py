"""Versions that follow a known name: in sentences, bullet lists, tables, issue forms and most tools' reports."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._inputs.logs.text.statements import Statement, stated
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed

_VERSION = re.compile(
    r"(?<![\d.])\d{1,4}\.(?:\d{1,4}(?:\.\d{1,8}){0,2}(?:\.[x*]|(?:a|b|rc)\d{1,3})?|x)(?:\.?(?:post|dev)\d{0,12})?"
    r"(?:\+(?:cu\d+|cpu|rocm\d[\d.]*\d))?(?![\w%]|\.\d)",
    re.ASCII,
)
_WORD = re.compile(r"[a-z0-9/][\w./-]*|[<>~^,;!]", re.ASCII)
_GLUED = re.compile(r"[_.-]+(?:version|ver|v)?_*$|(?<=[a-z]{4})version$")
_PYTHON = re.compile(r"2\.7|3\.")
_REACH = 80
_LONGEST_NAME = 3


def prose_statements(text: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    found: dict[tuple[str, str], None] = {}
    for match in _VERSION.finditer(text):
        *above, before = text[max(0, match.start() - _REACH) : match.start()].lower().split("\n")
        if above and before in ("", "v") and above[-1].startswith(("#", "**")):
            before = above[-1]  # an issue form puts the answer under its heading
        for subject in _named_last(before, vocabulary):
            found[subject, match[0]] = None
    for subject, version in found:
        if subject != "python" or _PYTHON.match(version):
            yield Statement(stated(subject, version, 4 if subject in vocabulary.four_part else 3), "written")


def _named_last(text: str, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The subjects of the name that a text ends in, fillers apart. A comparison or a comma parts the two."""
    words = _WORD.findall(text)
    while words:
        words[-1] = _GLUED.sub("", words[-1])
        if words[-1] not in vocabulary.fillers:
            break
        words.pop()
    for length in range(min(_LONGEST_NAME, len(words)), 0, -1):
        if not words[-length].startswith("/") and (found := vocabulary.names.get(squashed("".join(words[-length:])))):
            return found
    return ()
