"""Changes to packages: the release that each comes to, what it costs, and the facts that result."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from compatcheck._inputs.builds import with_builds
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import tightest, version_range
from compatcheck._model.facts import Fact, Facts

_SMALL, _LARGE = 10, 60


@dataclass(frozen=True)
class Change:
    """A package is moved into a range or, with no `specifiers`, removed. The installer chooses a `loose` release."""

    name: str
    specifiers: str | None
    loose: bool = False


Changes = Mapping[str, Change]


class Mover:
    """Makes changes to one stack."""

    def __init__(self, facts: Facts, index: Index, keep: Collection[str]) -> None:
        self.facts, self.aliases = facts, index.aliases
        self._keep = {member for name in keep for member in (name, *index.aliases.members(name))}
        self._releases = Releases(index, facts)
        settings = index.document("plan")
        self._large, self._leaders = settings.get("large", ()), settings.get("leaders", {})
        self._follows = settings.get("follows", {})
        self._leader_of = {name: leader for leader, table in self._leaders.items() for name in table["companions"]}
        self._index, self._rebuilt = index, {frozenset[Change](): facts}
        self._results: dict[Change, Fact | str] = {}

    def cost(self, name: str) -> int:
        return _LARGE if self.aliases.subject(name) in self._large and not self.facts.about(name).is_absent else _SMALL

    def joined(self, changes: Changes, change: Change) -> Change | str:
        """One change that does both this and what is already planned for its package, or why there is none."""
        earlier = changes.get(change.name, change)
        if earlier != change:
            if earlier.specifiers is None or change.specifiers is None:
                return f"the plan needs {change.name} both installed and removed"
            both = f"{earlier.specifiers},{change.specifiers}"
            if version_range(both).is_empty:
                return f"the plan needs {change.name}{earlier.specifiers}"
            change = Change(change.name, tightest(both.split(",")), earlier.loose and change.loose)
        result = self._result(change)
        return result if isinstance(result, str) else change

    def fact(self, change: Change) -> Fact:
        result = self._result(change)
        assert isinstance(result, Fact), "only a change that `joined` gave is made"
        return result

    def after(self, changes: Changes) -> Facts:
        """How a package was built is worked out anew when it moves. Few do, and it can mean reading binaries."""
        built = frozenset(
            c for name, c in changes.items() if f"build:{self.aliases.subject(name)}.cuda" in self._index.subjects
        )
        if built not in self._rebuilt:
            stale = tuple(
                f"build:{self.aliases.subject(change.name)}." for change in built if not self._build(change.name)
            )
            known = {subject: fact for subject, fact in self.facts.known.items() if not subject.startswith(stale)}
            self._rebuilt[built] = with_builds(
                replace(self.facts, known=known).updated(map(self.fact, built)), self._index
            )
        return self._rebuilt[built].updated(map(self.fact, changes.values()))

    def _result(self, change: Change) -> Fact | str:
        if change not in self._results:
            self._results[change] = self._choose(change)
        return self._results[change]

    def _choose(self, change: Change) -> Fact | str:
        name, current = change.name, self.facts.about(change.name).version
        if name in self._keep:
            return f"{name} is kept"
        if change.specifiers is None:
            return Fact.absent(name)
        if current and current.local and self.cost(name) == _LARGE and not self._build(name):
            return f"{name} {current} is a special build, which an ordinary release would replace"
        wanted = Fact.within(name, change.specifiers)
        allowed = self._allowed(wanted, change.specifiers)
        if isinstance(allowed, str):
            return allowed
        if not current:
            return self._following(name, change.specifiers, allowed) or wanted
        return wanted if not allowed or change.loose or wanted.version else self._nearest(name, current, allowed)

    def _allowed(self, wanted: Fact, specifiers: str) -> list[Version] | str:
        """The listed releases that could be installed, or why there is none. Empty where the list cannot tell."""
        name, listed = wanted.subject, self._releases.listed(wanted.subject)
        allowed = list(wanted.versions.filter(self._releases.installable(name)))
        if not allowed and listed and wanted.versions.is_disjoint(version_range(f">{listed[-1]}")):
            python = f" for Python {self._releases.python}" if self._releases.python else ""
            return f"there is no wheel of {name}{specifiers}{python}"
        if name in self._leaders and (build := self._build(name)) and allowed:
            published = [version for version in allowed if self._is_published(name, version, build)]
            return published or f"no {build} build of {name}{specifiers} is known"
        return allowed

    def _following(self, name: str, specifiers: str, allowed: list[Version]) -> Fact | None:
        """A new package that is numbered like an installed one is taken from the same series."""
        followed = self.aliases.facts_about(self._follows.get(name, name), self.facts)[0].version
        if followed and any(version.release[:2] == followed.release[:2] for version in allowed):
            return Fact.within(name, tightest([f"=={_series(followed)}.*", *specifiers.split(",")]))
        return None

    def _nearest(self, name: str, current: Version, allowed: list[Version]) -> Fact:
        """Going down, the newest release allowed. Going up, the last patch of the first series allowed."""
        numbers = next((version for version in allowed if version > current), allowed[-1]).release[:2]
        series = [version for version in allowed if version.release[:2] == numbers]
        # The installer finds a companion's patch, and conda's channels or another build may lack this very release.
        if name in self._leader_of or self.facts.about(name).conda or not self._releases.is_exact(name):
            whole = len(series) == sum(version.release[:2] == numbers for version in self._releases.listed(name))
            return Fact.within(name, f"=={_series(series[0])}.*" if whole else f">={series[0]},<={series[-1]}")
        return Fact.exact(name, f"{series[-1]}+{build}" if (build := self._build(name)) else str(series[-1]))

    def _build(self, name: str) -> str | None:
        """The local version, such as `cu121`, under which a leader or its companion is to be installed."""
        leader = self._leader_of.get(name, name)
        version = self.facts.about(leader).version
        local = version.local if version and leader in self._leaders else None
        return local if local and re.fullmatch(self._leaders[leader]["builds"], local) else None

    def _is_published(self, leader: str, version: Version, build: str) -> bool:
        """A release that no table lists is given the benefit of the doubt."""
        release = Fact.exact(leader, str(version))
        rows = (row for table in self._leaders[leader]["published"] for row in self._index.rows_about(table, release))
        listed = {name for row in rows for name in row["builds"]}
        return build in ("cpu", "xpu", *listed) or not listed

    def arguments(self, changes: Changes) -> Iterator[str]:
        """For `pip install`. A leader is named beside its companion, or the installer might replace it to suit."""
        moved = [change for _, change in sorted(changes.items()) if change.specifiers is not None]
        facts = [self.fact(change) for change in moved]
        leaders = {self._leader_of.get(change.name, change.name) for change in moved} & self._leaders.keys()
        facts += [fact for leader in sorted(leaders - changes.keys()) if (fact := self.facts.about(leader)).version]
        for fact in facts:
            yield fact.subject + (f"=={fact.text}" if fact.version else fact.text.removeprefix("any version"))
        for leader in sorted(leaders):
            if build := self._build(leader):
                yield f"--extra-index-url={self._leaders[leader]['index'].format(build=build)}"


def _series(version: Version) -> str:
    return f"{version.major}.{version.minor}"
