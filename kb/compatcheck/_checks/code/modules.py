"""The modules that an import can reach, and how much can be seen of each."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from compatcheck._checks.code.added_folders import added_folders
from compatcheck._inputs.environment.owners import Owners
from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.finder import Finder, Place
from compatcheck._inputs.source.stamps import stamp_of
from compatcheck._inputs.source.steps import Import, ImportFrom, Step, Summary, Try
from compatcheck._inputs.source.summaries import Summaries
from compatcheck._knowledge.history import library_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator

_UNSEEN = Summary()
_ALWAYS_THERE = ("__main__", "__mp_main__")


@dataclass(eq=False)
class Module:
    """`place` is None where there are no files to go by: the module is built in, or only its version is known.

    `scope` holds what its names are known to stand for, once it has been followed.
    """

    name: str
    place: Place | None
    origin: Literal["own", "installed", "standard"]
    distribution: str | None = None
    scope: dict[str, object] = field(default_factory=dict)

    @property
    def source(self) -> str | None:
        """The file to follow. The standard library is taken to be sound."""
        readable = self.place and self.place.kind == "source" and self.origin != "standard"
        return self.place.file if self.place and readable else None

    @property
    def top(self) -> str:
        return self.name.partition(".")[0]

    def absolute(self, level: int, name: str) -> str | None:
        """The module that an import in this one means; None for a relative one that leaves its package."""
        if not level:
            return name
        parts = self.name.split(".")
        kept = len(parts) - level + bool(self.place and self.place.folders)
        return ".".join([*parts[:kept], name]).rstrip(".") if kept > 0 else None


class Modules:
    """`own_folders` come first on the search path, as a script's folder does."""

    def __init__(
        self, evaluator: Evaluator, index: Index, own_folders: Sequence[str], disk: Disk, summaries: Summaries
    ) -> None:
        self.evaluator, self.index, self.disk, self.summaries = evaluator, index, disk, summaries
        self.installation = installation = evaluator.facts.installation
        self.owners = Owners(installation) if installation else None
        self.own_folders = tuple(own_folders)
        self._standard = installation.standard_library if installation else ()
        installed = installation.site_folders if installation else ()
        self._own_finder = Finder(own_folders, {}, disk)
        self._finder = Finder(installed, self.owners.redirected if self.owners else {}, disk)
        self._added_folders: list[str] = []
        self._found: dict[str, Module | None] = {}
        self._aliases = index.document("imports")["module_aliases"]
        self._alias_names = tuple(self._aliases)
        self._seen_ahead: set[str] = set()

    def find(self, name: str) -> Module | None:
        """None for a module that is nowhere to be seen, which does not yet make it missing."""
        if name and name not in self._found:
            package = name.rpartition(".")[0]
            parent = self.find(package) if package else None
            self._found[name] = self._inside(parent, name) if parent else None if package else self._top_level(name)
        found = self._found.get(name)
        return self._aliased(name) if not found and name.startswith(self._alias_names) else found

    def note_changed_path(self, module: Module) -> None:
        """Look from now on also where a file of the user's may have told Python to."""
        assert module.source
        folders = dict.fromkeys(added_folders(module.source, self.disk.text(module.source), self.own_folders))
        if new := [each for each in folders if each not in self._added_folders and self.disk.listing(each)]:
            self._added_folders += new
            self._found = {name: found for name, found in self._found.items() if found}

    def _aliased(self, name: str) -> Module | None:
        """The module that a well-known other name stands for, as `requests.packages.urllib3` does."""
        for alias, target in self._aliases.items():
            if f"{name}.".startswith(f"{alias}.") and self.find(alias.rpartition(".")[0]):
                return self.find(target + name.removeprefix(alias))
        return None

    def _top_level(self, name: str) -> Module | None:
        if name in _ALWAYS_THERE or (self.installation and name in (self.installation.builtin_modules or ())):
            return Module(name, None, "standard", "python")
        own, place = self._own_finder.find(name, None), self._finder.find(name, None)
        if own and own.kind != "namespace":
            return Module(name, own, "own")
        if place and place.file.startswith(self._standard) and not _is_site_folder(place.file):
            return Module(name, place, "standard", "python")
        if place and place.kind != "namespace":
            return self._installed(name, place)
        if name in sys.stdlib_module_names and not self.sees_standard_library:
            return Module(name, None, "standard", "python")
        if own and self._holds_source(own):
            return Module(name, own, "own")
        if place:
            return self._installed(name, place)
        added = self._own_finder.find_in(self._added_folders, name)
        return self._described(name) or (Module(name, added, "own") if added and added.kind == "source" else None)

    def _holds_source(self, place: Place) -> bool:
        """A folder of data or logs often bears a library's name, as `wandb` and `datasets` do."""
        return any(
            name.endswith(".py") or (name.isidentifier() and self._has_python(folder, name))
            for folder in place.folders
            for name in self.disk.listing(folder)
        )

    def _has_python(self, folder: str, name: str) -> bool:
        return any(entry.endswith(".py") for entry in self.disk.listing(os.path.join(folder, name)))

    def _inside(self, parent: Module, name: str) -> Module | None:
        if (
            parent.place is None
            or parent.place.kind == "opaque"
            or (parent.place.kind == "compiled" and not parent.place.folders)
        ):
            return None
        if parent.origin == "own" and (place := self._own_finder.find(name, parent.place)):
            return Module(name, place, "own")
        if parent.origin == "own" and parent.place.kind != "namespace":
            return None
        place = self._finder.find(name, parent.place)
        if parent.origin == "standard":
            return Module(name, place, "standard", "python") if place else None
        if place:
            return self._installed(name, place)
        return self._described(name) if parent.place.kind == "namespace" else None

    def _installed(self, name: str, place: Place) -> Module | None:
        """Where another version is assumed than the one installed, the files say nothing about it."""
        assert self.owners and self.installation
        distribution = self.owners.of_module(name)
        installed = self.installation.distributions.get(distribution or "")
        fact = self.evaluator.facts.about(distribution or "")
        if installed and fact.is_absent:
            return None
        if installed and fact.text != installed.version:
            return Module(name, None, "installed", distribution)
        return Module(name, place, "installed", distribution)

    def _described(self, name: str) -> Module | None:
        """A module of a package that is present, but whose files are not here."""
        for distribution in (*providers(self.index, name), normalize(name)):
            if self.evaluator.facts.about(distribution).present and not self.has_files(distribution):
                return Module(name, None, "installed", distribution)
        return None

    def has_files(self, distribution: str) -> bool:
        """Whether what a distribution provides can be told from the disk."""
        installed = self.installation.distributions.get(distribution) if self.installation else None
        if not installed or not self.owners or installed.version != self.evaluator.facts.about(distribution).text:
            return False
        record_size = stamp_of(os.path.join(installed.path, "RECORD"))[0]
        return bool(self.owners.roots[distribution]) or (not installed.source and record_size > 0)

    @property
    def sees_standard_library(self) -> bool:
        """Whether a module of the standard library that is not found is surely not there."""
        installation = self.installation
        if not installation or installation.builtin_modules is None or not self._standard:
            return False
        return not self.is_other_python

    @property
    def is_other_python(self) -> bool:
        """Whether a Python is assumed other than the one installed."""
        installed = self.installation.markers["python_version"] if self.installation else ""
        return bool(installed) and not f"{self.evaluator.facts.python}.".removeprefix("==").startswith(f"{installed}.")

    def library_of(self, module: Module) -> str | None:
        """The library whose history covers a module. A fork or a namesake has none."""
        if module.origin != "installed":
            return "python" if module.origin == "standard" else None
        library = library_of(self.index, module.name)
        provider = self.evaluator.aliases.subject(module.distribution) if module.distribution else library
        return library if library == provider else None

    def summary(self, module: Module) -> Summary:
        return self.summaries.of(module.source, whole=module.origin == "own") if module.source else _UNSEEN

    def read_ahead(self, modules: Sequence[Module]) -> None:
        """Summarise all that these modules plainly import, a layer at a time, so that the cores can share the work."""
        while layer := {m.source: m for m in modules if m.source and m.source not in self._seen_ahead}:
            self._seen_ahead.update(layer)
            self.summaries.load({file: module.origin == "own" for file, module in layer.items()})
            names = {name for module in layer.values() for name in _imported(module, self.summary(module).steps)}
            modules = [found for name in sorted(names) if (found := self.find(name))]


def _is_site_folder(file: str) -> bool:
    """Outside a virtual environment, the packages lie inside the standard library's folder."""
    return f"-packages{os.sep}" in file


def _imported(module: Module, steps: Sequence[Step]) -> Iterator[str]:
    for step in steps:
        if isinstance(step, Import):
            yield from with_parents(step.module)
        elif isinstance(step, ImportFrom) and (source := module.absolute(step.level, step.module)):
            yield from with_parents(source)
            if not step.module:
                yield from (f"{source}.{name}" for name, _ in step.names)
        elif isinstance(step, Try):
            yield from _imported(module, step.body[:1])


def with_parents(name: str) -> list[str]:
    """`a`, `a.b` and `a.b.c`, for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
