"""What a Jupyter notebook installs, when its cells are run from the top."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from compatcheck._inputs.lockfiles.installs import Shell, files_beside
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._inputs.source.notebook import NotANotebook, code_cells

_SHELL_CELL = re.compile(r"\s*%%(bash|sh|shell|script +(ba)?sh)\b")
_OTHER_CELL = re.compile(r"\s*%%(?!time|capture|prun)")
_SHELL_LINE = re.compile(
    r"(\s*)(?:(?:\w+\s*=\s*)?!+|%(?=pip|conda|mamba|micromamba|uv|cd)|(?=(?:pip|conda) install ))(.*)"
)
_INSTALL_FROM_PYTHON = re.compile(r"[^#]*\b(system|run|call|check_call|check_output|Popen)\(.*\bpip3?\b.*\binstall\b")
_STRING = re.compile(r'\s*"((?:[^"\\]++|\\.)*+)",?')

_Lines = list[tuple[int | None, str]]


def read(source: Source, target: Target) -> Listing:
    try:
        cells = code_cells(source.text)
    except NotANotebook as error:
        raise source.error(f"is no notebook: {error}") from None
    shell = Shell(source, target, files_beside(source))
    for cell in _numbered(cells, source):
        first = next((text for _, text in cell if text.strip()), "")
        if _SHELL_CELL.match(first):
            shell.run(cell)
        elif not _OTHER_CELL.match(first):
            _run_cell(cell, shell)
    listing = shell.listing("notebook")
    if not (listing.facts or target.unread or target.forgiving):
        raise source.error("installs nothing; `compatcheck inspect` checks its code against an environment")
    return replace(listing, medium="notebook")


def _run_cell(cell: _Lines, shell: Shell) -> None:
    """An indented command stands under an `if` or a `try`."""
    remaining = iter(cell)
    for number, text in remaining:
        if found := _SHELL_LINE.fullmatch(text):
            lines = [(number, found[2])]
            while lines[-1][1].rstrip().endswith("\\") and (following := next(remaining, None)):
                lines.append(following)
            shell.run(lines, conditional=bool(found[1]))
        elif _INSTALL_FROM_PYTHON.match(text[:500]):
            shell.target.not_understood(shell.source.path, number, "an install that Python code runs")


def _numbered(cells: list[list[str]], source: Source) -> Iterator[_Lines]:
    """Each line with its number in the file, where the file gives it one of its own."""
    places = _code_lines(source)
    numbered = len(places) == sum(map(len, cells))
    numbers = iter(places)
    for cell in cells:
        yield [(next(numbers) if numbered else None, text) for text in cell]


def _code_lines(source: Source) -> list[int]:
    found = []
    in_code = in_source = False
    for number, line in enumerate(map(str.strip, source.lines), 1):
        if line.startswith('"cell_type"'):
            in_code = '"code"' in line
        elif line.startswith(('"source": [', "]")):
            in_source = line == '"source": ['
        elif in_code and in_source and (string := _STRING.fullmatch(line)) and string[1]:
            found.append(number)
    return found
