"""The shape of api-libraries.toml, which explains each key."""

from typing import Annotated, NotRequired

from pydantic import StringConstraints

from compatcheck._knowledge.shapes.strict import StrictTable

# It names a file, and is a subject. That of `git:owner/repo` is `git+owner+repo`.
LibraryName = Annotated[str, StringConstraints(pattern=r"^([a-z0-9]+(-[a-z0-9]+)*|git(\+[a-z0-9][a-z0-9_.-]*){2})$")]


class Repository(StrictTable):
    title: str
    modules: list[str]
    evident: NotRequired[list[str]]
    folder: str
    version_file: NotRequired[str]


class LibraryLine(StrictTable):
    modules: list[str]
    repository: NotRequired[Repository]
    since: NotRequired[str]
    distribution: NotRequired[str]
    depth: NotRequired[int]
    run: NotRequired[bool]
    beside: NotRequired[dict[str, str]]
    built_with: NotRequired[str]
    inner: NotRequired[str]
    objects: NotRequired[str]
    shallow: NotRequired[str]
    built: NotRequired[dict[str, str]]
    formerly: NotRequired[str]
    every: NotRequired[int]
    last_only: NotRequired[str]
    assembled_from: NotRequired[str]
    unsure: NotRequired[str]
    stand_ins: NotRequired[dict[str, str]]
    unread: NotRequired[str]
    borrows: NotRequired[dict[str, str]]


class LibrariesFile(StrictTable):
    format: NotRequired[int]
    libraries: dict[LibraryName, LibraryLine]
