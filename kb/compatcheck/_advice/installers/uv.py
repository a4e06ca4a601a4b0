"""Commands for a uv project. Its `[tool.uv.sources]` stay as they are, so no command names an index."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from compatcheck._advice.declarations import Declaration
from compatcheck._advice.installers.projects import Command, Edit, ProjectTool, batched, repeated
from compatcheck._advice.installers.shell import naming_folder
from compatcheck._model.facts import Installation
from compatcheck._model.project import Table

_TABLE_OPTIONS = {"extra": "--optional", "group": "--group"}


class Uv(ProjectTool):
    def manages(self, installation: Installation) -> bool:
        folder = os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv"
        return not self._script and self._is_in_folder(installation, folder)

    def add(self, edits: Sequence[Edit]) -> list[Command]:
        """A package that only others require is bounded in the lock, and does not become the project's own."""
        indirect = [edit.requirement for edit in edits if self._is_indirect(edit)]
        direct = [(self._place(edit.table), edit.requirement) for edit in edits if not self._is_indirect(edit)]
        if not indirect and len(commands := batched(["uv", "add", "--no-sync"], direct)) <= 1:
            return commands
        lock = ["uv", "lock", *self._naming(), *repeated("--upgrade-package", indirect)]
        return [*batched(["uv", "add", "--frozen"], direct), lock]

    def remove(self, declared: Declaration) -> Command:
        return ["uv", "remove", "--no-sync", *self._place(declared.table), declared.name]

    def sync(self) -> Command:
        selection = [*repeated("--extra", self.project.extras), *repeated("--group", self.project.groups)]
        return ["uv", "sync", "--inexact", *self._naming(), *selection]

    def notes(self, edits: Sequence[Edit]) -> list[str]:
        bounds = ", ".join(f'"{edit.requirement}"' for edit in edits if self._is_indirect(edit))
        if not bounds:
            return []
        return [f"To make this outlast `uv lock --upgrade`, add {bounds} to `constraint-dependencies` in `[tool.uv]`."]

    def _is_indirect(self, edit: Edit) -> bool:
        return edit.declared is None and self.facts.about(edit.wanted.name).present and self.facts.complete

    def _place(self, table: Table) -> list[str]:
        """The options that name a requirement's file and table."""
        option = _TABLE_OPTIONS.get(table.kind)
        return [*self._naming(), *([option, table.name] if option else [])]

    def _naming(self) -> list[str]:
        """The options that name the script, or else the project."""
        if self._script:
            return ["--script", str(self._script)]
        return naming_folder("--project", self.project.folder)

    @property
    def _script(self) -> Path | None:
        file = self.project.file
        return file.with_suffix("") if file.name.endswith(".py.lock") else None
