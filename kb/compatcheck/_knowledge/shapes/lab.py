"""The shapes of discover.toml and lab.toml, which explain each key."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field

from compatcheck._knowledge.shapes.strict import StrictTable
from compatcheck._model.record import Strict


@dataclass(frozen=True, kw_only=True)
class Snapshot(Strict):
    """A Python, and the packages as they stood on a day."""

    python: str
    day: datetime.date = field(default_factory=datetime.date.today)
    releases: bool = False
    libraries: bool = False


@dataclass(frozen=True, kw_only=True)
class SurveyedPackage(Strict):
    module: str
    feature: str = ""
    use: str = ""
    also: tuple[str, ...] = ()

    @property
    def script(self) -> str:
        """The import and then the use. The import has the first line to itself, so a traceback tells the stage."""
        return f"import {self.module}\n{self.use}"


@dataclass(frozen=True, kw_only=True)
class Survey(Strict):
    core: tuple[str, ...] = ()
    also: tuple[str, ...] = ()
    pythons: dict[str, datetime.date] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)
    seasons: tuple[Snapshot, ...]
    packages: dict[str, SurveyedPackage]


class LabFile(StrictTable):
    wheels_only: list[str]
    environment: dict[str, str]
