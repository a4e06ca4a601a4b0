"""What may give way when a request has no solution. Each step is recorded in the request's reasons."""

from __future__ import annotations

import datetime
import re
from bisect import bisect_left
from dataclasses import replace

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._advice.resolve.request import Candidate, Need, Request
from compatcheck._advice.resolve.solver import Refusals, Solver
from compatcheck._advice.throwaway import NoSolution, Release, Solution
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in, normalize

MOST_CONCESSIONS = 100
_STEP = datetime.timedelta(days=30)


class Concessions:
    """The date may move only if it `may_move`: one that the user gave is kept."""

    def __init__(self, solver: Solver, index: Index, *, may_move: bool) -> None:
        self._solver, self._table, self._may_move = solver, index.document("resolve"), may_move

    def settled(self, request: Request, first: str | None = None) -> Candidate | tuple[Request, Refusals]:
        """A candidate after as few concessions as will do, or else the last request and why it failed."""
        steps = (self._unbuildable, self._unavailable, self._additions, self._later_day, self._hints, self._old_pip)
        for _ in range(MOST_CONCESSIONS):
            outcome = self._solver.attempt(request, first)
            if isinstance(outcome, Candidate):
                return outcome
            changed = next(filter(None, (step(request, outcome) for step in steps)), None)
            if changed is None:
                break
            request = changed
        assert isinstance(outcome, Refusals)
        return request, outcome

    def past_failed_build(self, request: Request, pin: str, python: str) -> Request | None:
        """The request with the next release that has a wheel in place of this one, or else without the package."""
        name, _, version = pin.partition("==")
        if name in request.left_out:
            return None
        if name in self._table["built_after_torch"]:
            return request.without(name, f"it is built against torch, so install {pin} last, with --no-build-isolation")
        wheel = self._solver.alone(f"{name}>{version}", [python], oldest=True)
        if not wheel:
            return request.without(name, f"{version} has no wheel, and its source failed to build here")
        why = f"{version} failed to build here, and {wheel.version} is the next with a wheel"
        for need in request.stated([name]):
            request = request.loosened(need, why)
        request = reaching(request.overriding(f"{name}=={wheel.version}"), wheel)
        return request if request.reasons[-1].package == name else request.because("overrode", f"{name} {why}", name)

    def _unbuildable(self, request: Request, refusals: Refusals) -> Request | None:
        failed = [(python, each.unbuildable) for python, each in refusals.by_python.items() if each.unbuildable]
        return self.past_failed_build(request, failed[0][1], failed[0][0]) if failed else None

    def _unavailable(self, request: Request, refusals: Refusals) -> Request | None:
        """Mends a need that cannot be met even alone: it is newer than the date, or the index lacks it."""
        pythons = self._solver.pythons(request)
        for need in blamed(request, *refusals.by_python.values()):
            if self._solver.alone(need.text, pythons, request.later.get(need.name, request.day)):
                continue
            release = self._solver.alone(need.text, pythons, oldest=True) or self._solver.alone(need.text, pythons)
            if release and release.uploaded and release.uploaded >= request.day:
                if need.standing == "added":
                    return reaching(request, release)
                if self._may_move:
                    return request.dated(_after(release.uploaded), f"{need.text} ({need.source}) is no older")
            elif changed := self._nearest(request, need, pythons):
                return changed
        return None

    def _nearest(self, request: Request, need: Need, pythons: list[str]) -> Request | None:
        """The request with the nearest release for a pin that the index lacks. A mere hint may be left out."""
        if need.standing == "assumed":
            return None
        pinned = pinned_version(need)
        why = "the index has no such release that installs here"
        if pinned and (release := self._solver.alone(f"{need.name}>={pinned.base_version}", pythons, oldest=True)):
            return reaching(request.loosened(need, why, f"=={release.version}"), release)
        if need.specifiers and (pinned or need.standing != "declared") and self._solver.alone(need.name, pythons):
            return request.loosened(need, why)
        return None if need.standing == "declared" else request.without(need.name, why)

    def _additions(self, request: Request, refusals: Refusals) -> Request | None:
        """Leaves out a package that was added for an import, if the project's own requirements do better without."""
        own = tuple(need for need in request.needs if need.standing != "added")
        base = self._solver.attempt(replace(request, needs=own)) if own != request.needs else None
        if not isinstance(base, Candidate) or base.python not in refusals.by_python:
            return None
        added = [need for need in blamed(request, refusals.by_python[base.python]) if need.standing == "added"]
        return request.without(added[-1].name, "no release of that date goes with the rest") if added else None

    def _later_day(self, request: Request, refusals: Refusals) -> Request | None:
        """The request as of about the first later day with a solution, on the first Python that has one today."""

        def is_solved(day: datetime.date, python: str) -> bool:
            return isinstance(self._solver.solve(replace(request, day=day), python), Solution)

        today = datetime.date.today()
        if not self._may_move or request.day >= today:
            return None
        python = next((each for each in refusals.by_python if is_solved(today, each)), None)
        if python is None:
            return None
        days = [*(request.day + _STEP * count for count in range(1, (today - request.day) // _STEP)), today]
        first = bisect_left(days, True, hi=len(days) - 1, key=lambda day: is_solved(day, python))
        return request.dated(days[first], f"the requirements had no solution on {request.day}")

    def _is_solved(self, request: Request) -> bool:
        return isinstance(self._solver.attempt(request), Candidate)

    def _hints(self, request: Request, refusals: Refusals) -> Request | None:
        """Lets a README's or conda's version give way, and then the package."""
        for refusal in refusals.by_python.values():
            hints = [need for need in blamed(request, refusal) if need.standing == "suggested"]
            if ranged := [need for need in hints if need.specifiers]:
                return request.loosened(ranged[-1], "it collides with the other requirements")
            if hints:
                return request.without(hints[-1].name, "it collides with the other requirements")
        return None

    def _old_pip(self, request: Request, refusals: Refusals) -> Request | None:
        """Lets the project's pin win over what its packages ask for, as it did under the pip of its day."""
        if request.day >= datetime.date.fromisoformat(self._table["pip"]["strict_since"]):
            return None
        for need in blamed(request, *refusals.by_python.values()):
            is_alone = len(request.stated([need.name])) == 1
            if is_alone and self._is_solved(changed := request.overriding(need.text)):
                why = (
                    f"what other packages ask of {need.name}: the pip of that date let {need.text} ({need.source}) win"
                )
                return changed.because("overrode", why, need.name)
        return None


def blamed(request: Request, *refusals: NoSolution) -> list[Need]:
    """The needs and constraints whose packages uv names in its reasoning."""
    reasoning = " ".join(refusal.message.partition("\nhint:")[0] for refusal in refusals)
    names = {normalize(word.rstrip(".")) for word in re.findall(r"[A-Za-z0-9][\w.-]*", reasoning)}
    return [need for need in request.needs + request.constraints if name_in(need.text) in names]


def pinned_version(need: Need) -> Version | None:
    """The version of `name==1.2` or `name==1.2.*`."""
    exact = [each.version for each in SpecifierSet(need.specifiers) if each.operator == "=="]
    return Version(exact[0].removesuffix(".*")) if exact else None


def reaching(request: Request, release: Release) -> Request:
    """The request with a day of its own for a release that is newer than the date."""
    if not release.uploaded or release.uploaded < request.day:
        return request
    return replace(request, later={**request.later, release.name: _after(release.uploaded)})


def _after(day: datetime.date) -> datetime.date:
    """The next day, by the end of which a file of that day (UTC) exists in every time zone."""
    return day + datetime.timedelta(days=1)
