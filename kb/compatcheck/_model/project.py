"""A project: the files in which someone says what to install, and the tool that acts on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Tool = Literal["pip", "uv", "uv-project", "poetry", "pdm", "pipenv", "conda", "pixi"]
"""`uv` is `uv pip`, and `uv-project` is uv with a pyproject.toml."""

Medium = Literal["list", "image", "notebook", "script", "several"]
"""What the requirements stand in. Only a `list` is for an environment that a command in the user's shell reaches."""


@dataclass(frozen=True)
class Table:
    """Where a requirement is declared. `name` is that of the extra or group; a Pipenv category is a group."""

    kind: Literal["main", "extra", "group", "feature", "constraint", "override"] = "main"
    name: str = ""


@dataclass(frozen=True)
class PackageIndex:
    """A place that packages come from. `name` is what the project calls it, if anything.

    A `default` one replaces the installer's own, an `extra` one is searched beside it, and an `explicit` one serves
    only the packages that ask for it. `links` is a page or folder of files, and `channel` is conda's.
    """

    url: str
    name: str = ""
    role: Literal["default", "extra", "explicit", "links", "channel"] = "extra"


@dataclass(frozen=True)
class Dependency:
    """One requirement as the project wrote it. `index` is set where the project says where it must come from.

    One that comes from a URL, a repository or a path has an `address`: the whole of it, as pip takes it.
    """

    name: str
    text: str
    table: Table = Table()
    index: PackageIndex | None = None
    file: str | None = None
    line: int | None = None
    address: str = ""
    by_conda: bool = False


@dataclass(frozen=True)
class Project:
    """`file` is the one that was read, in `folder`. `extras`, `groups` and `environment` are the selection in force.

    `dependencies` holds those of every table, selected or not. `served_by` gives, for a locked package that did not
    come from the default index, the index that it came from. No address holds a user name or password.

    `from_default_index` names the packages that an installer has yet to fetch, by version, from the public index.
    In a file of several installs, `steps` counts which one brought each package along with what that requires.
    `hidden` names those whose version the file does not show, as in `pandas @ file:///croot/pandas/work`.
    `direct` names those that come from a folder, a file or a repository, the project itself among them.
    """

    tool: Tool
    folder: Path
    file: Path
    extras: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    environment: str | None = None
    dependencies: tuple[Dependency, ...] = ()
    indexes: tuple[PackageIndex, ...] = ()
    served_by: Mapping[str, PackageIndex] = field(default_factory=dict)
    from_default_index: frozenset[str] = frozenset()
    hidden: frozenset[str] = frozenset()
    direct: frozenset[str] = frozenset()
    medium: Medium = "list"
    steps: Mapping[str, int] = field(default_factory=dict)
