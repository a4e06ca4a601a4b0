"""Reads the history of names from the layers of an index."""

from __future__ import annotations

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

from compatcheck._knowledge.index.sealed import rows_of

if TYPE_CHECKING:
    from compatcheck._knowledge.history_file import HistoryFile

_LINES = "FROM name, json_each(name.changes) AS line JOIN change ON change.id = line.value WHERE library = ?"


@dataclass(frozen=True)
class HeldLibrary:
    modules: list[str]
    releases: str
    digest: str
    layer: sqlite3.Connection


class HistoryTables:
    """Of several layers that hold one library, the last counts, and whole."""

    def __init__(self, layers: list[sqlite3.Connection]) -> None:
        self._files: dict[str, HistoryFile] = {}
        self.libraries = {
            name: HeldLibrary(modules.split(), releases, digest, layer)
            for layer in layers
            for name, modules, releases, digest in rows_of(layer, "SELECT name, modules, releases, digest FROM library")
        }
        self.library_by_module = {module: name for name, held in self.libraries.items() for module in held.modules}

    def changes(self, library: str, kind: str, name: str) -> list[tuple[str, str]]:
        """The owners and the states on each line that has this name."""
        if library not in self.libraries:
            return []
        query = f"SELECT owners, states {_LINES} AND kind = ? AND name = ?"
        return rows_of(self.libraries[library].layer, query, library, kind, name)

    def file(self, library: str) -> HistoryFile:
        """A library's whole history, as it was read."""
        if library not in self._files:
            self._files[library] = self._read_file(library)
        return self._files[library]

    def _read_file(self, library: str) -> HistoryFile:
        from compatcheck._knowledge.history_file import Change, HistoryFile

        held = self.libraries[library]
        names = defaultdict(list)
        for *line, name in rows_of(held.layer, f"SELECT change.id, kind, owners, states, name {_LINES}", library):
            names[tuple(line)].append(name)
        changes = [
            Change(kind, owners, states, " ".join(sorted(words)))
            for (_, kind, owners, states), words in sorted(names.items())
        ]
        return HistoryFile(held.modules, held.releases, changes)
