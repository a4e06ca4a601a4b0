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
    git: str = ""
    rev: str = ""
    tag: str = ""
    branch: str = ""
    url: str = ""
    path: str = ""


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
    name: str = ""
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


class Files(Shape):
    file: str | tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return (self.file,) if isinstance(self.file, str) else self.file


class SetuptoolsDynamic(Shape):
    dependencies: Files | None = None
    optional_dependencies: Mapping[str, Files] = {}


class Setuptools(Shape):
    dynamic: SetuptoolsDynamic = SetuptoolsDynamic()


class HatchRequirements(Shape):
    files: tuple[str, ...] = ()
    filename: str = "requirements.txt"
    optional_dependencies: Mapping[str, tuple[str, ...]] = {}


class HatchHooks(Shape):
    requirements_txt: HatchRequirements | None = None


class HatchMetadata(Shape):
    hooks: HatchHooks = HatchHooks()


class Hatch(Shape):
    metadata: HatchMetadata = HatchMetadata()


class Tools(Shape):
    setuptools: Setuptools = Setuptools()
    hatch: Hatch = Hatch()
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
