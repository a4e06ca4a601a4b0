"""The shape of api-libraries.toml, which explains each key."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class LibraryLine(StrictTable):
    modules: list[str]
    since: str
    distribution: NotRequired[str]
    depth: NotRequired[int]
    run: NotRequired[bool]
    beside: NotRequired[dict[str, str]]
    built_with: NotRequired[str]
    inner: NotRequired[str]
    shallow: NotRequired[str]
    built: NotRequired[dict[str, str]]
    formerly: NotRequired[str]
    every: NotRequired[int]
    assembled_from: NotRequired[str]
    unread: NotRequired[str]
    borrows: NotRequired[dict[str, str]]


class ErrorWordings(StrictTable):
    patterns: list[str]
    ambiguous: list[str]
    short: dict[str, str]


class LibrariesFile(StrictTable):
    format: int
    libraries: dict[str, LibraryLine]
    errors: ErrorWordings
