"""Reads a data folder and checks the shape of each file. What is well formed but wrong is for `_lint`."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.shapes.shared import shape_of
from compatcheck._model.clause import parse_clause
from compatcheck._model.errors import InputError
from compatcheck._model.record import Entry, Pairing, Receipt, Record
from compatcheck._system.text import read_text_file

Shape = TypeVar("Shape")

_MESSAGES = {
    "unexpected_keyword_argument": "unknown key; docs/records.md lists the keys",
    "missing": "this key is required",
    "tuple_type": "should be a list, in square brackets",
}


@dataclass(frozen=True, order=True)
class Fault:
    file: Path
    place: str
    message: str

    def __str__(self) -> str:
        return ": ".join(filter(None, [str(self.file), self.place, self.message]))


@dataclass
class Contents:
    """A data folder, read. `documents` holds every TOML file that is no record or pairing, by path without suffix.

    `receipts` are those that still match their record. `malformed` holds what could be read of entries with
    unknown keys, so that lint can report their other faults in the same run.
    """

    entries: list[Entry] = field(default_factory=list)
    malformed: list[Entry] = field(default_factory=list)
    files: dict[str, Path] = field(default_factory=dict)
    receipts: dict[str, Receipt] = field(default_factory=dict)
    documents: dict[str, Any] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)

    @property
    def records(self) -> list[Record]:
        return [entry for entry in self.entries if isinstance(entry, Record)]


def receipt_path(folder: Path, record: str) -> Path:
    return folder / "lab" / f"{record}.json"


def load_folder(folder: Path) -> Contents:
    """Read `records/`, `pairings/` and the rest. A folder with neither of the two holds records directly."""
    contents = Contents()
    structured = (folder / "records").is_dir() or (folder / "pairings").is_dir()
    entries = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".toml"):
        name = path.relative_to(folder).with_suffix("").as_posix()
        if name.startswith(".") or "/." in name or (table := _read_toml(path, contents)) is None:
            continue
        if name.startswith(("records/", "pairings/")) or not (
            structured or name.partition("/")[0] in ("aliases", "subjects", "checkouts")
        ):
            entries.append((name.removeprefix("records/"), path, table))
        elif {"title", "cause"} <= table.keys():
            contents.faults.append(Fault(path, "", "looks like a record, but is outside records/; move it there"))
        elif not (shape := shape_of(name)) or validated(shape, table, path, contents) is not None:
            contents.documents[name] = table
    for name, path, table in entries:
        _load_entry(name, path, table, folder, contents)
    return contents


def _read_toml(path: Path, contents: Contents) -> dict[str, Any] | None:
    try:
        return tomllib.loads(read_text_file(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        contents.faults.append(Fault(path, "", f"not valid TOML: {error}"))
    except InputError as error:
        contents.faults.append(Fault(path, "", str(error).removeprefix(f"{path}: ")))
    return None


def validated(shape: type[Shape], table: object, path: Path, contents: Contents) -> Shape | None:
    """Decode a table, noting every fault. One whose only faults are unknown keys is decoded without them."""
    try:
        return adapter(shape).validate_python(table)
    except ValidationError as error:
        errors = error.errors()
    for fault in errors:
        place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in fault["loc"]).lstrip(".")
        contents.faults.append(Fault(path, place, _MESSAGES.get(fault["type"], fault["msg"])))
    if all(fault["type"] == "unexpected_keyword_argument" for fault in errors):
        return adapter(shape).validate_python(table, extra="ignore")
    return None


def _load_entry(name: str, path: Path, table: dict[str, Any], folder: Path, contents: Contents) -> None:
    before = len(contents.faults)

    def refuse(place: str, message: str) -> None:
        contents.faults.append(Fault(path, place, message))

    if table.get("format", 1) != 1:
        return refuse("format", f"format {table['format']!r} is not known to this release; upgrade compatcheck")
    if "id" in table:
        refuse("id", "the id is the file's path; remove this key")
    if table.get("evidence") == "reproduced":
        refuse("evidence", "only a lab receipt makes a record 'reproduced'; write 'reported' or 'confirmed'")
    is_pairing = name.startswith("pairings/")
    if is_pairing and "scraped" in table:
        scraped = contents.documents.get(f"scraped/{table['scraped']}")
        if scraped is None or "rows" not in scraped:
            return refuse("scraped", f"there is no scraped/{table['scraped']}.toml")
        table = _with_scraped_rows(table, scraped)
    unparsed = len(contents.faults)
    for place, text in _clause_texts(table):
        try:
            parse_clause(text)
        except InputError as error:
            refuse(place, str(error))
    parses = len(contents.faults) == unparsed
    table = {**table, "id": name}
    entry = validated(Pairing, table, path, contents) if is_pairing else validated(Record, table, path, contents)
    if isinstance(entry, Pairing) and not (entry.rows and all(row.when and row.needs for row in entry.rows)):
        return refuse("rows", "a pairing needs rows, each with `when` and `needs`")
    if entry is None or not parses:
        return None
    contents.files[name] = path
    if isinstance(entry, Record) and (receipt := _current_receipt(entry, folder, contents)):
        contents.receipts[name] = receipt
        entry = replace(entry, evidence="reproduced")
    (contents.entries if len(contents.faults) == before else contents.malformed).append(entry)
    return None


def _with_scraped_rows(table: dict[str, Any], scraped: dict[str, Any]) -> dict[str, Any]:
    """A curated row replaces the scraped row with the same `when`, so corrections survive a new scrape."""
    curated = table.get("rows", [])
    corrected = [row.get("when") for row in curated]
    return {**table, "rows": [row for row in scraped["rows"] if row["when"] not in corrected] + curated}


def _clause_texts(value: object, place: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _clause_texts(item, f"{place}.{key}".lstrip("."))
    elif isinstance(value, list):
        for number, item in enumerate(value):
            if not isinstance(item, str):
                yield from _clause_texts(item, f"{place}[{number}]")
            elif place.rpartition(".")[2] in ("when", "needs", "require", "subjects"):
                yield f"{place}[{number}]", item


def _current_receipt(record: Record, folder: Path, contents: Contents) -> Receipt | None:
    path = receipt_path(folder, record.id)
    if not path.is_file():
        return None
    try:
        receipt = validated(Receipt, json.loads(read_text_file(path)), path, contents)
    except (ValueError, InputError) as error:
        contents.faults.append(Fault(path, "", f"not a receipt ({error}); delete it and verify the record again"))
        return None
    return receipt if receipt and receipt.digest == record.digest else None
