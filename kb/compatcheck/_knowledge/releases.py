"""Which releases exist, and which of them a Python can install, as of the data's date."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from typing import TYPE_CHECKING, Literal

from packaging.ranges import VersionRange
from packaging.version import Version

from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import version_range
from compatcheck._model.facts import Fact, Facts

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.wheels import Published, WheelsFile

PYTHONS = tuple(f"3.{minor}" for minor in range(6, 16))
"""The Pythons for which releases are listed, oldest first."""

Availability = Literal["ready", "source", "no-wheel", "capped", "refused", "nothing", "unknown"]
"""What one release offers one Python.

`ready` needs no compiler, and `source` does. `no-wheel` leaves open whether there is a source archive. `refused` is
ruled out by the release's `requires-python`; so is `capped`, but by an upper bound only, and it has a wheel that fits.
"""


def _series(python: str) -> VersionRange:
    return version_range(f"=={python}.*")


def _minor_release(python: Fact) -> str | None:
    """The one of `PYTHONS` that the fact settles on, if any."""
    if not python.present:
        return None
    return next((minor for minor in PYTHONS if python.versions.is_subset(_series(minor))), None)


def _is_above(python: str, published: Published) -> bool:
    return version_range(published["requires_python"]).is_subset(version_range(f"<{python}"))


class Releases:
    """The list of releases, for the Python that the facts state."""

    def __init__(self, index: Index, facts: Facts) -> None:
        self._table = index.document("scraped/releases")
        self._index, self._aliases = index, index.aliases
        self.python = _minor_release(facts.about("python"))
        self._published: dict[str, dict[Version, Published]] = {}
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

    def availability(self, name: str, version: Version, python: str, *, surely_linux: bool = True) -> Availability:
        """What the release offers on Linux x86_64. Unless `surely_linux`, a wheel for another platform may serve."""
        published = self._files(name).get(version)
        if published is None:
            return self._by_first_and_last(name, version, python)
        has_wheel = python in published["linux"].split()
        if _series(python).is_disjoint(version_range(published["requires_python"])):
            return "capped" if has_wheel and _is_above(python, published) else "refused"
        if has_wheel or (published["source"] and not published["compiled"]):
            return "ready"
        if not surely_linux and python in published["any_platform"].split():
            return "unknown"
        if published["source"]:
            return "source"
        # A project may yet add wheels for a new Python to its newest release.
        older_only = all(Version(other) < Version(python) for other in published["linux"].split())
        return "unknown" if older_only and version == max(self._files(name)) else "nothing"

    def requires_python(self, name: str, version: Version) -> str:
        published = self._files(name).get(version)
        return published["requires_python"] if published else ""

    def is_capped(self, name: str, version: Version) -> bool:
        """True if the Python in use is newer than any that the release allows."""
        published = self._files(name).get(version)
        return bool(published and self.python and _is_above(self.python, published))

    def _files(self, name: str) -> dict[Version, Published]:
        if name not in self._published:
            wheels: WheelsFile = self._index.document("wheels")
            rows = wheels.get(name, ())
            self._published[name] = {Version(text): row for row in rows for text in row["releases"].split()}
        return self._published[name]

    def _by_first_and_last(self, name: str, version: Version, python: str) -> Availability:
        """For a release whose files are not listed. One that no Python has a wheel for is always built from source."""
        if not self.is_exact(name) or version not in self.listed(name):
            return "unknown"
        spans = {minor: span.split() for minor, span in self._table.get("pythons", {}).get(name, {}).items()}
        served = [minor for minor, span in spans.items() if span and Version(span[0]) <= version <= Version(span[-1])]
        if python in served:
            return "ready"
        return "no-wheel" if served else "unknown"

    def _key(self, name: str) -> str:
        return self._aliases.members(self._aliases.subject(name))[0]
