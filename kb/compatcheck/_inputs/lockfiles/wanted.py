"""Joins what several lines ask of one package into one fact."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.clause import joined_in_halves
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact


class Wanted:
    """What a set of requirements asks for. Several on one package must all hold."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._asked: dict[str, list[Fact]] = {}
        self._builds: dict[str, Fact] = {}

    def require(self, fact: Fact) -> None:
        if fact.versions.is_empty:
            raise InputError(f"{fact.file}:{fact.line}: {fact.subject} {fact.text[:80]} contradicts itself")
        self._asked.setdefault(fact.subject, []).append(fact)
        self._target.source.within_limit(self._asked)

    def constrain(self, fact: Fact) -> None:
        """Narrow a package without asking for it."""
        self.require(replace(fact, may_be_absent=True))

    def override(self, fact: Fact) -> None:
        asked = any(earlier.present for earlier in self._asked.get(fact.subject, ()))
        self._asked[fact.subject] = [replace(fact, may_be_absent=not asked)]

    def use_index(self, address: str, *, only: bool, package: str | None = None) -> None:
        """Take in an index that is named after a build, as PyTorch's are. Beside another index, either may serve."""
        for name, leader in self._target.index.document("plan")["leaders"].items():
            if package not in (None, name):
                continue
            subject, home = f"build:{name}.cuda", urlsplit(leader["index"].partition("{build}")[0])
            build = re.search(rf"{re.escape(home.path)}(?:\w+/)?({leader['builds']})", address)
            if build and only:
                cuda = re.fullmatch(r"cu(\d+)(\d)", build[1])
                self._builds[name] = Fact.exact(subject, f"{cuda[1]}.{cuda[2]}") if cuda else Fact.absent(subject)
            elif build or home.netloc in address or f"{home.path}{name}" in address:
                self._builds[name] = Fact.unknown(subject)

    def facts(self) -> list[Fact]:
        """Empty where there are only constraints."""
        facts = {name: self._joined(asked) for name, asked in self._asked.items()}
        if not any(fact.present for fact in facts.values()):
            return []
        return [*facts.values(), *self._builds_by_index(facts)]

    def _joined(self, asked: list[Fact]) -> Fact:
        try:
            return joined_in_halves(both, asked)
        except InputError:
            if self._target.forgiving:
                return asked[-1]  # the installer will say which requirements collide
            raise

    def _builds_by_index(self, facts: dict[str, Fact]) -> Iterator[Fact]:
        for name, build in self._builds.items():
            if name in facts and not _names_build(facts[name]):
                yield build


def _names_build(fact: Fact) -> bool:
    return bool(fact.version and fact.version.local)


def both(earlier: Fact, later: Fact) -> Fact:
    """What satisfies two requirements on one package. Raises InputError if nothing does."""
    versions = earlier.versions & later.versions
    # A pin with no local version accepts any build of that release.
    if earlier.version and later.version and earlier.version.public == later.version.public:
        versions = next((fact for fact in (earlier, later) if _names_build(fact)), earlier).versions
    if versions.is_empty:
        other = f"{earlier.text[:80]} ({earlier.file}:{earlier.line})"
        raise InputError(f"{later.file}:{later.line}: {later.subject} {later.text[:80]} contradicts {other}")
    narrowest = next((fact for fact in (earlier, later) if fact.versions == versions), None)
    joined = narrowest or replace(earlier, text=f"{earlier.text},{later.text}", versions=versions)
    return replace(joined, may_be_absent=earlier.may_be_absent and later.may_be_absent)
