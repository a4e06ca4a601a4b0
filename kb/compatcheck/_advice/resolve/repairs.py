"""Turns a finding into candidates that may be free of it, the least disturbing first."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from packaging.version import Version

from compatcheck._advice.resolve.concessions import blamed, reaching
from compatcheck._advice.resolve.dating import PINS_STAY_CURRENT
from compatcheck._advice.resolve.gpu import concerns_gpu, nearest_torch
from compatcheck._advice.resolve.request import Candidate, Need, Request
from compatcheck._advice.resolve.solver import Refusals, Solver
from compatcheck._advice.throwaway import Solution
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import Clause, is_build, is_package, name_in, version_range
from compatcheck._model.facts import Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_MOST_OVERRIDDEN = 12
_COMPANIONS_FOLLOW = datetime.timedelta(days=7)
"""The packages that are released with another, as torchvision is with torch, are out by then."""
_DAYS_AROUND = (-180, -540, 120)
"""From the date, when to look for a release that has a name whose history is not known."""


@dataclass(frozen=True)
class Repairs:
    """Where the date `is_guessed`, a name that the project's code uses may move it back."""

    solver: Solver
    index: Index
    is_guessed: bool

    def candidates(self, finding: Finding, candidate: Candidate, facts: Facts, *, forcing: bool) -> Iterator[Candidate]:
        """Ranges that the project gives come last to give way, and those that it declares only when `forcing`."""
        fixes = self._fixes(finding, candidate, facts)
        if self.is_guessed and finding.origin in ("history", "record", "code") and len(finding.subjects) == 1:
            yield from filter(None, (self._at_earlier_day(fix, finding, candidate) for fix in fixes[:1]))
        requests = [request for fix in fixes for request in self._bounded(fix, finding, candidate)]
        for request in requests:
            outcome = self._solved(request, candidate)
            if isinstance(outcome, Candidate):
                yield outcome
        yield from filter(None, (self._forced(request, candidate, forcing) for request in requests))

    def at_no_cost(self, finding: Finding, candidate: Candidate) -> Iterator[Candidate]:
        """Candidates of the same date and Python in which only packages move that the project does not name."""
        if finding.chain:  # a name in code that is not the main code
            return
        named, old = {need.name for need in candidate.request.needs}, candidate.solution.releases
        fixes = (fix for fix in finding.fixes if _is_for_uv(fix))
        for request in (request for fix in fixes for request in self._bounded(fix, finding, candidate)):
            if request.needs != candidate.request.needs or request.left_out != candidate.request.left_out:
                continue
            answer = self.solver.solve(request, candidate.python)
            if isinstance(answer, Solution) and all(answer.releases.get(name) == old.get(name) for name in named):
                yield Candidate(request, candidate.python, answer)

    def _fixes(self, finding: Finding, candidate: Candidate, facts: Facts) -> list[Fix]:
        is_torchs = concerns_gpu(finding) and "torch" in finding.subjects
        if is_torchs and (fix := nearest_torch(facts, self.index)):
            return [fix]
        fixes = [fix for fix in finding.fixes if _is_for_uv(fix)]
        return fixes if fixes or finding.origin != "code" else list(self._by_dates(finding, candidate))

    def _by_dates(self, finding: Finding, candidate: Candidate) -> Iterator[Fix]:
        """Where no boundary is known: the newer of two packages as of the older's day, or one around the date."""
        chosen = candidate.solution.releases
        sides = [chosen[name] for name in finding.subjects if name in chosen and chosen[name].uploaded]
        if not sides:
            return
        moving = max(sides, key=lambda release: str(release.uploaded))
        days = [release.uploaded for release in sides if release != moving]
        is_large = self.index.aliases.subject(moving.name) in self.index.document("plan")["large"]
        if is_large and not days and finding.severity != "broken":
            return  # each guess would download gigabytes, for code that may never run
        versions = {moving.version}
        for day in days or [candidate.request.day + datetime.timedelta(days=each) for each in _DAYS_AROUND]:
            other = self.solver.alone(moving.name, [candidate.python], day)
            if other and other.version not in versions:
                versions.add(other.version)
                operator = "<=" if Version(other.version) < Version(moving.version) else ">="
                yield Fix(require=(f"{moving.name} {operator}{Version(other.version).public}",))

    def _at_earlier_day(self, fix: Fix, finding: Finding, candidate: Candidate) -> Candidate | None:
        request, clause = candidate.request, fix.clauses[0]
        if not is_package(clause.subject) or not clause.range or not clause.alternatives:
            return None
        last = self.solver.alone(clause.subject + clause.alternatives[-1], self.solver.pythons(request))
        if not last or not last.uploaded or last.uploaded + PINS_STAY_CURRENT >= request.day:
            return None
        why = f"the code is of the time of {last.name} {last.version} or before ({finding.title})"
        earlier = replace(request, bounds=(*request.bounds, f"{last.name}<={Version(last.version).public}"))
        outcome = self.solver.attempt(earlier.dated(last.uploaded + PINS_STAY_CURRENT, why))
        return outcome if isinstance(outcome, Candidate) else None

    def _bounded(self, fix: Fix, finding: Finding, candidate: Candidate) -> list[Request]:
        """The request with a fix's clauses, once for each range that an `or` offers."""
        requests = [candidate.request]
        for clause in fix.clauses:
            if not is_build(clause.subject):
                requests = [new for old in requests for new in _with_clause(old, clause, finding, candidate)]
        return requests

    def _solved(self, request: Request, old: Candidate) -> Candidate | Refusals:
        """The outcome at the date or, if a new bound asks for a later release, with few that are later."""
        outcome = self.solver.attempt(request, old.python)
        if isinstance(outcome, Candidate):
            return outcome
        new = [*request.bounds[len(old.request.bounds) :], *(need.text for need in _added(request, old))]
        pythons = self.solver.pythons(request)
        oldest = (self.solver.alone(text, pythons, oldest=True) for text in new)
        days = [release.uploaded for release in oldest if release and release.uploaded]
        horizon = max([*days, request.latest_day])
        if horizon == request.day and request.day not in days:
            return outcome
        ahead = replace(request, day=horizon + _COMPANIONS_FOLLOW, later={})
        refusals = {}
        for python in sorted(pythons, key=lambda python: abs(Version(python).minor - Version(old.python).minor)):
            answer = self.solver.solve(ahead, python, preferring=old.solution)
            if not isinstance(answer, Solution):
                refusals[python] = answer
                continue
            for release in answer.releases.values():
                request = reaching(request, release)
            return self.solver.attempt(request, python)
        return Refusals(refusals)

    def _forced(self, request: Request, old: Candidate, forcing: bool) -> Candidate | None:
        """A candidate for which the project's ranges gave way: those on the bounded packages, then those in the way."""
        new = request.bounds[len(old.request.bounds) :]
        why = f"it rules out {' and '.join(new) or 'the fix'}"
        in_the_way = [need for need in request.stated(set(map(name_in, new))) if _excludes(need, new)]
        for _ in range(_MOST_OVERRIDDEN):
            if any(need.standing == "assumed" or (need.standing == "declared" and not forcing) for need in in_the_way):
                break
            for need in in_the_way:
                request = request.loosened(need, why)
            outcome = self._solved(request, old)
            if isinstance(outcome, Candidate):
                return outcome if any(reason.text.endswith(why) for reason in request.reasons) else None
            culprits = (
                [each for each in blamed(request, one) if each.specifiers] for one in outcome.by_python.values()
            )
            in_the_way = next(filter(None, culprits), [])[-1:]
            if not in_the_way:
                break
        return None


def _is_for_uv(fix: Fix) -> bool:
    subjects = [clause.subject for clause in fix.clauses if not is_build(clause.subject)]
    return bool(subjects) and all(is_package(subject) or subject == "python" for subject in subjects)


def _with_clause(request: Request, clause: Clause, finding: Finding, candidate: Candidate) -> Iterator[Request]:
    name, why = clause.subject, f"{finding.title} ({finding.id})"
    if name == "python":
        for part in clause.alternatives:
            bounded = replace(request, python_bounds=(*request.python_bounds, part))
            yield bounded.because("bound", f"Python {part}: {why}")
        return
    if clause.versions.is_empty:
        yield request.without(name, why)
        return
    if name in request.left_out:
        return
    if name not in candidate.solution.releases:
        request = request.adding(name, finding.title.partition(", and ")[0])
    for part in reversed(clause.alternatives or [""]):
        bounded = replace(request, bounds=(*request.bounds, name + part))
        yield bounded.because("bound", f"{name}{part}: {why}", name) if part else request


def _added(request: Request, old: Candidate) -> Sequence[Need]:
    return request.needs[len(old.request.needs) :]


def _excludes(need: Need, bounds: Sequence[str]) -> bool:
    others = (Need(bound, "") for bound in bounds if name_in(bound) == need.name)
    return any(version_range(need.specifiers).is_disjoint(version_range(other.specifiers)) for other in others)
