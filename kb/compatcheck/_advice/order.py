"""What an installer is asked to do, and the instructions that an adapter gives back."""

from __future__ import annotations

from dataclasses import dataclass

from packaging.ranges import VersionRange
from packaging.version import Version

from compatcheck._model.clause import version_range
from compatcheck._model.project import PackageIndex


@dataclass(frozen=True)
class Wanted:
    """A package and its bounds. `release` is the one that an installer should take from them, where that is known.

    `build` is a local version, such as `cu124`, that the release must have, and `index` is where that is found.
    `conda_variant` is a part of the build string, such as `cuda11.8`, that a conda package must have.
    """

    name: str
    specifiers: str
    release: Version | None = None
    build: str = ""
    index: PackageIndex | None = None
    conda_variant: str = ""

    @property
    def requirement(self) -> str:
        """For `pip install`. Bounds cannot name a build, so a release that must have one is pinned."""
        if self.release and self.build:
            return f"{self.name}=={self.release}+{self.build}"
        return self.name + self.specifiers

    def fits(self, versions: VersionRange) -> bool:
        """False if these versions rule out what is wanted."""
        if self.release:
            return self.release in versions
        return not version_range(self.specifiers).is_disjoint(versions)


@dataclass(frozen=True, kw_only=True)
class Order:
    """`hold` names what the installer might otherwise replace on the way, each at its installed version.

    `restore` is installed afresh at the end, as its files are damaged or a removal takes them away.
    `culprits` are the packages of the findings: a new requirement is declared beside the first that a project has.
    """

    install: tuple[Wanted, ...] = ()
    hold: tuple[Wanted, ...] = ()
    remove: tuple[str, ...] = ()
    restore: tuple[Wanted, ...] = ()
    culprits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Instructions:
    """Commands to run in order. They rewrite the project's requirements on the `rewritten` packages."""

    commands: tuple[str, ...] = ()
    rewritten: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()


class NoCommand(Exception):
    """No command of the tool can carry out the order. The message says why, as a clause."""
