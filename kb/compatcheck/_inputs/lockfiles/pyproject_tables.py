"""The tables of a pyproject.toml that say what to install: the standard ones, uv's, Poetry's and PDM's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from compatcheck._inputs.lockfiles.poetry_syntax import PoetryDependency
from compatcheck._inputs.lockfiles.source import Shape


class Include(Shape):
    include_group: str


class UvIndex(Shape):
    url: str
    name: str = ""
    default: bool = False
    explicit: bool = False
    format: str = "simple"


class UvSource(Shape):
    """One with no `index` is an address, a folder or a repository."""

    index: str = ""
    marker: str = ""
    extra: str = ""
    group: str = ""


class Uv(Shape):
    dev_dependencies: tuple[str, ...] = ()
    constraint_dependencies: tuple[str, ...] = ()
    override_dependencies: tuple[str | Shape, ...] = ()
    default_groups: Literal["all"] | tuple[str, ...] = ("dev",)
    index: tuple[UvIndex, ...] = ()
    index_url: str = ""
    extra_index_url: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    sources: Mapping[str, UvSource | list[UvSource]] = {}


class PoetrySource(Shape):
    name: str
    url: str = ""
    priority: str = "primary"
    secondary: bool = False


class PoetryGroup(Shape):
    optional: bool = False
    dependencies: Mapping[str, PoetryDependency] = {}


class Poetry(Shape):
    dependencies: Mapping[str, PoetryDependency] = {}
    dev_dependencies: Mapping[str, PoetryDependency] = {}
    group: Mapping[str, PoetryGroup] = {}
    extras: Mapping[str, tuple[str, ...]] = {}
    source: tuple[PoetrySource, ...] = ()


class PdmSource(Shape):
    name: str = ""
    url: str = ""
    type: str = "index"
    include_packages: tuple[str, ...] = ()


class Pdm(Shape):
    dev_dependencies: Mapping[str, tuple[str, ...]] = {}
    source: tuple[PdmSource, ...] = ()


class Tools(Shape):
    uv: Uv = Uv()
    poetry: Poetry = Poetry()
    pdm: Pdm = Pdm()


class Metadata(Shape):
    name: str = ""
    requires_python: str = ""
    dynamic: tuple[str, ...] = ()
    dependencies: tuple[str, ...] | None = None
    optional_dependencies: Mapping[str, tuple[str, ...]] = {}


class Tables(Shape):
    project: Metadata = Metadata()
    dependency_groups: Mapping[str, tuple[str | Include, ...]] = {}
    tool: Tools = Tools()
