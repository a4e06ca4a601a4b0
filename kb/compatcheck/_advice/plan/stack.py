"""A stack as it would be after some changes, and what those changes cost."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from packaging.version import Version

from compatcheck._advice.declarations import Declarations
from compatcheck._advice.order import Wanted
from compatcheck._advice.plan.builds import Builds
from compatcheck._advice.plan.changes import Change, Changes
from compatcheck._advice.plan.choice import ReleaseChoice
from compatcheck._advice.plan.protected import Protected
from compatcheck._inputs.builds import with_builds
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import tightest, version_range
from compatcheck._model.facts import Fact, Facts

# The cost of moving a package, and what is added for going against the project's own pin.
_SMALL, _LARGE, _OVERRIDE = 10, 60, 25


def without_builds(facts: Facts, names: Iterable[str], aliases: Aliases) -> Facts:
    """The facts without how these packages were built, which need not hold of their other releases."""
    stale = tuple(f"build:{aliases.subject(name)}." for name in names)
    return replace(
        facts, known={subject: fact for subject, fact in facts.known.items() if not subject.startswith(stale)}
    )


class Stack:
    def __init__(self, facts: Facts, index: Index, builds: Builds, protected: Protected) -> None:
        self.facts, self.aliases, self.builds, self.protected = facts, index.aliases, builds, protected
        self.declarations = Declarations(facts)
        self._index, self._large = index, index.document("plan")["large"]
        self._choice = ReleaseChoice(facts, index, builds)
        self._choices: dict[Change, Wanted | str] = {}
        self._rebuilt = {frozenset[Change](): facts}

    def is_large(self, name: str) -> bool:
        return self.aliases.subject(name) in self._large and not self.facts.about(name).is_absent

    def installed(self, name: str) -> Version | None:
        """The release that is there now. After `--upgrade`, the facts give another."""
        installed = self.facts.installation.distributions.get(name) if self.facts.installation else None
        return Fact.exact(name, installed.version).version if installed else self.facts.about(name).version

    def cost(self, name: str) -> int:
        """The least that any change to this package costs."""
        return _LARGE if self.is_large(name) else _SMALL

    def cost_of_overriding(self, change: Change | None) -> int:
        """What a change costs beyond `cost`."""
        if change is None:
            return 0
        if change.specifiers is None:
            return _OVERRIDE if self.declarations.pins(change.name) else 0
        return _OVERRIDE if self.declarations.overridden_by(self.wanted(change)) else 0

    def joined(self, changes: Changes, change: Change) -> Change | str:
        """One change that does both this and what is already planned for its package, or why there is none."""
        name, earlier = change.name, changes.get(change.name, change)
        if earlier != change:
            if earlier.specifiers is None or change.specifiers is None:
                return f"the plan needs {name} both installed and removed"
            both = f"{earlier.specifiers},{change.specifiers}"
            if version_range(both).is_empty:
                return f"the plan needs {earlier}"
            change = Change(name, tightest(both.split(",")), earlier.loose and change.loose)
        if change.specifiers is None:
            return self.protected.reason_not_to_remove(name) or change
        if change not in self._choices:
            refusal = self.protected.reason_not_to_replace(name)
            self._choices[change] = refusal or self._choice.wanted(name, change.specifiers, loose=change.loose)
        choice = self._choices[change]
        return choice if isinstance(choice, str) else change

    def wanted(self, change: Change) -> Wanted:
        """What the installer is asked for, for a change that `joined` gave and that is no removal."""
        choice = self._choices[change]
        assert isinstance(choice, Wanted)
        return choice

    def after(self, changes: Changes) -> Facts:
        """The facts once the changes are made.

        How a package was built is worked out anew only when it moves, since that can mean reading binaries.
        """
        built = frozenset(change for change in changes.values() if self._has_builds(change.name))
        if built not in self._rebuilt:
            losing = [change.name for change in built if not self._keeps_its_build(change.name)]
            moved = without_builds(self.facts, losing, self.aliases).updated(map(self._fact, built))
            self._rebuilt[built] = with_builds(moved, self._index)
        return self._rebuilt[built].updated(map(self._fact, changes.values()))

    def _has_builds(self, name: str) -> bool:
        return f"build:{self.aliases.subject(name)}.cuda" in self._index.subjects

    def _keeps_its_build(self, name: str) -> bool:
        return bool(self.builds.of(name) or self.facts.about(name).conda)

    def _fact(self, change: Change) -> Fact:
        if change.specifiers is None:
            return Fact.absent(change.name)
        wanted, build = self.wanted(change), self.builds.of(change.name)
        if not wanted.release:
            fact = Fact.within(change.name, wanted.specifiers)
        elif build and build.in_version:
            fact = Fact.exact(change.name, f"{wanted.release}+{build.name}")
        else:
            fact = Fact.exact(change.name, str(wanted.release))
        return replace(fact, conda=self.facts.about(change.name).conda)
