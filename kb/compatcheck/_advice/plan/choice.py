"""The release that a change comes to, and the bounds that lead an installer to it."""

from __future__ import annotations

from dataclasses import replace

from packaging.version import Version

from compatcheck._advice.declarations import Declarations
from compatcheck._advice.order import Wanted
from compatcheck._advice.plan.builds import Builds
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import FAR_FUTURE, tightest, version_range
from compatcheck._model.facts import Fact, Facts


class ReleaseChoice:
    """An installer takes the newest release that the bounds allow, so they end at the one that the planner checks.

    They are no pin, since what that release requires is not known: the installer may have to take an older one.
    """

    def __init__(self, facts: Facts, index: Index, builds: Builds) -> None:
        self._facts, self._aliases, self._builds = facts, index.aliases, builds
        self._releases, self._declarations = Releases(index, facts), Declarations(facts)
        self._follows = index.document("plan")["follows"]

    def wanted(self, name: str, specifiers: str, *, loose: bool) -> Wanted | str:
        """What to ask the installer for, or why no release will do."""
        if isinstance(refusal := self.installable(name, specifiers), str):
            return refusal
        for preferred in self._preferences(name):
            narrowed = tightest([*specifiers.split(","), *preferred.split(",")])
            if not version_range(narrowed).is_empty and not isinstance(self.installable(name, narrowed), str):
                specifiers = narrowed
        allowed = self.installable(name, specifiers)
        wanted = Wanted(name, in_order(specifiers))
        if isinstance(allowed, list) and allowed and not loose:
            release = self._nearest(name, allowed)
            bounds = [*specifiers.split(","), self._ceiling(name, specifiers, release)]
            wanted = Wanted(name, in_order(tightest(bounds)), release)
        return self._in_its_build(wanted)

    def _preferences(self, name: str) -> list[str]:
        """Bounds to stay within if possible: the project's own, and the series that a new package is numbered like."""
        preferences = [pin.specifiers for pin in self._declarations.pins(name)]
        if name in self._follows and not self._facts.about(name).version:
            followed = self._aliases.facts_about(self._follows[name], self._facts)[0].version
            if followed:
                preferences.append(f"=={followed.major}.{followed.minor}.*")
        return preferences

    def installable(self, name: str, specifiers: str) -> list[Version] | str:
        """The listed releases that could be installed, or why there is none. Empty where the list cannot tell."""
        versions, listed = Fact.within(name, specifiers).any_build.versions, self._releases.listed(name)
        installable = self._releases.installable(name)
        allowed = list(versions.filter(installable))
        # A release that is newer than the list may do, unless the package has already left this Python behind.
        is_left_behind = bool(installable) and _series(installable[-1]) < _series(listed[-1])
        if not allowed and listed and (is_left_behind or versions.is_disjoint(version_range(f">{listed[-1]}"))):
            python = f" for Python {self._releases.python}" if self._releases.python else ""
            return f"there is no wheel of {name}{specifiers}{python}"
        build = self._builds.of(name)
        if allowed and build and self._builds.leader_of(name) == name:
            published = [version for version in allowed if self._builds.is_published(name, version, build.name)]
            return published or f"no {build.name} build of {name}{specifiers} is known"
        return allowed

    def _nearest(self, name: str, allowed: list[Version]) -> Version:
        """Going up, the last patch of the first series allowed. Otherwise the newest release allowed."""
        current = self._facts.about(name).version
        later = [version for version in allowed if current and version > current]
        if not later:
            return allowed[-1]
        return max(version for version in later if _series(version) == _series(later[0]))

    def _ceiling(self, name: str, specifiers: str, release: Version) -> str:
        """A bound that keeps out what is newer than the release; empty where none is needed."""
        versions = version_range(specifiers)
        newer = [version for version in versions.filter(self._releases.listed(name)) if version > release]
        if any(_series(version) == _series(release) for version in newer):
            return f"<={release}"
        if newer or (FAR_FUTURE in versions and self._facts.about(name).version):
            return f"<{release.major}.{release.minor + 1}"
        return ""

    def _in_its_build(self, wanted: Wanted) -> Wanted:
        """The leader is pinned to its build. A companion's patch is left to the installer, which matches the two."""
        build = self._builds.of(wanted.name)
        if not build:
            return wanted
        pinned = build.in_version and self._builds.leader_of(wanted.name) == wanted.name
        return replace(wanted, build=build.name if pinned else "", index=build.index)


def _series(version: Version) -> tuple[int, int]:
    return version.major, version.minor


def in_order(specifiers: str) -> str:
    """The lower bound first, as people write a range."""
    return ",".join(sorted(specifiers.split(","), key=lambda specifier: not specifier.startswith(">")))
