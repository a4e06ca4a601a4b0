"""Finds a module's file on a search path, as the import system would."""

from __future__ import annotations

import os
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from compatcheck._inputs.source.disk import Disk

_MODULE_FILE = re.compile(r"(\w+)(?:\.py|\.pyc|(?:\.[\w-]+)?\.(?:so|pyd))")


class Place(NamedTuple):
    """`folders` hold a package's submodules. An `opaque` module exists, as bytecode or in an archive."""

    kind: Literal["source", "compiled", "namespace", "opaque"]
    file: str
    folders: tuple[str, ...] = ()


class Finder:
    """`redirected` gives the place, without a suffix, of each module that an import hook serves."""

    def __init__(self, folders: Sequence[str], redirected: Mapping[str, str], disk: Disk) -> None:
        self.folders, self._redirected, self._disk = tuple(folders), redirected, disk
        self._modules: dict[str, dict[str, str]] = {}

    def find(self, name: str, parent: Place | None) -> Place | None:
        """A package's own folders come first, then its namesakes along the path, which it may add to itself."""
        package, _, last = name.rpartition(".")
        if parent and (found := self.find_in(parent.folders, last)):
            return found
        if found := self.find_in(list(self._namesakes(package)), last):
            return found
        if name in self._redirected:
            folder, base = os.path.split(self._redirected[name])
            return self.find_in([folder], base.removesuffix(".py"))
        if any(served.startswith(f"{name}.") for served in self._redirected):
            return Place("namespace", "")
        return None

    def _namesakes(self, package: str) -> Iterator[str]:
        top = package.partition(".")[0]
        for folder in self.folders:
            if not package:
                yield folder
            elif top in self._disk.listing(folder):
                yield os.path.join(folder, *package.split("."))

    def find_in(self, folders: Sequence[str], name: str) -> Place | None:
        portions = []
        for folder in folders:
            path = os.path.join(folder, name)
            is_folder = self._disk.listing(folder).get(name, False)
            if is_folder and (start := self._files_in(path).get("__init__")):
                return _place(start, (path,))
            if file := self._files_in(folder).get(name):
                return _place(file, ())
            if is_folder:
                portions.append(path)
        return Place("namespace", portions[0], tuple(portions)) if portions else None

    def _files_in(self, folder: str) -> dict[str, str]:
        """The file of each module. An extension outranks source of the same name, and source outranks bytecode."""
        if folder not in self._modules:
            names = sorted(self._disk.listing(folder), key=_rank)
            found = ((_MODULE_FILE.fullmatch(name), os.path.join(folder, name)) for name in names)
            self._modules[folder] = {match[1]: path for match, path in found if match} or _archived(folder)
        return self._modules[folder]


def _rank(name: str) -> int:
    return 0 if name.endswith(".pyc") else 1 if name.endswith(".py") else 2


def _place(file: str, folders: tuple[str, ...]) -> Place:
    if file.endswith(".py"):
        return Place("source", file, folders)
    return Place("compiled" if file.endswith((".so", ".pyd")) else "opaque", file, folders)


def _archived(path: str) -> dict[str, str]:
    """The top-level modules of a zip file or an egg on the search path."""
    if not path.endswith((".zip", ".egg", ".whl", ".pyz")):
        return {}
    try:
        with zipfile.ZipFile(path) as archive:
            return {re.split(r"[./]", name)[0]: path for name in archive.namelist()}
    except (OSError, zipfile.BadZipFile, NotImplementedError, ValueError):
        return {}
