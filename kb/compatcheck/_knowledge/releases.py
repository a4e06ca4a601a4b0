"""Which releases exist, and which of them a Python can install, as of the data's date."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from packaging.version import Version

from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts

PYTHONS = tuple(f"3.{minor}" for minor in range(6, 16))
"""The Pythons for which releases are listed, oldest first."""


class Releases:
    def __init__(self, index: Index, facts: Facts) -> None:
        self._table = index.document("scraped/releases")
        self._aliases = index.aliases
        python = facts.about("python")
        minors = PYTHONS if python.present else ()
        self.python = next((m for m in minors if python.versions.is_subset(Fact.series("python", m).versions)), None)
        self._listed: dict[str, list[Version]] = {}

    def listed(self, name: str) -> list[Version]:
        """Oldest first; empty for a package that the list does not know."""
        if name not in self._listed:
            self._listed[name] = list(map(Version, self._table.get("packages", {}).get(self._key(name), "").split()))
        return self._listed[name]

    def installable(self, name: str) -> list[Version]:
        """Those that the Python in use takes without a compiler. All of them, where the Python is not known."""
        spans = self._table.get("pythons", {}).get(self._key(name))
        if not spans or not self.python:
            return self.listed(name)
        if self.python not in spans:
            return []
        first, last = map(Version, spans[self.python].split())
        listed = self.listed(name)
        return listed[bisect_left(listed, first) : bisect_right(listed, last)]

    def is_exact(self, name: str) -> bool:
        """False for a family's other builds: they follow its numbering, but may skip a release."""
        return self._key(name) == name

    def _key(self, name: str) -> str:
        return self._aliases.members(self._aliases.subject(name))[0]
