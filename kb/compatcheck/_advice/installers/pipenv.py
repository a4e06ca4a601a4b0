"""Commands for Pipenv, which rewrites a requirement whole, so each names its index again."""

from __future__ import annotations

import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from compatcheck._advice.declarations import Declaration
from compatcheck._advice.installers.projects import (
    Command,
    Edit,
    ProjectTool,
    batched,
    refuse_edits_that_depend_on_each_other,
)
from compatcheck._advice.installers.shell import command_line, is_same_folder
from compatcheck._advice.order import NoCommand
from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._model.facts import Installation
from compatcheck._model.project import Table

# The tables of a Pipfile that its lock calls by another name.
_CATEGORIES = {"default": "packages", "develop": "dev-packages", "dev": "dev-packages"}


class Pipenv(ProjectTool):
    def manages(self, installation: Installation) -> bool:
        owner = read_metadata_file(str(Path(installation.prefix, ".project"))).strip()
        is_own = is_same_folder(owner, self.project.folder) if owner else self._is_in_folder(installation, ".venv")
        return self._is_in_force(installation, is_own=is_own)

    def add(self, edits: Sequence[Edit]) -> list[Command]:
        refuse_edits_that_depend_on_each_other(edits)
        return batched(["pipenv", "upgrade"], [(_options(edit), edit.requirement) for edit in edits])

    def remove(self, declared: Declaration) -> Command:
        return ["pipenv", "uninstall", *_category(declared.table), declared.name]

    def sync(self) -> Command:
        if not self.project.groups:
            return ["pipenv", "sync"]
        categories = dict.fromkeys(["packages", *(_CATEGORIES.get(name, name) for name in self.project.groups)])
        return ["pipenv", "sync", "--categories", " ".join(categories)]

    def line(self, command: Command) -> str:
        """Pipenv has no option that names a project, only a variable."""
        if is_same_folder(self.project.folder, "."):
            return command_line(command)
        if os.name == "nt":
            raise NoCommand(f"Pipenv acts on the current folder: run compatcheck again in {self.project.folder}")
        return f"PIPENV_PIPFILE={shlex.quote(str(self.project.folder.resolve() / 'Pipfile'))} {command_line(command)}"


def _options(edit: Edit) -> list[str]:
    index = ["--index", edit.index.name] if edit.index and edit.index.name else []
    return [*_category(edit.table), *index]


def _category(table: Table) -> list[str]:
    return ["--categories", _CATEGORIES.get(table.name, table.name)] if table.kind == "group" else []
