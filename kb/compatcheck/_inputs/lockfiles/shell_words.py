"""A shell script as commands and words. Nothing is run, so what only a run would tell is left as it is written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

_MAX_WORD = 100_000
_TOKEN = re.compile(
    r"""
      (?P<space> [ \t]+ | \\[ \t]*\n )
    | (?P<comment> \#[^\n]* )
    | (?P<redirection> (?:\d|&)?>>?(?:&\d|[ \t]*[^\s;&|]+)? | <<?-?[ \t]*[^\s;&|]+ )
    | (?P<end> && | \|\| | [;&|\n()] )
    | (?P<word> (?: "(?:[^"\\]|\\[\s\S])*+" | '[^']*+' | \$\((?:[^()]|\([^()]*+\))*+\) | `[^`\n]*+`
                  | \\[ \t]*\n(?=\S) | \\[^\s] | [<>]=?(?=\d) | [^\s;&|()<>\\] )++ )
    """,
    re.VERBOSE,
)
_PIECE = re.compile(r"""'([^']*+)'|"((?:[^"\\]|\\[\s\S])*+)"|\\(.)|([^'"\\]+)""")
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(:?[-+])([^{}]*))?\})")
_OPENS_BLOCK = ("if", "case", "for", "while", "until")
_LEADS_COMMAND = ("if", "then", "else", "elif", "do", "while", "until", "!", "{")
_TESTS = ("[", "[[", "test")


@dataclass(frozen=True)
class Word:
    text: str
    line: int | None = None


@dataclass(frozen=True)
class Command:
    """A `conditional` command may not be run at all. Its words still hold their quotes and variables."""

    words: tuple[Word, ...]
    conditional: bool = False

    def expanded(self, variables: Mapping[str, str]) -> list[Word]:
        """The words as the program gets them. A variable outside quotes may give several, or none."""
        found = []
        for word in self.words:
            text = unquoted(word.text, variables)
            splits = word.text.startswith("$") and "$" not in text
            found += [Word(part, word.line) for part in (text.split() if splits else [text])]
        return found


def substituted(text: str, variables: Mapping[str, str]) -> str:
    """The text with each known variable filled in. One that would make it too long is left unknown."""
    room = _MAX_WORD

    def value(found: re.Match[str]) -> str:
        nonlocal room
        known = variables.get(found[1] or found[2])
        if found[3] and found[3].endswith("+"):
            return found[4] if known else ""
        if found[3] and not known:
            return found[4]
        room -= len(known or "")
        return found[0] if known is None or room < 0 else known

    return _VARIABLE.sub(value, text)


def unquoted(word: str, variables: Mapping[str, str]) -> str:
    pieces = _PIECE.findall(_CONTINUATION.sub("", word))
    return "".join(single + escaped + substituted(double + bare, variables) for single, double, escaped, bare in pieces)


def commands_in(lines: Iterable[tuple[int | None, str]]) -> Iterator[Command]:
    """Each simple command of numbered lines, without its redirections and the keywords that lead it."""
    depth, guarded = 0, False
    for words, end in _split(list(lines)):
        first = words[0].text if words else ""
        if first in _OPENS_BLOCK:
            depth += 1
        elif first in ("fi", "esac", "done"):
            depth = max(0, depth - 1)
        start = next((place for place, word in enumerate(words) if word.text not in _LEADS_COMMAND), len(words))
        if words[start:]:
            yield Command(tuple(words[start:]), conditional=guarded or depth > 0)
        guarded = end == "||" or (end == "&&" and first in _TESTS)


def _split(lines: list[tuple[int | None, str]]) -> Iterator[tuple[list[Word], str]]:
    """The words of each command, and the operator that ends it.

    `numpy>=1.20` without quotes stays one word. A shell would write to a file named `=1.20`, but the bound is meant.
    """
    words: list[Word] = []
    row = 0
    for token in _TOKEN.finditer("".join(f"{text}\n" for _, text in lines)):
        if token["word"]:
            words.append(Word(token[0], lines[row][0]))
        elif token["end"]:
            yield words, token[0]
            words = []
        row += token[0].count("\n")
    yield words, ""
