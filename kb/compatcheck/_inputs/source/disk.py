"""Reads folders and source files, and remembers what was read so that a later run can tell whether it changed."""

from __future__ import annotations

import os
from collections.abc import Iterator

from compatcheck._inputs.source.notebook import MAX_NOTEBOOK_BYTES, NotANotebook, notebook_source
from compatcheck._inputs.source.stamps import Stamp, stamp_of
from compatcheck._system.text import text_of

MAX_SOURCE_BYTES = 4 * 2**20


class Disk:
    def __init__(self) -> None:
        self.stamps: dict[str, Stamp] = {}
        self._listings: dict[str, dict[str, bool]] = {}

    def listing(self, folder: str) -> dict[str, bool]:
        """Each entry, and whether it is a folder. Empty for what is no readable folder."""
        if folder not in self._listings:
            self.stamps[folder] = stamp_of(folder)
            try:
                self._listings[folder] = {entry.name: entry.is_dir() for entry in os.scandir(folder)}
            except (OSError, ValueError):
                self._listings[folder] = {}
        return self._listings[folder]

    def files_below(self, folder: str, *, skip: frozenset[str] = frozenset()) -> Iterator[str]:
        """Every file, the shallowest first. Links to folders are not followed, nor folders named in `skip`."""
        waiting = [folder]
        for parent in waiting:
            for name, is_folder in sorted(self.listing(parent).items()):
                path = os.path.join(parent, name)
                if not is_folder:
                    yield path
                elif name != "__pycache__" and name not in skip and not os.path.islink(path):
                    waiting.append(path)

    def data(self, path: str, limit: int = MAX_SOURCE_BYTES) -> bytes | None:
        """None for a file that is larger than the limit, cannot be read, or is a pipe or a device."""
        self.stamps[path] = stamp_of(path)
        if self.stamps[path][0] > limit or not os.path.isfile(path):
            return None
        try:
            with open(path, "rb") as file:
                return file.read()
        except (OSError, ValueError):
            return None

    def source(self, path: str) -> bytes | None:
        """A file's Python source. That of a damaged notebook is text that does not parse."""
        if not path.lower().endswith(".ipynb"):
            return self.data(path)
        data = self.data(path, MAX_NOTEBOOK_BYTES)
        try:
            return None if data is None else notebook_source(text_of(data)).encode(errors="replace")
        except NotANotebook:
            return b"("

    def text(self, path: str) -> str:
        return text_of(self.source(path) or b"")
