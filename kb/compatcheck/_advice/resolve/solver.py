"""Puts a request to uv for one Python after another, until the result has wheels."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._advice.resolve.request import Candidate, Request
from compatcheck._advice.throwaway import NoSolution, Release, Solution, Terms, solve
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in, version_range
from compatcheck._system.uv import find_python

_SETTLED_AFTER = datetime.timedelta(days=365)
"""By then the frameworks have wheels for a new Python."""
_IN_COMMON_USE = 4
"""How many Pythons are served by wheels at one time."""


@dataclass(frozen=True)
class Refusals:
    """uv's reason for each Python that was tried, the most fitting Python first."""

    by_python: Mapping[str, NoSolution]


class Solver:
    """Asks each question once. `python` is the only one to consider, where the user chose it."""

    def __init__(self, index: Index, python: str | None, *, may_build: bool) -> None:
        self.may_build, self.python = may_build, python
        self._table = index.document("resolve")
        self._released = {name: datetime.date.fromisoformat(day) for name, day in self._table["pythons"].items()}
        self._answers: dict[str, Solution | NoSolution] = {}
        self._has_wheel = cache(self._ask_for_wheel)

    def attempt(self, request: Request, first: str | None = None) -> Candidate | Refusals:
        """The candidate on the most fitting Python that leaves nothing to compile, or else the least."""
        refusals: dict[str, NoSolution] = {}
        for pythons in self._groups(request, first):
            best: Candidate | None = None
            flaws: list[Release] = []
            for python in pythons:
                if best and not any(self._may_mend(flaw, python) for flaw in flaws):
                    continue
                if (
                    self._released.get(python, request.day) > request.latest_day
                    and self._usual(request.day) in refusals
                ):
                    continue  # nothing of that date has a wheel for a Python to come that it lacks for its own
                answer = self.solve(request, python)
                if isinstance(answer, NoSolution):
                    refusals[python] = answer
                    if name_in(answer.unbuildable or "") in self._table["built_after_torch"]:
                        return Refusals({python: answer})
                    continue
                candidate = Candidate(request, python, answer)
                if self._is_too_new(candidate):
                    continue
                found = self._flaws(candidate)
                if not found:
                    return candidate
                if best is None or len(found) < len(flaws):
                    best, flaws = candidate, found
            if best:
                return best
        return Refusals(refusals)

    def solve(self, request: Request, python: str, preferring: Solution | None = None) -> Solution | NoSolution:
        wheels_only = ("--only-binary", ",".join(self._table["wheels_only"])) if self.may_build else ()
        terms = replace(self.terms(request, python), options=wheels_only)
        needs = [need.text for need in request.needs]
        constraints = [*(need.text for need in request.constraints), *request.bounds]
        key = repr((needs, constraints, request.overrides, terms, preferring and preferring.pins))
        if key not in self._answers:
            self._answers[key] = solve(
                needs, terms, constraints=constraints, overrides=request.overrides, preferring=preferring
            )
        return self._answers[key]

    def terms(self, request: Request, python: str) -> Terms:
        later = {name: day for name, day in request.later.items() if day > request.day}
        tools = self._table["build_tools"]
        if request.day < datetime.date.fromisoformat(tools["earliest"]):
            later = dict.fromkeys(tools["names"], datetime.date.fromisoformat(tools["earliest"])) | later
        return Terms(python, request.day, later, self.may_build)

    def alone(
        self, text: str, pythons: Sequence[str], as_of: datetime.date | None = None, *, oldest: bool = False
    ) -> Release | None:
        """The newest or oldest release that meets a requirement, whatever it depends on, on the first Python with one.

        The oldest must have a wheel: some package's first source would be built only to read its version.
        """
        options = ["--resolution", "lowest-direct"] if oldest else []
        may_build = self.may_build and not oldest
        if may_build:
            options += ["--only-binary", ",".join(self._table["wheels_only"])]
        for python in pythons:
            terms = Terms(python, as_of, may_build=may_build, options=tuple(options))
            key = repr((text, terms))
            if key not in self._answers:
                self._answers[key] = solve([text], terms, no_deps=True)
            answer = self._answers[key]
            if isinstance(answer, Solution) and answer.releases:
                return next(iter(answer.releases.values()))
        return None

    def pythons(self, request: Request) -> list[str]:
        return [python for group in self._groups(request, None) for python in group]

    def _groups(self, request: Request, first: str | None) -> Iterator[list[str]]:
        """The Pythons that the project declares, and then the others; each in the order in which to try them."""
        if self.python:
            yield [self.python]
            return
        usual = self._usual(request.day)
        ordered = sorted(self._released, key=lambda python: (python != first, self._rank(python, usual, request)))
        allowed = [python for python in ordered if all(allows(each, python) for each in request.python_bounds)]
        yield [python for python in allowed if allows(request.python, python)]
        yield [python for python in allowed if not allows(request.python, python)]

    def _usual(self, day: datetime.date) -> str:
        """The newest Python that had been out for a year."""
        settled = [name for name, released in self._released.items() if released + _SETTLED_AFTER <= day]
        return max(settled, key=Version, default=min(self._released, key=Version))

    def _rank(self, python: str, usual: str, request: Request) -> tuple[bool, bool, bool, int]:
        """Not long outdated; then on this machine; then no newer than the usual one; then nearest to it."""
        distance = Version(python).minor - Version(usual).minor
        is_here = find_python(python) is not None
        is_unborn = self._released[python] > request.latest_day
        return distance <= -_IN_COMMON_USE or (is_unborn and not is_here), not is_here, distance > 0, abs(distance)

    def _is_too_new(self, candidate: Candidate) -> bool:
        """Whether the usual Python does better than this newer one, for which uv went back or fell to sources.

        Where a package has no wheel for a Python, uv takes any ancient release that happens to install.
        """
        request, usual = candidate.request, self._usual(candidate.request.day)
        if self.python or Version(candidate.python) <= Version(usual):
            return False
        if not all(allows(each, usual) for each in (request.python, *request.python_bounds)):
            return False
        other = self.solve(request, usual)
        if isinstance(other, NoSolution):
            return False
        is_unborn = self._released[candidate.python] > request.day
        return any(
            (is_unborn and not release.has_wheel)
            or (name in other.releases and Version(release.version) < Version(other.releases[name].version))
            for name, release in candidate.solution.releases.items()
        )

    def _flaws(self, candidate: Candidate) -> list[Release]:
        """The releases that have a wheel only for another Python, and those that were not asked for as pre-releases."""
        stable = {need.name for need in candidate.request.needs if not SpecifierSet(need.specifiers).prereleases}
        return [
            release
            for release in candidate.solution.releases.values()
            if (release.name in stable and Version(release.version).is_prerelease)
            or (not release.has_wheel and not self.python and self._has_other_wheels(release, candidate))
        ]

    def _has_other_wheels(self, release: Release, candidate: Candidate) -> bool:
        """Asks for two Pythons only: the usual one of the release's own day, and the one before."""
        usual = self._usual(release.uploaded or candidate.request.day)
        others = {usual, f"3.{Version(usual).minor - 1}"} - {candidate.python}
        return any(self._has_wheel(release, other) for other in sorted(others & self._released.keys()))

    def _may_mend(self, flaw: Release, python: str) -> bool:
        return Version(flaw.version).is_prerelease or self._has_wheel(flaw, python)

    def _ask_for_wheel(self, release: Release, python: str) -> bool:
        answer = solve([f"{release.name}=={release.version}"], Terms(python, may_build=False), no_deps=True)
        return isinstance(answer, Solution)


def allows(specifiers: str, python: str) -> bool:
    """Whether a range holds some release of a minor version of Python."""
    return not version_range(specifiers).is_disjoint(version_range(f"=={python}.*"))
