"""Commands for pixi, which manages conda packages and those from a Python index side by side."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from compatcheck._advice.declarations import Declaration
from compatcheck._advice.installers.conda import match_spec
from compatcheck._advice.installers.projects import (
    Command,
    Edit,
    ProjectTool,
    batched,
    refuse_edits_that_depend_on_each_other,
    refuse_to_merge_requirements,
)
from compatcheck._advice.installers.shell import naming_folder
from compatcheck._model.facts import Installation
from compatcheck._model.project import Table


class Pixi(ProjectTool):
    def manages(self, installation: Installation) -> bool:
        return self._is_in_folder(installation, ".pixi", "envs", Path(installation.prefix).name)

    def add(self, edits: Sequence[Edit]) -> list[Command]:
        refuse_edits_that_depend_on_each_other(edits)
        refuse_to_merge_requirements(edits, self.declarations)
        arguments = [(self._options(edit.wanted.name, edit.table), self._spec(edit)) for edit in edits]
        return batched(self._program("add", "--no-install"), arguments)

    def remove(self, declared: Declaration) -> Command:
        name = self.facts.about(declared.name).conda or declared.name
        return [*self._program("remove", "--no-install"), *self._options(declared.name, declared.table), name]

    def sync(self) -> Command:
        installation = self.facts.installation
        environment = Path(installation.prefix).name if installation else "default"
        return self._program("install", *([] if environment == "default" else ["--environment", environment]))

    def _program(self, *words: str) -> Command:
        return ["pixi", *words, *naming_folder("--manifest-path", self.project.folder)]

    def _options(self, name: str, table: Table) -> list[str]:
        options = [] if self.facts.about(name).conda else ["--pypi"]
        return [*options, "--feature", table.name] if table.name else options

    def _spec(self, edit: Edit) -> str:
        if not self.facts.about(edit.wanted.name).conda:
            return edit.requirement
        channel = edit.declared.index if edit.declared else None
        return match_spec(edit.wanted, self.facts, channel.url if channel else "")
