"""pip's requirements files, with those that they include."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compatcheck._inputs.lockfiles.requirement_lines import (
    Asked,
    Lines,
    expanded,
    is_heading,
    logical_lines,
    parse_line,
    split_options,
)
from compatcheck._inputs.lockfiles.source import Source, is_file, printable, quoted, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._inputs.lockfiles.wanted import Wanted
from compatcheck._model.clause import name_in
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table

_MAX_INCLUDE_DEPTH = 50
_ROLES: dict[str, Literal["default", "extra", "links"]] = {
    "--index-url": "default",
    "--extra-index-url": "extra",
    "--find-links": "links",
}


@dataclass(frozen=True)
class _File:
    """A file that is being read. `path` is where it really is, and `parents` are the files that led to it."""

    source: Source
    path: Path
    parents: tuple[Path, ...] = ()
    constraints: bool = False


class RequirementsFiles:
    """Gathers what requirements files say."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._wanted = Wanted(target)
        self._read: set[tuple[Path, bool]] = set()
        self._notes: list[str] = []
        self._dependencies: list[Dependency] = []
        self._unnamed: list[Dependency] = []
        self._indexes: list[PackageIndex] = []
        self._direct: set[str] = set()
        self._hidden: set[str] = set()

    def read(self, source: Source, lines: Lines) -> None:
        self._read_lines(_File(source, source.path), lines)

    def read_whole(self, source: Source, *, constraints: bool) -> None:
        self._read_lines(_File(source, source.path, constraints=constraints), enumerate(source.lines, 1))

    def take(self, source: Source, line: int | None, text: str, *, unknown_version: bool = False) -> None:
        """Take in one argument of a command."""
        if asked := Asked(Fact.exact(name_in(text), ""), hidden=True) if unknown_version else parse_line(text):
            self._take_requirement(_File(source, source.path), line, text, asked)

    def use_index(self, option: str, address: str) -> None:
        self._indexes.append(PackageIndex(without_user(address), role=_ROLES[option]))
        self._wanted.use_index(address, only=option == "--index-url")

    def listing(self, kind: str) -> Listing:
        facts = self._wanted.facts()
        hidden = [fact.subject for fact in facts if fact.subject in self._hidden and fact.present and not fact.version]
        declared = Declared(self._dependencies, self._indexes)
        return Listing(
            kind, facts, notes=self._notes, declared=declared, direct=self._direct, hidden=hidden, unnamed=self._unnamed
        )

    def _read_lines(self, file: _File, lines: Lines) -> None:
        for position, (number, text) in enumerate(logical_lines(lines)):
            requirement, options = split_options(text)
            for option, value in options:
                self._take_option(file, number, option, value)
            if not requirement:
                continue
            if asked := parse_line(requirement):
                self._take_requirement(file, number, requirement, asked)
            elif position == 0 and is_heading(requirement):
                self._notes.append(f"Skipped the heading at {file.source.path}:{number}.")
            elif self._target.forgiving:
                self._target.not_understood(file.source.path, number, "a requirement")
            else:
                example = "write one such as 'numpy==2.0.2'"
                raise file.source.error(f"{quoted(requirement)} is not a requirement; {example}", number)

    def _take_option(self, file: _File, line: int | None, option: str, value: str) -> None:
        if option in ("--requirement", "--constraint"):
            self._include(file, line, value, constraints=file.constraints or option == "--constraint")
        elif option in _ROLES and value:
            self.use_index(option, value)

    def _take_requirement(self, file: _File, line: int | None, text: str, asked: Asked) -> None:
        applies = self._target.applies(asked.marker)
        if asked.fact is None:
            if applies:
                shown = without_user(text)
                self._unnamed.append(Dependency("", shown, file=str(file.source.path), line=line, address=shown))
                self._notes.append(f"Skipped {file.source.path}:{line}, which does not name its package.")
            return
        fact = file.source.place(asked.fact, line)
        table = Table("constraint" if file.constraints else "main")
        text = without_user(text)
        # Conda's leftover in a freeze is hidden: it names a folder of the machine that built the package.
        address = text if asked.direct and not asked.hidden else ""
        self._dependencies.append(Dependency(fact.subject, text, table, None, fact.file, line, address))
        if not applies:
            return
        if file.constraints:
            self._wanted.constrain(fact)
        else:
            self._wanted.require(fact)
        if asked.direct:
            self._direct.add(fact.subject)
        if asked.hidden:
            self._hidden.add(fact.subject)

    def _include(self, file: _File, line: int | None, name: str, *, constraints: bool) -> None:
        source = file.source
        if "://" in expanded(name):
            self._notes.append(f"Did not fetch the file that {source.path}:{line} includes, so its pins are unknown.")
            self._target.not_understood(source.path, line, "what the included address lists")
            return
        name = name.removeprefix("file:").replace("\\", "/")
        path = file.path.parent / expanded(name)
        if not is_file(path):
            raise source.error(f"includes {printable(name) or 'a file'}, which is not there", line)
        parents = (*file.parents, file.path.resolve())
        if path.resolve() in parents:
            raise source.error(f"an include cycle: {printable(name)} is already being read", line)
        if len(parents) > _MAX_INCLUDE_DEPTH:
            raise source.error(f"includes nest deeper than the limit of {_MAX_INCLUDE_DEPTH}", line)
        if (path.resolve(), constraints) not in self._read:
            self._read.add((path.resolve(), constraints))
            included = Source.read(path, may_be_empty=True, shown_as=source.path.parent / name)
            self._read_lines(_File(included, path, parents, constraints), enumerate(included.lines, 1))
