"""Follows the user's own code: what its scripts and its package surely import, and what any of it may run."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from compatcheck._checks.code.faults import Fault, Site
from compatcheck._checks.code.linker import Linker
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._checks.code.reading import Failure
from compatcheck._inputs.source.finder import Place
from compatcheck._inputs.source.tree import Tree
from compatcheck._knowledge.modules import providers

_INSTALLS = re.compile(
    r"""(?m)^(?:\s*(?:pass )?# \s*[%!].*\b(?:pip3?|conda|mamba) +install|[^#\n]*["']pip3?["'], *["']install|"""
    r"""[^#\n]*system\(f?["'][^\n]*pip3? +install)"""
)


class OwnCodeLinker:
    """`imported` holds what the named scripts and the project's package surely import, and where."""

    def __init__(self, tree: Tree, modules: Modules, linker: Linker) -> None:
        self.imported: dict[str, Site] = {}
        self._tree, self._modules, self._linker = tree, modules, linker
        self._table = modules.index.document("imports")
        parts = (part for file in tree.files for part in file[len(tree.root) :].split(os.sep))
        self._names_in_tree = {part.removesuffix(".py") for part in parts}

    def failures(self) -> Iterator[Failure]:
        starts = [(self._standing_alone(script), True) for script in self._tree.scripts]
        packages = map(self._modules.find, self._tree.own_packages(self._table["not_packages"]))
        starts += [(package, False) for package in packages if package and package.origin == "own"]
        for module, as_script in starts:
            trigger = f"running {os.path.basename(module.source or '')}" if as_script else f"importing {module.name}"
            for fault in self._linker.follow(module, as_script=as_script):
                if not self._is_namesake(fault):
                    yield Failure(fault, self._is_fatal(fault), trigger)
        self._note_imports(module.name for module, _ in starts)
        others = [self._module_of(file) for file in self._tree.files if file not in self._tree.scripts]
        self._modules.read_ahead(others)
        faults = [fault for module in others for fault in self._linker.follow(module)]
        for fault in filter(self._is_worth_telling, [*faults, *self._linker.possible]):
            yield Failure(fault, False, "running that code")

    def _module_of(self, file: str) -> Module:
        module = self._modules.find(self._tree.module_name(file) or "")
        return module if module and module.source == file else self._standing_alone(file)

    def _standing_alone(self, file: str) -> Module:
        """A file as a module that no other can import. Inside a package it keeps its name, for relative imports."""
        name = self._tree.module_name(file) if self._is_in_package(file) and not file.endswith("__init__.py") else None
        return Module(name or os.path.relpath(file, self._tree.root).replace(".", "/"), Place("source", file), "own")

    def _is_in_package(self, file: str) -> bool:
        return "__init__.py" in self._modules.disk.listing(os.path.dirname(file))

    def _note_imports(self, starts: Iterable[str]) -> None:
        waiting = list(starts)
        for name in waiting:
            for imported, site in self._linker.imports.get(name, {}).items():
                if imported not in self.imported:
                    self.imported[imported] = site
                    waiting.append(imported)

    def _is_namesake(self, fault: Fault) -> bool:
        """Whether another module of that name may be meant: one beside the file, or the library that a folder hides."""
        site = fault.chain[0]
        top = fault.lack.dotted.partition(".")[0]
        if site.distribution:
            return False
        beside = self._modules.disk.listing(os.path.dirname(site.file))
        found = self._modules.find(top)
        place = found.place.file if found and found.place else ""
        if (f"{top}.py" in beside or beside.get(top)) and not place.startswith(os.path.dirname(site.file) + os.sep):
            return not self._is_in_package(site.file) or site.file in self._tree.scripts or not found
        is_own = found is not None and found.origin == "own"
        return is_own and site.module.partition(".")[0] != top and bool(providers(self._modules.index, top))

    def _is_fatal(self, fault: Fault) -> bool:
        """Whether a fault on the import path stands, whatever the code may install, build or put on `sys.path`."""
        lack = fault.lack
        own_texts = [
            self._linker.excuses.text(m.source) for m in self._linker.excuses.reached if m.origin == "own" and m.source
        ]
        if any(_INSTALLS.search(text) for text in own_texts if "install" in text):
            return False
        if lack.library:
            return True
        if self._would_be_built(fault):
            return False
        path_lines = " ".join(line for text in own_texts for line in text.split("\n") if "sys.path" in line).lower()
        return not path_lines or (lack.basis == "providers" and lack.name.lower() not in path_lines)

    def _would_be_built(self, fault: Fault) -> bool:
        owner = self._modules.find(fault.lack.owner)
        if fault.lack.basis == "providers" or (owner and owner.origin != "own"):
            return False
        folders = owner.place.folders if owner and owner.place else ()
        return (bool(folders) or not owner) and self._tree.is_generated(folders, fault.lack.name)

    def _is_worth_telling(self, fault: Fault) -> bool:
        """Whether a fault off the import path says something about the environment.

        A project's own slips do not, nor a module that it may hold elsewhere, nor a tool that only its tests import.
        """
        lack = fault.lack
        if self._is_namesake(fault):
            return False
        if lack.library:
            return True
        if lack.basis != "providers" or lack.name in self._names_in_tree:
            return False
        outermost = os.path.relpath(fault.chain[-1].file, self._tree.root).removesuffix(".py").split(os.sep)
        for_developers = {*self._table["not_packages"]}.intersection(outermost) or outermost[-1].startswith("test_")
        return not for_developers
