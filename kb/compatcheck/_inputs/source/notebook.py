"""A Jupyter notebook's code cells as one Python source."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterator

MAX_NOTEBOOK_BYTES = 100 * 2**20
_PYTHON_CELL_MAGICS = ("%%time", "%%capture", "%%prun")
_MAGIC = re.compile(r"(\s*)(?:[%!?]|\w+\s*=\s*[%!]|[\w.]+\?+$)")
_LINE_OF_SOURCE = re.compile(r'\s*("(?:[^"\\]++|\\.)*+"),?')


class NotANotebook(ValueError):
    pass


def code_cells(text: str) -> list[list[str]]:
    """The lines of each code cell. Raises NotANotebook for text that is none."""
    try:
        notebook = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise NotANotebook(f"not valid JSON ({error})") from None
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return [lines for cell in cells if (lines := _code_of(cell))]
    raise NotANotebook("it has no list of cells")


def _code_of(cell: object) -> list[str]:
    match cell:
        case {"cell_type": "code", "source": source} | {"cell_type": "code", "input": source}:
            return "".join(map(str, source if isinstance(source, list) else [source])).splitlines()
    return []


def notebook_source(text: str) -> str:
    """The code, in which each line keeps its number in the notebook's file if the file gives each its own."""
    cells = code_cells(text)
    places = _places(text)
    numbers = [next((number for number, held in places if held == line), 0) for cell in cells for line in cell]
    lines = [line for cell in cells for line in _as_python(cell)]
    if not all(numbers):
        return "\n".join(lines)
    placed = [""] * max(numbers, default=0)
    for number, line in zip(numbers, lines, strict=True):
        placed[number - 1] = line
    return "\n".join(placed)


def _places(text: str) -> Iterator[tuple[int, str]]:
    """The number and the text of each line of the file that holds one line of a code cell."""
    in_code = in_source = False
    for number, line in enumerate(text.split("\n"), 1):
        stripped = line.strip()
        if stripped.startswith('"cell_type"'):
            in_code = '"code"' in stripped
        elif stripped.startswith(('"source": [', "]")):
            in_source = stripped == '"source": ['
        elif in_code and in_source and (string := _LINE_OF_SOURCE.fullmatch(line)):
            yield number, json.loads(string[1]).rstrip("\r\n")


def _as_python(cell: list[str]) -> list[str]:
    """The cell with IPython's own lines as comments. One that is still no Python is all comment."""
    first = next((line for line in cell if line.strip()), "")
    if not first.startswith("%%") or first.startswith(_PYTHON_CELL_MAGICS):
        for lines in (cell, list(_without_magics(cell))):
            if _parses("\n".join(lines)):
                return lines
    return [f"# {line}" for line in cell]


def _without_magics(cell: list[str]) -> Iterator[str]:
    continued = False
    for line in cell:
        magic = _MAGIC.match(line)
        yield f"# {line}" if continued else f"{magic[1]}pass # {line}" if magic else line
        continued = (continued or bool(magic)) and line.endswith("\\")


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
