"""Follows the imports of the installed packages that someone asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compatcheck._checks.code.faults import Fault
from compatcheck._checks.code.linker import Linker
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._checks.code.reading import Failure
from compatcheck._checks.code.wanted import Wanted
from compatcheck._checks.entry_points import entry_points, is_skipped, main_module
from compatcheck._inputs.source.summary import summarise
from compatcheck._knowledge.modules import providers
from compatcheck._model.clause import name_in, normalize
from compatcheck._model.facts import Installation

_FEW_FILES = 10
"""A package whose import runs fewer of its own files has shown little of itself."""
_MOST_SUBMODULES = 40


class InstalledCode:
    """`starts` lists the distributions that were followed."""

    def __init__(self, installation: Installation, modules: Modules, linker: Linker) -> None:
        self.starts: list[str] = []
        self._installation, self._modules, self._linker = installation, modules, linker
        self._table = modules.index.document("imports")
        self._wanted = Wanted(installation)

    def failures(self) -> Iterator[Failure]:
        assert self._modules.owners
        for name in self._wanted.names():
            roots = self._modules.owners.roots[name]
            if roots and not is_skipped(name, self._modules.index):
                found = self._modules.find(main_module(name, roots, self._modules.index) or "")
                yield from self._of(name, found if found and found.place else None)

    def _of(self, name: str, main: Module | None) -> Iterator[Failure]:
        listed = entry_points(name, self._modules.evaluator, self._modules.index)
        if main or listed:
            self.starts.append(name)
        if main and (faults := self._run(f"import {main.name}")):
            yield from (Failure(fault, self._is_fatal(name, fault), f"importing {main.name}") for fault in faults)
            return
        shows_little = main is None or self._shows_little(main)
        statements = listed or (self._submodule_imports(main) if main and shows_little else ())
        # What the package itself has tried to import, it is prepared to do without.
        tried = set() if listed else {f"import {module.name}" for module in self._linker.excuses.reached}
        results = {statement: self._run(statement) for statement in statements if statement not in tried}
        # An entry point that needs an optional package is not meant to work without it.
        results = {text: faults for text, faults in results.items() if not any(map(self._is_optional, faults))}
        if not listed:  # parts of a package are made only by some builds
            results = {text: [each for each in faults if each.lack.library != name] for text, faults in results.items()}
        failing = [text for text, faults in results.items() if any(each.lack.certainty == "sure" for each in faults)]
        is_unusable = shows_little and (len(failing) == len(results) if listed else 2 * len(failing) > len(statements))
        for statement, faults in results.items():
            for fault in faults:
                yield Failure(fault, is_unusable and self._is_fatal(name, fault), f"running `{statement}`")

    def _run(self, statement: str) -> list[Fault]:
        faults = self._linker.follow_steps(summarise(statement).steps)
        return [fault._replace(chain=fault.chain[:-1]) for fault in faults if len(fault.chain) > 1]

    def _shows_little(self, main: Module) -> bool:
        """Whether importing a package leaves most of it unloaded."""
        summary = self._modules.summary(main)
        own = [module for module in self._linker.excuses.reached if module.distribution == main.distribution]
        is_lazy = summary.openness == "lazy" and bool(summary.declared)
        return is_lazy or (len(own) < _FEW_FILES and all(module.source for module in own))

    def _submodule_imports(self, package: Module) -> Sequence[str]:
        """An import of each public module directly inside a package, unless it is empty."""
        folders = package.place.folders if package.place else ()
        names = {entry.removesuffix(".py") for folder in folders for entry in self._modules.disk.listing(folder)}
        public = sorted(
            name for name in names - {*self._table["not_packages"]} if name.isidentifier() and name[0] != "_"
        )
        found = (self._modules.find(f"{package.name}.{name}") for name in public)
        modules = [module for module in found if module][:_MOST_SUBMODULES]
        return [f"import {module.name}" for module in modules if self._modules.summary(module).steps]

    def _is_optional(self, fault: Fault) -> bool:
        """Whether a fault is only that a package is absent which its importer does not require."""
        lack = fault.lack
        if lack.library:
            return False
        known = {*providers(self._modules.index, lack.dotted), normalize(lack.dotted)}
        required = self._wanted.requires[fault.chain[0].distribution or ""]
        return known.isdisjoint({*required, *self._table["taken_for_granted"]})

    def _is_fatal(self, name: str, fault: Fault) -> bool:
        """Whether a package that fails to import is one that the user means to import.

        It may be a leftover, a plug-in that another package's extra brought along, or made for another system.
        """
        distributions = self._installation.distributions
        if self._wanted.marks_tell and not distributions[name].requested:
            return False
        if fault.lack.library:
            return True
        if fault.lack.dotted in self._table["system_modules"]:
            return False
        is_wished_for = any(
            name in map(name_in, other.requires) for other in distributions.values() if other.name != name
        )
        return not (is_wished_for and self._is_optional(fault) and not self._wanted.marks_tell)
