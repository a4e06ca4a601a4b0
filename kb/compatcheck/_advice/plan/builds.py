"""The build, such as `cu124`, that a leader and its companions keep when they move, and where it is found."""

from __future__ import annotations

import re
from dataclasses import dataclass

from packaging.version import Version

from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import PackageIndex


@dataclass(frozen=True)
class Build:
    """It is `in_version` if the leader's own version names it. Otherwise this platform's wheels may not."""

    name: str
    index: PackageIndex
    in_version: bool


class Builds:
    def __init__(self, facts: Facts, index: Index) -> None:
        self._facts, self._index = facts, index
        self._leaders = index.document("plan")["leaders"]
        self._leader_of = {
            name: leader for leader, table in self._leaders.items() for name in (leader, *table["companions"])
        }
        self._builds = {leader: self._in_use(leader) for leader in self._leaders}

    def leader_of(self, name: str) -> str | None:
        """The leader of a companion, or of itself; None for any other package."""
        return self._leader_of.get(name)

    def of(self, name: str) -> Build | None:
        """The build in which a leader or its companion is to be installed."""
        return self._builds[self._leader_of[name]] if name in self._leader_of else None

    def is_official(self, name: str, local: str) -> bool:
        """True for a local version that the leader's own indexes give."""
        return name in self._leader_of and bool(re.fullmatch(self._leaders[self._leader_of[name]]["builds"], local))

    def is_published(self, leader: str, version: Version, build: str) -> bool:
        """False if the tables list this release's builds, and not this one."""
        table, release = self._leaders[leader], Fact.exact(leader, str(version))
        rows = (row for name in table["published"] for row in self._index.rows_about(name, release))
        listed = {name for row in rows for name in row["builds"]}
        return not listed or build in listed or build in table["unlisted_builds"]

    def _in_use(self, leader: str) -> Build | None:
        """By the leader's local version, else by the index that the project names, else by what a report states."""
        fact = self._facts.about(leader)
        if fact.conda:
            return None
        named = self._named_by_project(leader)
        if fact.version and (local := fact.version.local):
            if not self.is_official(leader, local):
                return None
            served = self._facts.project.served_by.get(leader) if self._facts.project else None
            fitting = [index for index in (served, *named) if index and _last_part(index) == local]
            if served and not self.is_official(leader, _last_part(served)):
                fitting.append(served)  # a mirror, whose address does not tell the build
            return Build(local, fitting[0] if fitting else self._official_index(leader, local), in_version=True)
        if self._facts.installation:
            return None
        if named:
            return Build(_last_part(named[0]), named[0], in_version=False)
        cuda = self._facts.about(f"build:{leader}.cuda")
        if cuda.version and not cuda.derived and not self._facts.project:
            name = f"cu{cuda.version.major}{cuda.version.minor}"
            return Build(name, self._official_index(leader, name), in_version=False)
        return None

    def _named_by_project(self, leader: str) -> list[PackageIndex]:
        """The project's indexes that may serve the leader and whose address ends in the name of a build."""
        project = self._facts.project
        if not project:
            return []
        own = [each.index for each in project.dependencies if each.name == leader]
        shared = [index for index in project.indexes if index.role != "explicit"]
        indexes = [project.served_by.get(leader), *own, *shared]
        return [index for index in indexes if index and self.is_official(leader, _last_part(index))]

    def _official_index(self, leader: str, build: str) -> PackageIndex:
        return PackageIndex(self._leaders[leader]["index"].format(build=build))


def _last_part(index: PackageIndex) -> str:
    return index.url.rstrip("/").removesuffix("/simple").rpartition("/")[2]
