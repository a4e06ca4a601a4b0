"""Cuts out of a source file what does not run at import, since parsing costs ten times as much as cutting.

Lines keep their numbers. A wrong cut leaves a bracket or a string open, so it shows as a syntax error.
"""

from __future__ import annotations

import re

_LONG_STRING = r'''"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""|\'\'\'[^'\\]*+(?:(?:\\.|'(?!''))[^'\\]*+)*+\'\'\''''
_STRING = rf"""{_LONG_STRING}|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'"""
_REST_OF_LINE = rf"""[^\n"'#\\]*+(?:(?:{_STRING}|\#[^\n]*+|\\.|["'])[^\n"'#\\]*+)*+"""


def _in_brackets(depth: int) -> str:
    inner = rf"|\({_in_brackets(depth - 1)}\)" if depth else ""
    return rf"""(?:[^()"'#]++|{_STRING}|\#[^\n]*+{inner})*+"""


_FUNCTION = (
    rf"(?P<indent>[ \t]*+)(?:async )?def (?P<name>\w++)"
    rf"(?P<signature>\({_in_brackets(4)}\)(?:[^:\n(\[]++|[(\[][^:]*+)*+):{_REST_OF_LINE}"
    rf"(?:\n(?:[ \t]*+(?:\#[^\n]*+)?\n)*+(?P=indent)[ \t]{_REST_OF_LINE})*+"
)
# Every other line is consumed whole, so that a `def` inside a string is never taken for one.
_PIECE = re.compile(
    rf"(?P<kept>(?:(?![ \t]*+(?:(?:async )?def |[ru]?\"\"\")){_REST_OF_LINE}\n)*+)"
    rf"(?:{_FUNCTION}|(?P<margin>[ \t]*+)[ru]?(?:{_LONG_STRING})(?=\n)|{_REST_OF_LINE})(?:\n|\Z)",
    re.DOTALL,
)
_DOTTED = re.compile(r"[A-Za-z_\d]\.[A-Za-z_]")
_DOTTED_DEFAULT = re.compile(r"=[^\n=]*?[A-Za-z_\d]\.[A-Za-z_]")
# A function that holds one of these can change which names its module has.
_REFLECTION = re.compile(r"globals\(\)|modules\[__name__\]|modules\.get\(__name__")
_DEFAULT_WITH_KEYWORD = re.compile(r"= ?\w++\(\s*+\w++=")


def skeleton(source: str) -> str:
    """The source without docstrings and function bodies, and without the signatures that use nothing imported."""
    evaluated = _DOTTED_DEFAULT if "from __future__ import annotations" in source else _DOTTED
    reflects = "globals()" in source or "modules[__name__]" in source or "modules.get(__name__" in source

    def cut(piece: re.Match[str]) -> str:
        kept, indent, name, signature, margin = piece.groups()
        start, end = piece.end("kept"), piece.end()
        if margin is not None:
            return f'{kept}{margin}""' + "\n" * source.count("\n", start, end)
        if not name or (name == "__getattr__" and not signature.startswith("(self")):
            return piece[0]
        if reflects and _REFLECTION.search(source, start, end):
            return piece[0]
        reads_a_name = "." in signature and evaluated.search(signature)
        if not reads_a_name and not _DEFAULT_WITH_KEYWORD.search(signature):
            signature = "()"
        return f"{kept}{indent}def {name}{signature}:0" + "\n" * (
            source.count("\n", start, end) - signature.count("\n")
        )

    source += "\n"
    return _PIECE.sub(cut, source)
