"""Pipfile.lock, a table of pins for each category, and the Pipfile beside it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from compatcheck._inputs.lockfiles.source import Shape, Source, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._inputs.lockfiles.wanted import Wanted
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table

_NO_CATEGORIES = ("source", "requires", "scripts", "pipenv", "pipfile")
_MARKER_KEYS = ("sys_platform", "platform_system", "platform_machine", "os_name", "python_version")
_TABLES = {"packages": Table(), "dev-packages": Table("group", "develop")}


class _Package(Shape):
    version: str = ""
    extras: tuple[str, ...] = ()
    markers: str | None = None
    index: str | None = None
    file: str = ""
    git: str = ""
    ref: str = ""
    path: str = ""
    sys_platform: str = ""
    platform_system: str = ""
    platform_machine: str = ""
    os_name: str = ""
    python_version: str = ""

    @property
    def marker(self) -> str:
        """A Pipfile may give each variable as a key: `sys_platform = "== 'win32'"`."""
        parts = [f"{key} {value}" for key in _MARKER_KEYS if (value := getattr(self, key))]
        return " and ".join([*parts, f"({self.markers})"] if self.markers and parts else parts) or self.markers or ""

    @property
    def location(self) -> str:
        repository = f"git+{self.git.removeprefix('git+')}{f'@{self.ref}' if self.ref else ''}" if self.git else ""
        return without_user(repository or self.file or self.path)


class _Index(Shape):
    url: str
    name: str = ""


class _Requires(Shape):
    python_version: str = ""
    python_full_version: str = ""


class _Meta(Shape):
    pipfile_spec: int = 6
    requires: _Requires = _Requires()
    sources: tuple[_Index, ...] = ()


class _Pipfile(Shape):
    requires: _Requires = _Requires()
    source: tuple[_Index, ...] = ()


class _Locked(Shape):
    categories: Mapping[str, Mapping[str, _Package]]


class _Asked(Shape):
    categories: Mapping[str, Mapping[str, str | _Package]]


def read(source: Source, target: Target) -> Listing:
    tables = dict(source.json)
    if "_meta" not in tables:
        raise source.error("is JSON, but neither a Pipfile.lock nor the output of `pip list --format json`")
    meta = source.shaped(_Meta, tables.pop("_meta"))
    source.require_version("Pipfile.lock", meta.pipfile_spec, [6])
    categories = source.shaped(_Locked, {"categories": tables}).categories
    _allow_python(meta.requires, target)
    target.offer("group", [name for name, packages in categories.items() if packages])

    lines = _version_lines(source)
    facts, chosen = [], {}
    for category in sorted(categories, key=lambda name: name == "default"):
        source.within_limit(categories[category])
        if category != "default" and normalize(category) not in target.groups:
            continue
        for name, package in categories[category].items():
            if target.applies(package.markers):
                facts.append(source.place(Fact.within(name, package.version.strip("*")), lines.get((category, name))))
                chosen[normalize(name)] = package
    indexes = _indexes(meta.sources)
    pipfile = source.beside("Pipfile")
    dependencies = [dependency for dependency, _ in _declared(pipfile, indexes)] if pipfile else []
    others = {name: index for name, index in indexes.items() if index.role != "default"}
    return Listing(
        "Pipfile.lock",
        facts,
        complete=True,
        tool="pipenv",
        declared=Declared(dependencies, list(indexes.values())),
        served_by={name: others[package.index] for name, package in chosen.items() if package.index in others},
        direct={name for name, package in chosen.items() if package.location},
    )


def read_pipfile(source: Source, target: Target) -> Listing:
    pipfile = source.shaped(_Pipfile, source.toml)
    _allow_python(pipfile.requires, target)
    indexes = _indexes(pipfile.source)
    declared = list(_declared(source, indexes))
    target.offer("group", [each.table.name for each, _ in declared if each.table.name])
    wanted, chosen = Wanted(target), []
    for each, package in declared:
        if normalize(each.table.name) in ("", *target.groups) and target.applies(package.marker):
            specifiers = re.sub(r"^(?=\d)", "==", "" if package.version == "*" else package.version.replace(" ", ""))
            wanted.require(source.place(Fact.within(each.name, specifiers), each.line))
            chosen.append(each)
    served_by = {each.name: each.index for each in chosen if each.index and each.index.role != "default"}
    for name, index in served_by.items():
        wanted.use_index(index.url, only=True, package=name)
    return Listing(
        "Pipfile",
        wanted.facts(),
        tool="pipenv",
        declared=Declared([each for each, _ in declared], list(indexes.values())),
        served_by=served_by,
        direct={each.name for each in chosen if each.address},
    )


def _allow_python(requires: _Requires, target: Target) -> None:
    if python := requires.python_full_version or requires.python_version:
        target.allow_python(Fact.series("python", python))


def _indexes(sources: Sequence[_Index]) -> dict[str, PackageIndex]:
    """Pipenv searches its first source, and the others only for the packages that name them."""
    return {
        index.name: PackageIndex(without_user(index.url), index.name, "explicit" if position else "default")
        for position, index in enumerate(sources)
    }


def _version_lines(source: Source) -> dict[tuple[str, str], int]:
    """By category and package, the line of the version, or else of the name."""
    found: dict[tuple[str, str], int] = {}
    category = name = ""
    for number, line in enumerate(source.lines, 1):
        if opened := re.match(r'\s*"([^"]+)": \{', line):
            if opened[1] in source.json:
                category = opened[1]
            else:
                name = opened[1]
                found[category, name] = number
        elif line.lstrip().startswith('"version":'):
            found[category, name] = number
    return found


def _declared(pipfile: Source, indexes: Mapping[str, PackageIndex]) -> Iterator[tuple[Dependency, _Package]]:
    tables = {name: table for name, table in pipfile.toml.items() if name not in _NO_CATEGORIES}
    for category, packages in pipfile.shaped(_Asked, {"categories": tables}).categories.items():
        for name, value in packages.items():
            package = _Package(version=value) if isinstance(value, str) else value
            extras = f"[{','.join(package.extras)}]" if package.extras else ""
            marker = package.marker
            dependency = Dependency(
                normalize(name),
                f"{name}{extras}{'' if package.version == '*' else package.version}{f'; {marker}' if marker else ''}",
                _TABLES.get(category, Table("group", category)),
                indexes.get(package.index or ""),
                str(pipfile.path),
                pipfile.toml_line(f"{category}.{name}"),
                f"{name}{extras} @ {package.location}" if package.location else "",
            )
            yield dependency, package
