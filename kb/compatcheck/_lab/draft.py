"""Writes a record as a person would: a key a line, in the order of docs/records.md."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import tomli_w

from compatcheck._record import Record
from compatcheck._store.codec import encode

_ORDER = "title cause kind stage feature when subjects signatures context conclusive fixes sources".split()  # noqa: SIM905
_WIDTH = 120


def draft_text(record: Record, comments: Sequence[str]) -> str:
    table = json.loads(encode(record))
    lines = [f"# {comment}" for comment in comments]
    lines += [_entry(key, table[key]) for key in _ORDER if key in table]
    lines += [f"added = {record.added}"]
    if reproducer := table.get("reproducer"):
        lines += ["", "[reproducer]"]
        lines += [f"{key} = {value}" if key == "as_of" else _entry(key, value) for key, value in reproducer.items()]
    return "\n".join([*lines, ""])


def _entry(key: str, value: Any) -> str:
    line = f"{key} = {_inline(value)}"
    if isinstance(value, list) and len(line) > _WIDTH:
        return "\n".join([f"{key} = [", *(f"  {_inline(item)}," for item in value), "]"])
    return line


def _inline(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{key} = {_inline(item)}' for key, item in value.items())} }}"
    if isinstance(value, str) and "\n" in value and "'''" not in value and value.replace("\n", "").isprintable():
        return f"'''\n{value}'''"
    return tomli_w.dumps({"_": value}).removeprefix("_ = ").removesuffix("\n")
