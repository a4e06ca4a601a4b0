"""Writes a record as a person would: a key a line, in the order of docs/records.md."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from compatcheck._knowledge.audit import audit_folder
from compatcheck._knowledge.codec import encode
from compatcheck._model.errors import InputError
from compatcheck._model.record import Record
from compatcheck._system.files import write_whole
from compatcheck._system.toml_writing import toml_entry

_ORDER = (
    "title",
    "cause",
    "stage",
    "feature",
    "when",
    "subjects",
    "signatures",
    "context",
    "user_code",
    "fixes",
    "sources",
)


def place_of(name: str, data: Path) -> Path:
    """Where a new record goes: under `records/`, unless the folder holds its records directly."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9._-]*/[a-z0-9][a-z0-9._-]*", name):
        raise InputError(f"{name!r} is not an id; write the package and what breaks, such as flask/werkzeug-3")
    flat = any(data.rglob("*.toml")) and not any((data / part).is_dir() for part in ("records", "pairings"))
    path = (data if flat else data / "records") / f"{name}.toml"
    if path.exists():
        raise InputError(f"{path}: exists already; choose another id")
    return path


def refuse_faults(name: str, text: str) -> None:
    """Lint a draft by itself, so that a faulty one never reaches a data folder."""
    with tempfile.TemporaryDirectory() as folder:
        write_whole(Path(folder, "records", f"{name}.toml"), text)
        faults = audit_folder(Path(folder)).faults
    if faults:
        listed = "; ".join(f"{fault.place}: {fault.message}" for fault in faults)
        raise InputError(f"the draft would not pass lint: {listed}")


def draft_text(record: Record, comments: Sequence[str]) -> str:
    table = json.loads(encode(record))
    lines = [f"# {comment}" for comment in comments]
    lines += [toml_entry(key, table[key]) for key in _ORDER if key in table]
    lines.append(toml_entry("added", record.added))
    if record.reproducer:
        reproducer = table["reproducer"] | {"as_of": record.reproducer.as_of}  # a date, which JSON made a string
        lines += ["", "[reproducer]"]
        lines += [toml_entry(key, value) for key, value in reproducer.items() if value is not None]
    return "\n".join([*lines, ""])
