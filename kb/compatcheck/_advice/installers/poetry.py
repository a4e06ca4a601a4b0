"""Commands for Poetry, which rewrites a requirement whole, so each names its source and marker again."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from compatcheck._advice.declarations import Declaration
from compatcheck._advice.installers.projects import (
    Command,
    Edit,
    ProjectTool,
    batched,
    refuse_edits_that_depend_on_each_other,
    refuse_to_merge_requirements,
    repeated,
)
from compatcheck._advice.installers.shell import naming_folder
from compatcheck._model.facts import Installation

_TABLE_OPTIONS = {"extra": "--optional", "group": "--group"}


class Poetry(ProjectTool):
    def manages(self, installation: Installation) -> bool:
        is_own = self._is_in_folder(installation, ".venv") or f"-{self._digest()}-py" in Path(installation.prefix).name
        return self._is_in_force(installation, is_own=is_own)

    def add(self, edits: Sequence[Edit]) -> list[Command]:
        refuse_edits_that_depend_on_each_other(edits)
        refuse_to_merge_requirements(edits, self.declarations)
        return batched(self._program("add", "--lock"), [(_options(edit), edit.requirement) for edit in edits])

    def remove(self, declared: Declaration) -> Command:
        group = ["--group", declared.table.name] if declared.table.kind == "group" else []
        return [*self._program("remove", "--lock"), *group, declared.name]

    def sync(self) -> Command:
        selection = [*repeated("--extras", self.project.extras), *repeated("--with", self.project.groups)]
        return [*self._program("install", "--no-root"), *selection]

    def _program(self, *words: str) -> Command:
        return ["poetry", *words, *naming_folder("--directory", self.project.folder)]

    def _digest(self) -> str:
        """What Poetry puts in the name of an environment that it keeps outside the project."""
        import base64
        import hashlib

        folder = os.path.normcase(os.path.realpath(self.project.folder))
        return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(folder)).digest()).decode()[:8]


def _options(edit: Edit) -> list[str]:
    options = []
    if option := _TABLE_OPTIONS.get(edit.table.kind):
        options += [option, edit.table.name]
    if edit.index and edit.index.name:
        options += ["--source", edit.index.name]
    return options
