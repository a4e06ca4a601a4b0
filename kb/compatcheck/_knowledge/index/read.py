"""Reads the index: the bundled one, with a user's own laid over it."""

from __future__ import annotations

import datetime
import json
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.index.cache import connect, intact, open_folder
from compatcheck._model.aliases import Aliases, Family
from compatcheck._model.clause import parse_clause
from compatcheck._model.errors import DataError
from compatcheck._model.facts import Fact
from compatcheck._model.record import Entry, Pairing, Receipt, Record
from compatcheck._system.locate import bundled, updated_index

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.history import LibrariesFile
    from compatcheck._knowledge.shapes.imports import ImportsFile
    from compatcheck._knowledge.shapes.lab import LabFile
    from compatcheck._knowledge.shapes.machine import BuildsFile, GpusFile, JetpackFile
    from compatcheck._knowledge.shapes.matrices import MatrixTable
    from compatcheck._knowledge.shapes.plan import PlanFile
    from compatcheck._knowledge.shapes.text import TextFile
    from compatcheck._knowledge.shapes.weights import WeightsFile

_SHARED = ("aliases", "scraped/releases", "subjects/", "checkouts/")


def is_shared(document: str) -> bool:
    """True for what records rely on. Any other document belongs with the code that reads it, and cannot be added to."""
    return document.startswith(_SHARED)


class Index:
    """Several compiled folders read as one. Where two hold the same id, the later wins.

    `date` is the day on which a record was last added or run, a user's own aside.
    """

    def __init__(self, layers: list[sqlite3.Connection], date: datetime.date) -> None:
        self._layers, self.date = layers, date
        self._documents: dict[str, dict[str, Any]] = {}

    def _rows(self, query: str, *parameters: object) -> list[Any]:
        try:
            return [row for layer in self._layers for row in layer.execute(query, parameters)]
        except sqlite3.Error as error:
            raise DataError(f"the index of records is damaged ({error}); reinstall compatcheck") from None

    def entries(self) -> list[Entry]:
        """Every record and pairing, withdrawn ones too, by id."""
        return _decoded(self._rows("SELECT id, shape, body FROM entry"))

    def entry(self, name: str) -> Entry | None:
        return next(iter(self._named([name])), None)

    def _named(self, names: list[str]) -> list[Entry]:
        query = "SELECT id, shape, body FROM entry WHERE id IN (SELECT value FROM json_each(?))"
        return _decoded(self._rows(query, json.dumps(names)))

    def entries_about(self, subjects: Collection[str], possible: Callable[[list[str]], bool]) -> list[Entry]:
        """The entries that need no log, whose main subject is one of these and whose `when` is `possible`.

        Only those are decoded, so a check costs little more with ten times the records.
        """
        query = "SELECT id, condition FROM entry WHERE main IN (SELECT value FROM json_each(?))"
        conditions = dict(self._rows(query, json.dumps(list(subjects))))
        return self._named([name for name, condition in conditions.items() if possible(condition.splitlines())])

    def mentioned(self, subjects: Collection[str]) -> set[str]:
        """Those of the subjects that some entry speaks of."""
        query = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM mention WHERE subject = value)"
        return {subject for (subject,) in self._rows(query, json.dumps(list(subjects)))}

    def receipt(self, name: str) -> Receipt | None:
        rows = self._rows("SELECT body FROM receipt WHERE entry = ?", name)
        entry = self.entry(name) if rows else None
        return adapter(Receipt).validate_json(rows[-1][0]) if entry and entry.evidence == "reproduced" else None

    @overload
    def document(self, name: Literal["api-libraries"]) -> LibrariesFile: ...
    @overload
    def document(self, name: Literal["builds"]) -> BuildsFile: ...
    @overload
    def document(self, name: Literal["gpus"]) -> GpusFile: ...
    @overload
    def document(self, name: Literal["imports"]) -> ImportsFile: ...
    @overload
    def document(self, name: Literal["jetpack"]) -> JetpackFile: ...
    @overload
    def document(self, name: Literal["lab"]) -> LabFile: ...
    @overload
    def document(self, name: Literal["matrices"]) -> dict[str, MatrixTable]: ...
    @overload
    def document(self, name: Literal["plan"]) -> PlanFile: ...
    @overload
    def document(self, name: Literal["text"]) -> TextFile: ...
    @overload
    def document(self, name: Literal["weights"]) -> WeightsFile: ...
    @overload
    def document(self, name: str) -> Any: ...
    def document(self, name: str) -> Any:
        """The contents of `data/<name>.toml`, empty if there is none. A shared one is merged from every layer."""
        if name in self._documents:
            return self._documents[name]
        merged: dict[str, Any] = self._documents.setdefault(name, {})
        bodies = self._rows("SELECT body FROM document WHERE name = ?", name)
        for (body,) in bodies if is_shared(name) else bodies[:1]:
            for key, value in json.loads(body).items():
                merged[key] = {**merged[key], **value} if isinstance(merged.get(key), dict) else value
        return merged

    def documents(self, folder: str) -> dict[str, dict[str, Any]]:
        """Every document under `data/<folder>/`, by its path below that folder."""
        names = sorted({name for (name,) in self._rows("SELECT name FROM document WHERE name GLOB ?", f"{folder}/*")})
        return {name.removeprefix(f"{folder}/"): self.document(name) for name in names}

    def shared_documents(self) -> dict[str, dict[str, Any]]:
        names = sorted({name for (name,) in self._rows("SELECT name FROM document")})
        return {name: self.document(name) for name in names if is_shared(name)}

    @cached_property
    def aliases(self) -> Aliases:
        tables = self.document("aliases")
        families = {
            name: Family(members=tuple(family["members"]), exclusive=family.get("exclusive", False))
            for name, family in tables.get("families", {}).items()
        }
        return Aliases(**{**tables, "families": families})

    @cached_property
    def landmarks(self) -> dict[str, list[str]]:
        """The names of each project's landmarks, oldest first."""
        projects = self.documents("checkouts").values()
        return {project["subject"]: [mark["name"] for mark in project.get("landmarks", ())] for project in projects}

    def rows_about(self, table: str, fact: Fact) -> list[dict[str, Any]]:
        """The rows of a scraped table whose first clause holds for this fact."""
        rows = self.document(f"scraped/{table}")["rows"]
        return [row for row in rows if fact.satisfies(parse_clause(row["when"][0]))]

    @cached_property
    def subjects(self) -> dict[str, str]:
        """Each subject that is no package or checkout, with the words that people use for it."""
        return {name: label for table in self.documents("subjects").values() for name, label in table.items()}


def _decoded(rows: list[tuple[str, str, str]]) -> list[Entry]:
    """By id. Of two rows with one id, the later counts."""
    found = {name: (shape, body) for name, shape, body in rows}
    return [
        adapter(Record).validate_json(body) if shape == "record" else adapter(Pairing).validate_json(body)
        for _, (shape, body) in sorted(found.items())
    ]


def _date(layer: sqlite3.Connection) -> datetime.date:
    (body,) = layer.execute("SELECT body FROM document WHERE name = 'about'").fetchone()
    return datetime.date.fromisoformat(json.loads(body)["date"])


def open_index(data: Iterable[str | os.PathLike[str]] = (), *, updates: bool = True) -> Index:
    """The bundled records, under those that `compatcheck update` fetched, under those of each folder in `data`.

    COMPATCHECK_RECORDS=bundled leaves out the update. `off` hides the bundled records too, for maintainers who
    measure what works without them.
    """
    choice = os.environ.get("COMPATCHECK_RECORDS") or "newest"
    if choice not in ("newest", "bundled", "off"):
        raise DataError(f"COMPATCHECK_RECORDS is {choice!r}; it can be newest, bundled or off")
    shipped = bundled() / "index.sqlite"
    try:
        layers = [connect(shipped) if shipped.is_file() else open_folder(bundled() / "data")]
        date = _date(layers[0])
    except sqlite3.Error as error:
        raise DataError(f"{shipped}: damaged ({error}); reinstall compatcheck") from None
    if choice == "off":
        layers[0].execute("CREATE TEMP TABLE entry AS SELECT * FROM main.entry WHERE 0")
    elif updates and choice == "newest" and (update := intact(updated_index())) and _date(update) >= date:
        layers, date = [*layers, update], _date(update)
    return Index([*layers, *(open_folder(Path(folder)) for folder in data)], date)
