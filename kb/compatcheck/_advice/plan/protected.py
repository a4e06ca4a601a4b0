"""The packages that no plan may replace, and why."""

from __future__ import annotations

from collections.abc import Collection

from compatcheck._advice.declarations import Declarations
from compatcheck._advice.plan.builds import Builds
from compatcheck._inputs.machine.jetson import jetpack_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Distribution, Facts


class Protected:
    def __init__(self, facts: Facts, index: Index, keep: Collection[str], builds: Builds) -> None:
        self._facts, self._aliases, self._builds = facts, index.aliases, builds
        self._declarations = Declarations(facts)
        self._keep = {member for name in map(normalize, keep) for member in (name, *index.aliases.members(name))}
        jetpack = jetpack_of(facts, index)
        evaluator = Evaluator(facts.updated([jetpack]) if jetpack else facts, index.aliases)
        self._vendor_of = {
            subject: vendor["name"]
            for vendor in index.document("plan")["vendors"]
            if evaluator.holds_all(vendor["when"])
            for subject in vendor["packages"]
        }

    def reason_not_to_remove(self, name: str) -> str | None:
        """Why the package may not be uninstalled, as a clause; None if it may."""
        installed = self._installed(name)
        if name in self._keep:
            return f"{name} is kept"
        if installed and installed.source:
            return f"{name} is your checkout in {installed.source}"
        return None

    def reason_not_to_replace(self, name: str) -> str | None:
        """Why no release from an index may take the package's place, as a clause; None if one may."""
        return self.reason_not_to_remove(name) or self.reason_no_index_has(name)

    def reason_no_index_has(self, name: str) -> str | None:
        """Why the package in use is none that an index has, as a clause; None if it is."""
        subject, version = self._aliases.subject(name), self._facts.about(name).version
        installed = self._installed(name)
        if (installed and (installed.origin or installed.source)) or self._declarations.is_direct(name):
            return f"{name} comes from a folder, a file or a repository, not from an index"
        if subject in self._vendor_of:
            return f"{name} must be {self._vendor_of[subject]}, which an ordinary release would replace"
        if version and version.local and not self._builds.is_official(name, version.local):
            return f"{name} {version} is a special build, which an ordinary release would replace"
        return None

    def _installed(self, name: str) -> Distribution | None:
        return self._facts.installation.distributions.get(name) if self._facts.installation else None
