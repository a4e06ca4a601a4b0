"""One environment as installs are laid over each other."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from compatcheck._inputs.conda import build_subject
from compatcheck._inputs.lockfiles.target import Declared, Listing
from compatcheck._inputs.lockfiles.wanted import both
from compatcheck._model.clause import is_package
from compatcheck._model.facts import Fact, any_of
from compatcheck._model.project import Dependency, PackageIndex


@dataclass(frozen=True)
class _Package:
    """A package as it stands, with the requirements that made it so and what is known of its `build`."""

    fact: Fact
    dependencies: tuple[Dependency, ...]
    build: Fact | None
    direct: bool
    hidden: bool
    step: int | None


@dataclass(eq=False)
class Layers:
    python: Fact | None = None
    packages: dict[str, _Package] = field(default_factory=dict)
    indexes: tuple[PackageIndex, ...] = ()
    unnamed: tuple[Dependency, ...] = ()
    notes: tuple[str, ...] = ()
    step: int = 0

    def copy(self) -> Layers:
        return replace(self, packages=dict(self.packages))

    def take_over(self, other: Layers) -> None:
        """Lay another environment's files over this one's."""
        self.packages |= other.packages
        self.indexes = tuple(dict.fromkeys([*self.indexes, *other.indexes]))
        self.step = max(self.step, other.step)

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self.packages.pop(name, None)

    def add(
        self, listing: Listing, *, afresh: bool = False, conditional: bool = False, alone: bool = False
    ) -> list[str]:
        """Lay one install over the others, and return the packages whose version that leaves in doubt.

        An installer keeps a package that already fits, unless it is told to install `afresh`. Packages that are
        installed `alone`, without what they require, can move no other, and belong to no step.
        """
        facts = {fact.subject: fact for fact in listing.facts}
        self.python = facts.pop("python", self.python)
        self.indexes = tuple(dict.fromkeys([*self.indexes, *listing.declared.indexes]))
        self.unnamed += tuple(listing.unnamed)
        self.notes = tuple(dict.fromkeys([*self.notes, *listing.notes]))
        declared: dict[str, list[Dependency]] = {}
        for dependency in listing.declared.dependencies:
            declared.setdefault(dependency.name, []).append(dependency)
        in_doubt, step = [], None if alone else self.step
        for name, fact in facts.items():
            if not is_package(name) or not fact.present:
                continue
            build = facts.get(build_subject(name) or "")
            new = _Package(
                fact, tuple(declared.get(name, ())), build, name in listing.direct, name in listing.hidden, step
            )
            old = self.packages.get(name)
            fits = old is not None and not old.fact.any_build.versions.is_disjoint(fact.any_build.versions)
            if old and conditional and (afresh or not fits) and old.fact.text != fact.text:
                new = replace(new, fact=any_of([old.fact, fact]), build=None)
                in_doubt.append(name)
            elif old and fits and not (afresh or new.direct or new.hidden or _names_other_build(fact, old.fact)):
                new = replace(
                    old,
                    fact=both(old.fact, fact),
                    dependencies=old.dependencies + new.dependencies,
                    step=step or old.step,
                )
            self.packages[name] = new
        return in_doubt

    def listing(self, kind: str) -> Listing:
        packages = self.packages.values()
        return Listing(
            kind,
            [*(each.fact for each in packages), *(each.build for each in packages if each.build)],
            notes=self.notes,
            declared=Declared([dependency for each in packages for dependency in each.dependencies], self.indexes),
            direct=[each.fact.subject for each in packages if each.direct],
            hidden=[each.fact.subject for each in packages if each.hidden],
            unnamed=self.unnamed,
            steps={each.fact.subject: each.step for each in packages if each.step},
        )


def _names_other_build(later: Fact, earlier: Fact) -> bool:
    return bool(later.version and later.version.local and later.version != earlier.version)
