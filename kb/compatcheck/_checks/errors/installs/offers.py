"""What the bundled list of releases offers each Python."""

from __future__ import annotations

from packaging.ranges import VersionRange
from packaging.version import Version

from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.listing import listing


def pythons_with_wheel(name: str, wanted: VersionRange, releases: Releases) -> list[str]:
    """The Pythons that install some wanted release without a compiler, on Linux x86_64."""
    versions = [version for version in releases.listed(name) if version in wanted]
    return [python for python in PYTHONS if any(releases.availability(name, v, python) == "ready" for v in versions)]


def ready_releases(name: str, releases: Releases) -> list[Version]:
    """The releases that the Python in use installs without a compiler. None where that Python is unknown."""
    python = releases.python
    return [v for v in releases.listed(name) if python and releases.availability(name, v, python) == "ready"]


def use_python(pythons: list[str]) -> str:
    return f"Use Python {listing(pythons)}." if pythons else ""


def use_nearest(name: str, wanted: VersionRange, offered: list[Version], releases: Releases) -> str:
    """Advice to take the first offered release after the wanted ones, or else the last. Empty if none is offered."""
    finals = sorted(version for version in offered if not version.is_prerelease and version not in wanted)
    if not finals:
        return ""
    known = [version for version in releases.listed(name) if version in wanted]
    later = [version for version in finals if known and version > known[-1]]
    if later:
        return f"Keep this Python, and ask for {name} {later[0]}, the first later release that it can have."
    return f"Keep this Python, and ask for a release that it can have. The newest is {name} {finals[-1]}."
