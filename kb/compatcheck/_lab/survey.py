"""The shape of `data/discover.toml`, which explains each key."""

from __future__ import annotations

import datetime
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from compatcheck._knowledge.codec import adapter
from compatcheck._model.errors import InputError
from compatcheck._model.record import Strict
from compatcheck._system.text import read_text_file


@dataclass(frozen=True, kw_only=True)
class Season(Strict):
    python: str
    day: datetime.date = field(default_factory=datetime.date.today)
    releases: bool = False
    libraries: bool = False


@dataclass(frozen=True, kw_only=True)
class Package(Strict):
    module: str
    feature: str
    use: str
    also: tuple[str, ...] = ()

    @property
    def script(self) -> str:
        """The import has the first line to itself, so a traceback tells the stage."""
        return f"import {self.module}\n{self.use}"


@dataclass(frozen=True, kw_only=True)
class Survey(Strict):
    core: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    seasons: tuple[Season, ...]
    packages: dict[str, Package]


def read_survey(path: Path) -> Survey:
    try:
        return adapter(Survey).validate_python(tomllib.loads(read_text_file(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{path}: {faults}; docs/lab.md lists the keys") from None
