"""What setup.py and setup.cfg declare, and the files that a build backend takes dynamic dependencies from."""

from __future__ import annotations

import configparser
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from compatcheck._inputs.lockfiles.graph import parse_requirement
from compatcheck._inputs.lockfiles.pyproject_tables import Tools
from compatcheck._inputs.lockfiles.requirement_lines import Lines, logical_lines
from compatcheck._inputs.lockfiles.setup_script import SetupCall, setup_call
from compatcheck._inputs.lockfiles.setup_values import UNKNOWN, items_of
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.clause import normalize
from compatcheck._model.project import Table


@dataclass(frozen=True)
class Written:
    """One requirement and its place. `text` is None for one that could not be worked out."""

    text: str | None
    file: Path
    line: int | None


@dataclass
class Packaging:
    """`tables` has no main one if the files say nothing of it."""

    name: str = ""
    python: str = ""
    tables: dict[Table, list[Written]] = field(default_factory=dict)

    def add_extra(self, key: str, requirements: Iterable[Written]) -> None:
        """A key is `name`, `name:marker`, or `:marker` for main requirements."""
        name, _, marker = key.partition(":")
        table = self.tables.setdefault(Table("extra", normalize(name)) if name else Table(), [])
        for each in requirements:
            table.append(_checked(f"{each.text}; {marker}", each.file, each.line) if marker and each.text else each)


def read_packaging(script: Source | None, config: Source | None, target: Target) -> Packaging:
    """As in setuptools, what setup.py passes wins over setup.cfg."""
    packaging = _read_config(config) if config else Packaging()
    if script is None:
        return packaging
    call = setup_call(script, target)
    if call is None:
        packaging.tables.setdefault(Table(), [Written(None, script.path, None)])
        return packaging
    arguments = call.arguments
    if isinstance(name := arguments.get("name"), str):
        packaging.name = name
    if isinstance(python := arguments.get("python_requires"), str):
        packaging.python = python
    if arguments.get("install_requires"):
        line = call.lines.get("install_requires", call.lines[""])
        packaging.tables[Table()] = list(_passed(arguments["install_requires"], call, script, line))
    elif UNKNOWN in arguments:
        packaging.tables.setdefault(Table(), []).append(Written(None, script.path, call.lines[""]))
    elif arguments.get("pbr") and (listed := script.beside("requirements.txt")):
        packaging.tables[Table()] = list(_listed(enumerate(listed.lines, 1), listed.path))
    if isinstance(extras := arguments.get("extras_require"), dict):
        for key, value in extras.items():
            if isinstance(key, str):
                packaging.add_extra(key, _passed(value, call, script, call.lines.get("extras_require", call.lines[""])))
    return packaging


def _passed(value: object, call: SetupCall, script: Source, line: int) -> Iterator[Written]:
    """The requirements in an argument, each at the place where its text was written if that can be told."""
    items = [value] if isinstance(value, str) else items_of(value)
    script.within_limit(items)
    for item in items:
        if not isinstance(item, str):
            yield Written(None, script.path, line)
            continue
        for _, text in logical_lines((None, part) for part in item.splitlines()):
            file, number = call.places.get(text, (script.path, line))
            if file != script.path:
                file = script.path.parent / os.path.relpath(file, script.path.parent)
            yield _checked(text, file, number)


def _checked(text: str, file: Path, line: int | None) -> Written:
    return Written(text if parse_requirement(text) else None, file, line)


def _listed(lines: Lines, file: Path) -> Iterator[Written]:
    return (_checked(text, file, number) for number, text in logical_lines(lines))


def _listed_in(names: Iterable[str], beside: Source, line: int | None) -> Iterator[Written]:
    """The requirements in files that packaging metadata names."""
    for name in names:
        if source := beside.beside(name.strip()):
            yield from _listed(enumerate(source.lines, 1), source.path)
        else:
            yield Written(None, beside.path, line)


def dynamic_tables(tools: Tools, source: Source) -> dict[Table, list[Written]]:
    """What a pyproject.toml has setuptools or Hatch read from other files."""
    setuptools, hatch = tools.setuptools.dynamic, tools.hatch.metadata.hooks.requirements_txt
    files = {Table("extra", normalize(name)): each.names for name, each in setuptools.optional_dependencies.items()}
    if setuptools.dependencies:
        files[Table()] = setuptools.dependencies.names
    if hatch:
        files[Table()] = hatch.files or (hatch.filename,)
        files |= {Table("extra", normalize(name)): names for name, names in hatch.optional_dependencies.items()}
    line = source.toml_line("project.dynamic")
    return {table: list(_listed_in(names, source, line)) for table, names in files.items()}


def _read_config(source: Source) -> Packaging:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(source.text)
    except configparser.Error as error:
        line = getattr(error, "lineno", None) or next(iter(getattr(error, "errors", ())), [None])[0]
        raise source.error("is not a valid setup.cfg", line) from None
    sections = {name.lower(): dict(parser[name]) for name in parser.sections()}
    options = {key.replace("-", "_"): value for key, value in sections.get("options", {}).items()}
    packaging = Packaging(sections.get("metadata", {}).get("name", ""), options.get("python_requires", ""))
    lines = source.lines_of(r"\s++([^#]*[^#\s])") | source.lines_of(r"[\w.-]+\s*[=:]\s*+([^#]*[^#\s])")
    if "install_requires" in options:
        packaging.tables[Table()] = list(_configured(options["install_requires"], source, lines))
    for key, value in sections.get("options.extras_require", {}).items():
        packaging.add_extra(key, _configured(value, source, lines))
    return packaging


def _configured(value: str, source: Source, lines: dict[str, int]) -> Iterator[Written]:
    """A value has a requirement on each line, several on one line between semicolons, or `file:` and names."""
    if files := re.match(r"\s*file:(.*)", value, re.DOTALL):
        yield from _listed_in(files[1].split(","), source, lines.get(value.strip()))
        return
    for _, text in logical_lines((None, line) for line in value.splitlines()):
        written = _checked(text, source.path, lines.get(text))
        if written.text or "\n" in value:
            yield written
        else:
            yield from (_checked(part.strip(), source.path, written.line) for part in text.split(";") if part.strip())
