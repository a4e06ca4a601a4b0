"""The install commands that a README shows. They may be alternatives or optional, so each stands by itself."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from compatcheck._inputs.lockfiles.install_lines import Install
from compatcheck._inputs.lockfiles.installs import Shell, files_beside
from compatcheck._inputs.lockfiles.requirement_lines import Lines
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Target

_FENCE = re.compile(r"\s*(>\s*)?(```|~~~)[^`]*$")
_INLINE_CODE = re.compile(r"`+([^`]+)`+|<(?:pre|code)/?>([^<]+)")
_PROMPT = re.compile(r"\s*(\([\w.-]+\)\s*)?([$%>!]+\s*)?")
_MAX_LINE = 5000


def readme_installs(source: Source, target: Target) -> tuple[Shell, list[Install]]:
    """The commands in their order, and a shell in the README's folder that can read each."""
    shell = Shell(source, target, files_beside(source))
    installs = [install for lines in _code(source) for install, _ in shell.installs(lines)]
    shell.folder = "."  # a README enters the folder that it has just cloned, which is this one
    return shell, installs


def _code(source: Source) -> Iterator[Lines]:
    """Each line of a code block with those that continue it, and each piece of code within a sentence."""
    fenced = False
    continued: list[tuple[int | None, str]] = []
    for number, line in enumerate(source.lines, 1):
        if len(line) > _MAX_LINE:
            continue
        inline = [] if fenced else _INLINE_CODE.findall(line)
        if _FENCE.match(line):
            fenced = not fenced
        elif inline:
            yield from ([(number, _without_prompt(html.unescape("".join(code))))] for code in inline)
        elif fenced or continued or line.startswith(("  ", "\t", "$ ")):
            continued.append((number, _without_prompt(line)))
            if not line.rstrip().endswith("\\"):
                yield continued
                continued = []


def _without_prompt(line: str) -> str:
    return _PROMPT.sub("", line, count=1)
