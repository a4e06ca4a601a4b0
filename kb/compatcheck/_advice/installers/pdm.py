"""Commands for PDM. Its sources say which packages they serve, so no command names one."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from compatcheck._advice.declarations import Declaration
from compatcheck._advice.installers.projects import (
    Command,
    Edit,
    ProjectTool,
    batched,
    refuse_edits_that_depend_on_each_other,
    repeated,
)
from compatcheck._advice.installers.shell import is_same_folder, naming_folder
from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._model.facts import Installation
from compatcheck._model.project import Table


class Pdm(ProjectTool):
    def manages(self, installation: Installation) -> bool:
        if chosen := read_metadata_file(str(self.project.folder / ".pdm-python")).strip():
            return is_same_folder(self.project.folder / Path(chosen).parent, Path(installation.python).parent)
        return self._is_in_force(installation, is_own=self._is_in_folder(installation, ".venv"))

    def add(self, edits: Sequence[Edit]) -> list[Command]:
        refuse_edits_that_depend_on_each_other(edits)
        return batched(self._program("add", "--no-sync"), [(_options(edit.table), edit.requirement) for edit in edits])

    def remove(self, declared: Declaration) -> Command:
        return [*self._program("remove", "--no-sync"), *_options(declared.table), declared.name]

    def sync(self) -> Command:
        return [*self._program("sync", "--no-self"), *repeated("--group", [*self.project.extras, *self.project.groups])]

    def _program(self, *words: str) -> Command:
        return ["pdm", *words, *naming_folder("--project", self.project.folder)]


def _options(table: Table) -> list[str]:
    if table.kind == "group":
        return ["--dev", "--group", table.name]
    return ["--group", table.name] if table.kind == "extra" else []
