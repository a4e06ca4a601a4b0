"""What the user has written about each package: the project's requirements, and those of their own checkouts."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from packaging.ranges import VersionRange
from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._advice.order import Wanted
from compatcheck._checks.requirements import declared_requirements
from compatcheck._inputs.conda import spec_facts
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import ANY_VERSION, normalize, version_range
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Dependency, PackageIndex, Project, Table

_POETRY_FORM = re.compile(r"(?P<name>[\w.-]+(?:\[.*\])?)@(?P<version>[\d^~<>=!*v][^;/]*)(?P<marker>;.*)?")
_LOCAL_VERSION = re.compile(r"\+[\w.]+")
_COMPARISONS = re.compile(r"(?:(?:[<>]=?|[=!~]=)\d[\w.*!]*,?)*")


@dataclass(frozen=True)
class Declaration:
    """One requirement, parsed. `dependency` is None for a checkout's, and `place` says where it stands.

    It admits the `versions`, in any build. `specifiers` say the same, and are empty where PEP 440 cannot.
    It `is_direct` if it names a URL or a path.
    """

    name: str
    text: str
    place: str
    dependency: Dependency | None
    versions: VersionRange = ANY_VERSION
    specifiers: str = ""
    extras: tuple[str, ...] = ()
    marker: str = ""
    is_direct: bool = False

    def __str__(self) -> str:
        return f"{self.text} in {self.place}"

    @property
    def table(self) -> Table:
        return self.dependency.table if self.dependency else Table()

    @property
    def index(self) -> PackageIndex | None:
        return self.dependency.index if self.dependency else None


class Declarations:
    """Each package's requirements are parsed when they are first asked for."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._parsed: dict[str, list[Declaration]] = {}

    @property
    def names(self) -> list[str]:
        """The packages that the project declares."""
        return list(self._dependencies)

    def everywhere(self, name: str) -> list[Declaration]:
        """The project's requirements on a package, those for other platforms included."""
        if name not in self._parsed:
            self._parsed[name] = [self._parse(each) for each in self._dependencies.get(name, ())]
        return self._parsed[name]

    def of(self, name: str) -> list[Declaration]:
        """The project's requirements on a package. One whose marker rules out the version in use is for elsewhere."""
        versions = self._facts.about(name).any_build.versions
        return [each for each in self.everywhere(name) if not each.marker or not versions.is_disjoint(each.versions)]

    def pins(self, name: str) -> list[Declaration]:
        """The requirements on a package that rule out some release, the checkouts' included."""
        return [each for each in (*self.of(name), *self._of_checkouts.get(name, ())) if each.versions != ANY_VERSION]

    def overridden_by(self, wanted: Wanted) -> list[Declaration]:
        return [each for each in self.pins(wanted.name) if not wanted.fits(each.versions)]

    def is_direct(self, name: str) -> bool:
        """True if the project takes the package from a URL, a repository or a path."""
        project = self._facts.project
        return project is not None and (name in project.direct or any(each.is_direct for each in self.of(name)))

    @cached_property
    def _dependencies(self) -> dict[str, list[Dependency]]:
        found: dict[str, list[Dependency]] = {}
        if project := self._facts.project:
            for dependency in _solved_together(project):
                found.setdefault(dependency.name, []).append(dependency)
        return found

    @cached_property
    def _of_checkouts(self) -> dict[str, list[Declaration]]:
        """The requirements of editable installs, but for the project's own, whose metadata only repeats its file."""
        installation, project = self._facts.installation, self._facts.project
        if not installation:
            return {}
        own = project.folder if project and project.dependencies else None
        sources = {name: each.source for name, each in installation.distributions.items() if each.source}
        checkouts = {name: source for name, source in sources.items() if Path(source).resolve() != own}
        found: dict[str, list[Declaration]] = {}
        if checkouts:
            for name, requirement in declared_requirements(installation):
                if name in checkouts:
                    declaration = _from_requirement(requirement, checkouts[name], None)
                    found.setdefault(declaration.name, []).append(declaration)
        return found

    def _parse(self, dependency: Dependency) -> Declaration:
        """A requirement that cannot be read, as one of an unselected table may be, admits any version."""
        place = _place(dependency, self._facts.project)
        try:
            return _in_any_syntax(dependency, place)
        except ValueError:
            return Declaration(dependency.name, dependency.name, place, dependency)


def _in_any_syntax(dependency: Dependency, place: str) -> Declaration:
    """The requirement read as Poetry's, as PEP 508's or as conda's."""
    name, text = dependency.name, dependency.text
    if form := _POETRY_FORM.fullmatch(text):
        from compatcheck._inputs.lockfiles.poetry_syntax import constraint  # loads every reader of lockfiles

        rest = _requirement(form["name"] + (form["marker"] or ""))
        return _from_fact(constraint(name, form["version"]), text, place, dependency, rest)
    if requirement := _requirement(text):
        return _from_requirement(requirement, place, dependency)
    if "/" in text.rpartition("::")[2]:
        return Declaration(name, name, place, dependency, is_direct=True)
    facts = spec_facts(text, Aliases())
    return _from_fact(facts[0] if facts else Fact.within(name), text, place, dependency, None)


def _solved_together(project: Project) -> Sequence[Dependency]:
    """The requirements that one solution must meet.

    pixi solves each environment by itself. Its reader lists the features of the others after the default one.
    """
    mains = [place for place, each in enumerate(project.dependencies) if each.table.kind == "main"]
    return project.dependencies[: mains[-1] + 1] if project.tool == "pixi" and mains else project.dependencies


def _requirement(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def _from_requirement(requirement: Requirement, place: str, dependency: Dependency | None) -> Declaration:
    specifiers = _LOCAL_VERSION.sub("", str(requirement.specifier))
    return Declaration(
        name=dependency.name if dependency else normalize(requirement.name),
        text=f"{requirement.name}{requirement.specifier}",
        place=place,
        dependency=dependency,
        versions=version_range(specifiers),
        specifiers=specifiers,
        extras=tuple(sorted(requirement.extras)),
        marker=str(requirement.marker or ""),
        is_direct=bool(requirement.url),
    )


def _from_fact(fact: Fact, text: str, place: str, dependency: Dependency, rest: Requirement | None) -> Declaration:
    """A requirement in Poetry's or conda's syntax. `rest` holds its extras and its marker."""
    specifiers = f"=={fact.version.public}" if fact.version else fact.text
    if not _COMPARISONS.fullmatch(specifiers):
        specifiers = ""
    return Declaration(
        name=dependency.name,
        text=text.partition(";")[0].rpartition("::")[2],
        place=place,
        dependency=dependency,
        versions=version_range(specifiers) if specifiers else fact.versions,
        specifiers=specifiers,
        extras=tuple(sorted(rest.extras)) if rest else (),
        marker=str(rest.marker) if rest and rest.marker else "",
    )


def _place(dependency: Dependency, project: Project | None) -> str:
    """The file and line, from the current folder if the file is inside it."""
    file = Path(dependency.file) if dependency.file else project.file if project else Path()
    shown = str(file).removeprefix(f"{Path.cwd()}{os.sep}")
    return f"{shown}:{dependency.line}" if dependency.line else shown
