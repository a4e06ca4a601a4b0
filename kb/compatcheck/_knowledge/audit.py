"""Runs the lint rules over a data folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.lint import Linter
from compatcheck._knowledge.load import Contents, Fault, load_folder, validated
from compatcheck._knowledge.shapes.own import OWN_SHAPES
from compatcheck._knowledge.shapes.shared import shape_of
from compatcheck._model.aliases import Aliases
from compatcheck._model.errors import DataError
from compatcheck._model.record import Record
from compatcheck._system.locate import bundled


def audit_folder(folder: Path) -> Contents:
    """Load a folder and add the faults that lint finds. The bundled aliases and subjects count as known."""
    if not folder.is_dir():
        raise DataError(f"{folder}: not a folder")
    contents = load_folder(folder)
    if not contents.files and not contents.faults:
        raise DataError(f"{folder}: holds no records")
    shipped = bundled() / "data"
    layers = [contents.documents] if folder.samefile(shipped) else [load_folder(shipped).documents, contents.documents]
    linter = linter_over(layers)
    for entry in contents.entries + contents.malformed:
        contents.faults += [Fault(contents.files[entry.id], *found) for found in linter.faults(entry)]
    _check_own_documents(folder, contents)
    return contents


def _check_own_documents(folder: Path, contents: Contents) -> None:
    """Loading checks the documents that records rely on. This checks the rest, which only the bundled folder uses."""
    for name, table in contents.documents.items():
        path = folder / f"{name}.toml"
        if name in OWN_SHAPES:
            validated(OWN_SHAPES[name], table, path, contents)
        elif not shape_of(name):
            contents.faults.append(Fault(path, "", "an unknown file; docs/records.md lists those that are read"))


def linter_over(layers: list[dict[str, Any]]) -> Linter:
    """A linter that knows the aliases, subjects, landmarks and releases in these sets of documents."""

    def table(document: str, key: str) -> dict[str, Any]:
        return {name: value for layer in layers for name, value in layer.get(document, {}).get(key, {}).items()}

    aliases = adapter(Aliases).validate_python({"families": table("aliases", "families")}, extra="ignore")
    checkouts = [body for layer in layers for name, body in layer.items() if name.startswith("checkouts/")]
    releases = table("scraped/releases", "packages")
    return Linter(
        aliases=aliases,
        subjects=frozenset(
            s for layer in layers for name, body in layer.items() if name.startswith("subjects/") for s in body
        ),
        landmarks={body["subject"]: [mark["name"] for mark in body.get("landmarks", [])] for body in checkouts},
        releases={aliases.subject(name): versions for name, versions in releases.items()},
    )


def record_schema() -> dict[str, Any]:
    """The JSON Schema of a record's file, which gives no id and never claims `reproduced`."""
    schema = adapter(Record).json_schema()
    del schema["properties"]["id"]
    schema["properties"]["evidence"]["enum"].remove("reproduced")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
