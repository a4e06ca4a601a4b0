"""What is asked of uv, with the reason for each way in which it departs from the project's own files."""

from __future__ import annotations

import datetime
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from packaging.requirements import Requirement

from compatcheck._advice.throwaway import Solution
from compatcheck._model.clause import name_in

ReasonKind = Literal[
    "date", "python", "added", "bound", "overrode", "later", "left out", "not added", "source", "unstable"
]
Standing = Literal["assumed", "declared", "suggested", "added"]
"""The user `assumed` it, a dependency file `declared` it, another file `suggested` it, or an import `added` it."""


@dataclass(frozen=True)
class Reason:
    """One line of the explanation. `package` is empty where it concerns the whole environment."""

    kind: ReasonKind
    text: str
    package: str = ""


@dataclass(frozen=True)
class Need:
    """A requirement on an index. `source` is its file and line, or the reason for which it was added."""

    text: str
    source: str
    standing: Standing = "declared"

    @property
    def name(self) -> str:
        return name_in(self.text)

    @property
    def specifiers(self) -> str:
        return str(Requirement(self.text).specifier)

    def within(self, specifiers: str) -> Need:
        """The same package, extras and marker with another range."""
        requirement = Requirement(self.text)
        requirement.specifier = Requirement(f"{self.name}{specifiers}").specifier
        return replace(self, text=str(requirement))


@dataclass(frozen=True, kw_only=True)
class Request:
    """`constraints` are the project's and `bounds` are those of fixes; neither brings a package in.

    `overrides` replace what packages require. `later` gives packages that may be newer than `day` a day of their own.
    `python` is the range that the project declares, and `python_bounds` the ranges that fixes ask for.
    """

    needs: tuple[Need, ...]
    day: datetime.date
    constraints: tuple[Need, ...] = ()
    bounds: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    later: Mapping[str, datetime.date] = field(default_factory=dict)
    python: str = ""
    python_bounds: tuple[str, ...] = ()
    reasons: tuple[Reason, ...] = ()

    def because(self, kind: ReasonKind, text: str, package: str = "") -> Request:
        return replace(self, reasons=(*self.reasons, Reason(kind, text, package)))

    def dated(self, day: datetime.date, why: str) -> Request:
        """The request as of another day. The explanation keeps the earlier date and its reason."""
        return replace(self, day=day).because("date", f"{day}: {why}")

    def adding(self, name: str, why: str) -> Request:
        return replace(self, needs=(*self.needs, Need(name, why, "added")))

    def stated(self, names: Collection[str]) -> list[Need]:
        """The needs and constraints that give a range for one of these packages."""
        return [need for need in self.needs + self.constraints if need.name in names and need.specifiers]

    def loosened(self, need: Need, why: str, specifiers: str = "") -> Request:
        """The request with another range, by default any version, in place of the one that a need gives."""
        new = need.within(specifiers)
        needs = tuple(new if each == need else each for each in self.needs)
        constraints = tuple(new if each == need else each for each in self.constraints)
        changed = replace(self, needs=needs, constraints=constraints)
        return changed.because("overrode", f"{need.text} ({need.source}): {why}", need.name)

    def without(self, name: str, why: str) -> Request:
        """The request with a package left out, whatever requires it."""
        needs = tuple(need for need in self.needs if need.name != name)
        sources = [f" ({need.source})" for need in self.needs if need.name == name]
        changed = replace(self.overriding(f"{name}; python_version < '0'"), needs=needs)
        return changed.because("left out", f"{name}{''.join(sources[:1])}: {why}", name)

    def overriding(self, text: str) -> Request:
        others = (each for each in self.overrides if name_in(each) != name_in(text))
        return replace(self, overrides=(*others, text))

    @property
    def named(self) -> set[str]:
        """The packages of which it says anything."""
        texts = (*(need.text for need in self.needs + self.constraints), *self.bounds, *self.overrides)
        return {*map(name_in, texts), *self.later}

    @property
    def latest_day(self) -> datetime.date:
        return max([self.day, *self.later.values()])

    @property
    def left_out(self) -> set[str]:
        return {reason.package for reason in self.reasons if reason.kind == "left out"}


@dataclass(frozen=True)
class Candidate:
    """A request, and what uv chose for it on one Python."""

    request: Request
    python: str
    solution: Solution
