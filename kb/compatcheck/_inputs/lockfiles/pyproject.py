"""pyproject.toml, with the setup.py or setup.cfg that it leaves things to: what is declared, and what selected."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from compatcheck._inputs.lockfiles.graph import Edge, parse_requirement, requirement_edges
from compatcheck._inputs.lockfiles.poetry_syntax import (
    Form,
    PoetryDependency,
    applies,
    constraint,
    edge_for,
    forms,
    marker_of,
)
from compatcheck._inputs.lockfiles.pyproject_tables import Include, Tables, UvSource
from compatcheck._inputs.lockfiles.setup_files import dynamic_tables, read_packaging
from compatcheck._inputs.lockfiles.source import Source, is_file, quoted, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._inputs.lockfiles.wanted import Wanted
from compatcheck._model.clause import name_in, normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table, Tool

_TOOLS: dict[str, Tool] = {"poetry": "poetry", "uv": "uv-project", "pdm": "pdm"}
_DYNAMIC = {"dependencies", "optional-dependencies"}
_EDITABLE = re.compile(r"-e\s")


@dataclass(frozen=True)
class _Item:
    """One entry of one table: a requirement, an included group, or one of Poetry's forms with its `name`.

    The `value` is None if it could not be worked out, and `file` is set if it stands in another.
    """

    table: Table
    value: str | Include | Form | None
    line: int | None
    name: str = ""
    file: Path | None = None


def read(source: Source, target: Target) -> Listing:
    project = Pyproject(source)
    project.add_dynamic(source.beside("setup.py"), source.beside("setup.cfg"), target)
    return listing_of(project, target, "pyproject.toml")


def read_setup(source: Source, target: Target) -> Listing:
    """A setup.py or a setup.cfg, with the other and with the `[project]` table that goes before both."""
    beside = source.beside("pyproject.toml")
    project = Pyproject(beside if beside and "project" in beside.toml else Source(source.path, ""))
    if re.search(r"^\[options\b", source.text, re.MULTILINE) or source.path.suffix == ".cfg":
        project.add_dynamic(source.beside("setup.py"), source, target)
        return listing_of(project, target, "setup.cfg")
    project.add_dynamic(source, source.beside("setup.cfg"), target)
    return listing_of(project, target, "setup.py")


def read_folder(folder: Path, target: Target) -> Listing | None:
    """What `pip install FOLDER` asks for. None for a folder with no packaging metadata."""
    for name, reader in (("pyproject.toml", read), ("setup.py", read_setup)):
        if is_file(folder / name):
            return reader(Source.read(folder / name, may_be_empty=True), target)
    return None


def listing_of(project: Pyproject, target: Target, kind: str) -> Listing:
    wanted = Wanted(target)
    for edge in project.edges(target, project.tool):
        wanted.require(edge.wanted)
    for edge in project.edges_in(Table("constraint"), target):
        wanted.constrain(edge.wanted)
    for edge in project.edges_in(Table("override"), target):
        wanted.override(edge.wanted)
    for name, places in project.uv_sources.items():
        if any(not place.index and _in_force(place, target) for place in places):
            wanted.override(Fact.exact(name, ""))
    declared = project.declared(target)
    served_by = {each.name: each.index for each in declared.dependencies if each.index}
    for name in project.uv_sources:
        if index := project.uv_index(name, target):
            served_by[name] = index
            wanted.use_index(index.url, only=True, package=name)
    tool = "pip" if project.is_dynamic else project.tool  # no tool's `add` edits a setup.py or a file that is named
    direct = [each.name for each in declared.dependencies if each.address]
    return Listing(
        kind, wanted.facts(), tool=tool, declared=declared, served_by=served_by, direct=direct, name=project.name
    )


def project_beside(lock: Source) -> Pyproject | None:
    source = lock.beside("pyproject.toml")
    return Pyproject(source) if source else None


def _in_force(place: UvSource, target: Target) -> bool:
    return (
        (not place.extra or normalize(place.extra) in target.extras)
        and (not place.group or normalize(place.group) in target.groups)
        and target.applies(place.marker, target.extras)
    )


class Pyproject:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tables = source.shaped(Tables, source.toml)
        self._items: dict[Table, list[_Item]] = {}
        self.name = normalize(self.tables.project.name or self.tables.tool.poetry.name)
        self.is_dynamic = False
        self._python = self.tables.project.requires_python
        self._add_tables()

    def add_dynamic(self, script: Source | None, config: Source | None, target: Target) -> None:
        """Take in what the build would read from a setup.py, a setup.cfg and the files that are named here."""
        project = self.tables.project
        is_whole = project.dependencies is not None and not _DYNAMIC & set(project.dynamic)
        if is_whole or self.tables.tool.poetry.dependencies:
            return
        packaging = read_packaging(script, config, target)
        tables = packaging.tables | dynamic_tables(self.tables.tool, self.source)
        if project.dependencies is not None:
            tables.pop(Table(), None)
        elif "dependencies" in project.dynamic and Table() not in tables:
            target.not_understood(
                self.source.path, self.source.toml_line("project.dynamic"), "its dynamic dependencies"
            )
        self.name, self._python = self.name or normalize(packaging.name), self._python or packaging.python
        self.is_dynamic = Table() in tables
        for table, written in tables.items():
            items = [_Item(table, each.text, each.line, name_in(each.text or ""), each.file) for each in written]
            self._items[table] = self._items.get(table) or items

    def _add_tables(self) -> None:
        project, tools = self.tables.project, self.tables.tool
        self._add_list(Table(), "project.dependencies", project.dependencies or ())
        for name, texts in project.optional_dependencies.items():
            self._add_list(Table("extra", normalize(name)), f"project.optional-dependencies.{name}", texts)
        for name, values in self.tables.dependency_groups.items():
            self._add_list(Table("group", normalize(name)), f"dependency-groups.{name}", values)
        for name, texts in tools.pdm.dev_dependencies.items():
            self._add_list(Table("group", normalize(name)), f"tool.pdm.dev-dependencies.{name}", texts)
        if tools.uv.dev_dependencies:
            self._add_list(Table("group", "dev"), "tool.uv.dev-dependencies", tools.uv.dev_dependencies)
        self._add_list(Table("constraint"), "tool.uv.constraint-dependencies", tools.uv.constraint_dependencies)
        overrides = [text for text in tools.uv.override_dependencies if isinstance(text, str)]
        self._add_list(Table("override"), "tool.uv.override-dependencies", overrides)
        # Beside project.dependencies, Poetry's table only adds detail to them.
        if project.dependencies is None:
            self._add_poetry(Table(), "tool.poetry.dependencies", tools.poetry.dependencies)
        if tools.poetry.dev_dependencies:
            self._add_poetry(Table("group", "dev"), "tool.poetry.dev-dependencies", tools.poetry.dev_dependencies)
        for name, group in tools.poetry.group.items():
            table = Table() if name == "main" else Table("group", normalize(name))
            self._add_poetry(table, f"tool.poetry.group.{name}.dependencies", group.dependencies)
        for name in tools.poetry.extras:
            self._items.setdefault(Table("extra", normalize(name)), [])

    def _add_list(self, table: Table, key: str, values: Sequence[str | Include]) -> None:
        self.source.within_limit(values)
        items = self._items.setdefault(table, [])
        for value in values:
            if isinstance(value, Include):
                items.append(_Item(table, value, None))
            elif not _EDITABLE.match(value):
                items.append(_Item(table, value, self.source.toml_line(key, value), name_in(value.strip())))

    def _add_poetry(self, table: Table, key: str, dependencies: Mapping[str, PoetryDependency]) -> None:
        self.source.within_limit(dependencies)
        self._items.setdefault(table, []).extend(
            _Item(table, form, self.source.toml_line(f"{key}.{name}"), normalize(name))
            for name, value in dependencies.items()
            if name != "python"
            for form in forms(value)
        )

    @cached_property
    def tool(self) -> Tool:
        """The tool that has a table here, or else a lock beside the file."""
        by_table = (tool for key, tool in _TOOLS.items() if key in self.tables.tool.model_fields_set)
        by_lock = (tool for key, tool in _TOOLS.items() if self.source.path.with_name(f"{key}.lock").is_file())
        return next(by_table, None) or next(by_lock, None) or "pip"

    def _names(self, kind: str) -> list[str]:
        return [table.name for table in self._items if table.kind == kind]

    def default_groups(self, tool: Tool) -> Sequence[str]:
        """The groups that the tool's plain install takes. All of them take `dev`, so an unknown tool does too."""
        tools, groups = self.tables.tool, self._names("group")
        if tool == "poetry":
            optional = {normalize(name) for name, group in tools.poetry.group.items() if group.optional}
            return [name for name in groups if name not in optional]
        if tool == "pdm" or tools.uv.default_groups == "all":
            return groups
        return tools.uv.default_groups

    def edges(self, target: Target, tool: Tool, locked_groups: Sequence[str] | None = None) -> list[Edge]:
        """The project's own requirements, with those of the selected extras and groups.

        `locked_groups` limits the default groups, for a lock that holds only some.
        """
        own = forms(self.tables.tool.poetry.dependencies.get("python", []))
        if python := self._python or (own[0].version if own else ""):
            target.allow_python(constraint("python", python))
        defaults = [name for name in self.default_groups(tool) if locked_groups is None or name in locked_groups]
        target.offer("extra", self._names("extra"))
        target.offer_groups(self._names("group"), defaults)
        return list(self._selected_edges(target))

    def _selected_edges(self, target: Target) -> Iterator[Edge]:
        """A group can include another, and an extra can require the project with others. Each table is read once."""
        unread = dict(self._items)
        waiting = deque([Table()])
        waiting += [Table("extra", name) for name in sorted(target.extras)]
        waiting += [Table("group", name) for name in sorted(target.groups)]
        while waiting:
            for item in unread.pop(waiting.popleft(), ()):
                if isinstance(item.value, Include):
                    waiting.append(Table("group", normalize(item.value.include_group)))
                elif edge := self._edge(item, target):
                    if item.name == self.name:
                        waiting += [Table("extra", normalize(name)) for name in edge.extras]
                    else:
                        yield edge

    def edges_in(self, table: Table, target: Target) -> list[Edge]:
        return [edge for item in self._items[table] if (edge := self._edge(item, target))]

    def _edge(self, item: _Item, target: Target) -> Edge | None:
        """None for a requirement that does not apply."""
        edge, file = None, item.file or self.source.path
        if item.value is None:
            target.not_understood(file, item.line, "all of the requirements")
        elif isinstance(item.value, str):
            if parse_requirement(item.value) is None:
                raise self.source.error(f"{quoted(item.value)} is not a requirement", item.line)
            edge = next(requirement_edges([item.value], target), None)
        elif isinstance(item.value, Form) and applies(item.value, target, target.extras):
            asked_by_extra = target.extras.intersection(self._poetry_extras.get(item.name, ()))
            if asked_by_extra or not item.value.optional:
                edge = edge_for(item.name, item.value)
        return replace(edge, wanted=edge.wanted.at(str(file), item.line)) if edge else None

    @cached_property
    def _poetry_extras(self) -> dict[str, list[str]]:
        """For each optional package of Poetry's table, the extras that ask for it."""
        found: dict[str, list[str]] = {}
        for extra, names in self.tables.tool.poetry.extras.items():
            for name in names:
                found.setdefault(name_in(name), []).append(normalize(extra))
        return found

    def declared(self, target: Target) -> Declared:
        dependencies = [
            Dependency(
                item.name,
                _text(item),
                table,
                self._index_for(item, target),
                str(item.file or self.source.path),
                item.line,
                self._address(item, target),
            )
            for items in self._items.values()
            for item in items
            if item.name
            for table in self._tables_of(item)
        ]
        return Declared(dependencies, self._indexes)

    def _address(self, item: _Item, target: Target) -> str:
        """The requirement as pip takes it, if it does not come from an index."""
        if isinstance(item.value, Form):
            return _address_of(item.name, item.value)
        for place in self.uv_sources.get(item.name, ()):
            if not place.index and _in_force(place, target):
                return _address_of(item.name, place) or f"{item.name} @ ."  # a member of the workspace
        requirement = parse_requirement(str(item.value)) if "@" in str(item.value) else None
        return _text(item) if requirement and requirement.url else ""

    def _tables_of(self, item: _Item) -> list[Table]:
        if isinstance(item.value, Form) and item.value.optional and item.name in self._poetry_extras:
            return [Table("extra", name) for name in self._poetry_extras[item.name]]
        return [item.table]

    @cached_property
    def _indexes(self) -> list[PackageIndex]:
        tools = self.tables.tool
        found = [PackageIndex(url, role="extra") for url in tools.uv.extra_index_url]
        found += [PackageIndex(url, role="links") for url in tools.uv.find_links]
        found.append(PackageIndex(tools.uv.index_url, role="default"))
        for uv in tools.uv.index:
            index = PackageIndex(uv.url, uv.name, "links" if uv.format == "flat" else "extra")
            if uv.explicit or uv.default:
                index = replace(index, role="explicit" if uv.explicit else "default")
            found.append(index)
        for poetry in tools.poetry.source:
            index = PackageIndex(poetry.url, poetry.name, "explicit" if poetry.priority == "explicit" else "extra")
            if poetry.priority in ("primary", "default") and not poetry.secondary:
                index = replace(index, role="default")
            found.append(index)
        for pdm in tools.pdm.source:
            index = PackageIndex(pdm.url, pdm.name, "default" if pdm.name == "pypi" else "extra")
            found.append(replace(index, role="links") if pdm.type == "find_links" else index)
        return [replace(index, url=without_user(index.url)) for index in found if index.url]

    @cached_property
    def _index_named(self) -> dict[str, PackageIndex]:
        return {index.name: index for index in self._indexes if index.name}

    @cached_property
    def uv_sources(self) -> dict[str, list[UvSource]]:
        sources = self.tables.tool.uv.sources
        return {normalize(name): each if isinstance(each, list) else [each] for name, each in sources.items()}

    def uv_index(self, name: str, target: Target) -> PackageIndex | None:
        """The index that uv takes a package from under the selection."""
        places = (place for place in self.uv_sources.get(name, ()) if place.index and _in_force(place, target))
        return next((self._index_named.get(place.index) for place in places), None)

    @cached_property
    def _poetry_sources(self) -> dict[str, str]:
        dependencies = self.tables.tool.poetry.dependencies
        return {normalize(name): form.source for name, value in dependencies.items() for form in forms(value)}

    def _index_for(self, item: _Item, target: Target) -> PackageIndex | None:
        if isinstance(item.value, Form):
            return self._index_named.get(item.value.source)
        for place in self.uv_sources.get(item.name, ()):
            if item.table in (Table("extra", normalize(place.extra)), Table("group", normalize(place.group))):
                return self._index_named.get(place.index) if target.applies(place.marker) else None
        for source in self.tables.tool.pdm.source:
            if any(fnmatchcase(item.name, pattern.lower()) for pattern in source.include_packages):
                return self._index_named.get(source.name)
        return self.uv_index(item.name, target) or self._index_named.get(self._poetry_sources.get(item.name, ""))


def _address_of(name: str, place: Form | UvSource) -> str:
    revision = place.rev or place.tag or place.branch
    repository = f"git+{place.git.removeprefix('git+')}{f'@{revision}' if revision else ''}" if place.git else ""
    location = repository or place.url or place.path
    return without_user(f"{name} @ {location}") if location else ""


def _text(item: _Item) -> str:
    """A requirement as it is written, or one of Poetry's as its `add` takes it: `torch[extra]@^2.1; marker`."""
    if not isinstance(item.value, Form):
        return without_user(str(item.value))
    extras = f"[{','.join(item.value.extras)}]" if item.value.extras else ""
    marker = marker_of(item.value)
    return f"{item.name}{extras}@{item.value.version}{f'; {marker}' if marker else ''}"
