"""The shapes of the documents that records rely on, which a user's folder or an update may bring."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass, field
from typing import Annotated, Literal

from packaging.version import Version
from pydantic import AfterValidator, StringConstraints

from compatcheck._model.aliases import Aliases
from compatcheck._model.record import Strict

_Versions = Annotated[str, AfterValidator(lambda text: [Version(word) for word in text.split()])]
_ModuleName = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*$")]
_DistributionName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]


@dataclass(frozen=True, kw_only=True)
class _MarkerPart(Strict):
    files: tuple[str, ...]
    has: re.Pattern[str] | None = None
    lacks: re.Pattern[str] | None = None


@dataclass(frozen=True, kw_only=True)
class _Landmark(Strict):
    name: str
    commit: str
    date: datetime.date
    marker: tuple[_MarkerPart, ...] = ()
    branch: bool = False


@dataclass(frozen=True, kw_only=True)
class _Setting(Strict):
    subject: str
    files: tuple[str, ...] = ()
    pattern: re.Pattern[str] | None = None
    word: str = ""
    marker: tuple[_MarkerPart, ...] = ()
    must_equal: str = ""
    result: str = ""

    def __post_init__(self) -> None:
        if not (self.marker if self.word else self.files and self.pattern and self.pattern.groups):
            raise ValueError("give `word` and `marker`, or `files` and a `pattern` with a group")
        if self.must_equal and not self.result:
            raise ValueError("`must_equal` needs a `result`")


@dataclass(frozen=True, kw_only=True)
class _Checkout(Strict):
    """docs/inspect.md describes each key."""

    subject: str
    marker: tuple[_MarkerPart, ...]
    folder: str = ""
    landmarks: tuple[_Landmark, ...] = ()
    settings: tuple[_Setting, ...] = ()
    published: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class _Releases(Strict):
    date: datetime.date | None = None
    packages: dict[str, _Versions] = field(default_factory=dict)
    pythons: dict[str, dict[str, _Versions]] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ScrapedTable:
    """A pairing takes in its rows as it is loaded. Only lint refuses an unknown key, since no check reads the rest."""

    sources: tuple[str, ...] = ()
    changed: object = None
    rows: tuple[dict[str, str | tuple[str, ...]], ...]

    def __post_init__(self) -> None:
        if not all(isinstance(row.get("when"), tuple) and row["when"] for row in self.rows):
            raise ValueError("each row needs a list of clauses under `when`")


@dataclass(frozen=True, kw_only=True)
class _Modules(Strict):
    """modules.toml explains the table."""

    format: Literal[1] = 1
    providers: dict[_ModuleName, tuple[_DistributionName, ...]]


_SHAPES: dict[str, type] = {
    "aliases": Aliases,
    "modules": _Modules,
    "scraped/releases": _Releases,
    "checkouts": _Checkout,
    "subjects": dict[str, str],
    "scraped": ScrapedTable,
}


def shape_of(name: str) -> type | None:
    """A document's shape, by its name or else its folder. None for one that only the product's own data holds."""
    return _SHAPES.get(name) or _SHAPES.get(name.partition("/")[0])
