"""Writes TOML as a person would, with lists and tables on one line. tomli-w alone gives each item a line."""

from __future__ import annotations

from collections.abc import Mapping

import tomli_w

_WIDTH = 120


def toml_entry(key: str, value: object, *, an_item_a_line: bool = False) -> str:
    """`key = value`, for a bare key. A list that is too long for one line gets a line for each item."""
    line = f"{key} = {_inline(value)}"
    if isinstance(value, list) and (an_item_a_line or len(line) > _WIDTH):
        return "\n".join([f"{key} = [", *(f"  {_inline(item)}," for item in value), "]"])
    return line


def _inline(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    if isinstance(value, str) and "\n" in value and "'''" not in value and value.replace("\n", "").isprintable():
        return f"'''\n{value}'''"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")
