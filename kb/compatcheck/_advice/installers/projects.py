"""What the tools that manage a project have in common: they edit its requirements, lock them, and sync."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from compatcheck._advice.declarations import Declaration, Declarations
from compatcheck._advice.installers.shell import active_prefix, command_line, is_active
from compatcheck._advice.order import NoCommand, Order, Wanted
from compatcheck._model.facts import Facts, Installation
from compatcheck._model.project import PackageIndex, Project, Table

Command = list[str]


@dataclass(frozen=True)
class Edit:
    """One requirement to write into a table. It replaces the `declared` one, if there is one."""

    wanted: Wanted
    table: Table
    index: PackageIndex | None
    declared: Declaration | None

    @property
    def requirement(self) -> str:
        """In PEP 508, with the extras and the marker that the project gave it."""
        extras = f"[{','.join(self.declared.extras)}]" if self.declared and self.declared.extras else ""
        marker = f"; {self.declared.marker}" if self.declared and self.declared.marker else ""
        return f"{self.wanted.name}{extras}{self.wanted.specifiers}{marker}"


class ProjectTool(ABC):
    """An adapter for one tool. Its edits change only files, so nothing is installed or lost until they all succeed."""

    def __init__(self, project: Project, facts: Facts) -> None:
        self.project, self.facts = project, facts
        self.declarations = Declarations(facts)

    @abstractmethod
    def manages(self, installation: Installation) -> bool:
        """True if the tool, run now, would act on this environment."""

    @abstractmethod
    def add(self, edits: Sequence[Edit]) -> list[Command]:
        """Commands that write these requirements and lock them."""

    @abstractmethod
    def remove(self, declared: Declaration) -> Command:
        """The command that takes this requirement out of the project and its lock."""

    @abstractmethod
    def sync(self) -> Command:
        """The command that installs what is locked for the selection in force, and uninstalls nothing else."""

    def line(self, command: Command) -> str:
        return command_line(command)

    def notes(self, edits: Sequence[Edit]) -> list[str]:
        return []

    def edits(self, order: Order) -> list[Edit]:
        return [edit for wanted in order.install for edit in self._edits_for(wanted, order.culprits)]

    def removals(self, names: Sequence[str]) -> Iterator[Command]:
        for name in names:
            declared = self.declarations.of(name)
            if not declared:
                raise NoCommand(f"{name} is no requirement of the project: remove the package that brings it")
            yield from map(self.remove, declared)

    def _edits_for(self, wanted: Wanted, culprits: Sequence[str]) -> list[Edit]:
        """Each requirement that is in the way, or else the first; a new one where the project has none."""
        overridden = [each for each in self.declarations.overridden_by(wanted) if each.dependency]
        for each in overridden:
            if each.table.kind in ("constraint", "override"):
                raise NoCommand(f"no command edits the {each.table.kind} {each}: change it to {wanted.specifiers}")
        if declared := overridden or self.declarations.of(wanted.name)[:1]:
            return [Edit(wanted, each.table, each.index or wanted.index, each) for each in declared]
        tables = (each.table for name in culprits for each in self.declarations.of(name))
        served = self.project.served_by.get(wanted.name)
        index = served if served and served.role == "explicit" else wanted.index
        return [Edit(wanted, next(tables, Table()), index, None)]

    def _is_in_force(self, installation: Installation, *, is_own: bool) -> bool:
        """For a tool that takes the active environment before its own: true if that is this one, and the project's."""
        if is_active(installation):
            declared = (each for name in self.declarations.names for each in self.declarations.of(name))
            required = [each for each in declared if each.table.kind == "main" and not each.marker]
            return is_own or (bool(required) and all(each.name in installation.distributions for each in required))
        in_conda_base = "VIRTUAL_ENV" not in os.environ and os.environ.get("CONDA_DEFAULT_ENV") == "base"
        return is_own and (active_prefix() is None or in_conda_base)

    def _is_in_folder(self, installation: Installation, *parts: str) -> bool:
        return Path(installation.prefix).resolve() == self.project.folder.joinpath(*parts).resolve()


def batched(program: Sequence[str], arguments: Sequence[tuple[Sequence[str], str]]) -> list[Command]:
    """One command for each set of options, with all the requirements that share it."""
    requirements: dict[tuple[str, ...], list[str]] = {}
    for options, requirement in arguments:
        requirements.setdefault(tuple(options), []).append(requirement)
    return [[*program, *options, *dict.fromkeys(texts)] for options, texts in requirements.items()]


def repeated(option: str, values: Sequence[str]) -> list[str]:
    return [word for value in values for word in (option, value)]


def refuse_edits_that_depend_on_each_other(edits: Sequence[Edit]) -> None:
    """For a tool that locks after each table: it would fail on the first while the second still has the old pin."""
    for edit in edits:
        if any(other.wanted == edit.wanted and other.table != edit.table for other in edits):
            wanted = edit.wanted
            raise NoCommand(f"several tables pin {wanted.name}: change each to {wanted.specifiers}, then lock again")


def refuse_to_merge_requirements(edits: Sequence[Edit], declarations: Declarations) -> None:
    """For a tool that would write one requirement over those that a table has for different platforms."""
    for edit in edits:
        name = edit.wanted.name
        if sum(each.table == edit.table for each in declarations.everywhere(name)) > 1:
            raise NoCommand(f"{name} is declared for several platforms: change yours to {edit.wanted.specifiers}")
