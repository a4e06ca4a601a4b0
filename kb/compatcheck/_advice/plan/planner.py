"""Works out the plan for a report, and each fix by itself, with the same search and the same checks."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from compatcheck._advice.installers import without_foreign_project
from compatcheck._advice.installers.pip import pip_arguments
from compatcheck._advice.order import Order
from compatcheck._advice.plan.builds import Builds
from compatcheck._advice.plan.obstacles import Obstacle, Obstacles, Route
from compatcheck._advice.plan.ordering import Ordering, Procedure
from compatcheck._advice.plan.protected import Protected
from compatcheck._advice.plan.search import Search, State
from compatcheck._advice.plan.shared_files import survivor_of
from compatcheck._advice.plan.stack import Stack
from compatcheck._checks.records import is_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Plan, Remedy, Report

_MOST_TRIED = 5


@dataclass(frozen=True)
class _Candidate:
    """A plan, with what the report says beside it."""

    plan: Plan | None
    steps: tuple[str, ...]
    collisions: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def cleared(self) -> int:
        return len(self.plan.clears) if self.plan else 0


class Planner:
    def __init__(self, report: Report, index: Index, ignore: Collection[str], keep: Collection[str]) -> None:
        self._report, self._index = report, index
        self._facts = facts = without_foreign_project(report.facts)
        builds = Builds(facts, index)
        self._stack = Stack(facts, index, builds, Protected(facts, index, keep, builds))
        self._ordering = Ordering(self._stack, index, report.drift)
        self._findings = [finding for finding in report.findings if finding.place != "lock"]
        self._goals = [finding for finding in self._findings if finding.origin != "files"]
        self._obstacles = Obstacles(self._goals, self._stack, index)
        # A log shows one failure, while its versions may hold others that a check of the environment would report.
        reported = {finding.id for finding in self._goals}
        self._unreported = {
            key
            for key, obstacle in self._obstacles.at_start.items()
            if obstacle.id not in reported and obstacle.origin != "requirement" and not is_ignored(obstacle.id, ignore)
        }
        self._refuted: dict[tuple[str, ...], str] = {}

    def planned(self, *, verify: bool) -> Report:
        """The report with its plan and its remedies. With `verify`, only a plan that a dry run bears out is given."""
        candidates = self._candidates()
        best = next(candidates)
        as_good = itertools.takewhile(lambda other: other.cleared >= best.cleared, candidates)
        choices = itertools.islice(itertools.chain([best], as_good), _MOST_TRIED)
        if not best.plan:
            chosen = best
        elif verify:
            chosen = self._first_verified(choices, best)
        else:
            chosen = next((each for each in choices if each.plan and each.plan.commands), best)
        explained = [*self._report.findings, *(lead for lead in self._report.leads if lead.matched)]
        return replace(
            self._report,
            plan=chosen.plan,
            steps=chosen.steps,
            collisions=chosen.collisions,
            notes=(*self._report.notes, *chosen.notes),
            remedies=tuple(remedy for each in explained for fix in each.fixes if (remedy := self._remedy(each, fix))),
        )

    def _first_verified(self, choices: Iterator[_Candidate], best: _Candidate) -> _Candidate:
        from compatcheck._advice.plan.dry_run import fault_of  # slow to load, and needed only here

        faults: list[str] = []
        for candidate in choices:
            assert candidate.plan
            fault = fault_of(candidate.plan, self._facts, self._index, self._stack.protected)
            if not fault:
                plan = replace(candidate.plan, verified=True)
                return replace(candidate, plan=plan, notes=(*candidate.notes, *faults))
            self._refuted[candidate.plan.install] = fault
            faults.append(f"Installing {' '.join(candidate.plan.install)} was ruled out by a dry run: {fault}.")
        return _Candidate(None, self._steps_by_hand(self._findings), (*best.collisions, *faults), ())

    def _search(self, goals: Sequence[Finding], cleared: Collection[str]) -> Search:
        """A search that may leave alone whatever stands at the start, except the findings with these ids."""
        others = {key for key, obstacle in self._obstacles.at_start.items() if obstacle.id not in cleared}
        return Search(self._stack, self._obstacles, goals, others - self._unreported, self._unreported)

    def _candidates(self) -> Iterator[_Candidate]:
        """Cheapest first. There is always one, though it may have no plan."""
        search = self._search(self._goals, {finding.id for finding in self._goals})
        seen = set()
        for state in search.solutions():
            candidate = self._candidate(state, search)
            if candidate.plan not in seen:
                seen.add(candidate.plan)
                yield candidate

    def _candidate(self, state: State, search: Search) -> _Candidate:
        left = {obstacle.id for obstacle in state.left.values()}
        culprits = [name for finding in self._goals if finding.id not in left for name in finding.subjects]
        order = self._ordering.order(state.changes, culprits)
        for finding in self._findings:
            if finding.origin != "files":
                continue
            if survivor := survivor_of(finding, state.changes, self._stack, self._index):
                others = [name for name in finding.subjects if name != survivor.name]
                order = replace(order, remove=(*order.remove, *others), restore=(*order.restore, survivor))
            else:
                left.add(finding.id)
        cleared = [finding for finding in self._findings if finding.id not in left]
        uncleared = [finding for finding in self._findings if finding.id in left]
        procedure = self._procedure(order, cleared)
        steps = [*procedure.steps, *(f"{advice} ({name})" for name, advice in state.advice)]
        if procedure.refusal:
            steps.insert(0, f"There is no command for this plan, as {procedure.refusal}.")
        by_hand = {finding.id for finding in uncleared if _step_by_hand(finding.fixes)}
        stuck = {obstacle.id: obstacle for obstacle in state.left.values() if obstacle.id not in by_hand}
        return _Candidate(
            plan=self._plan(order, procedure, cleared),
            steps=tuple(dict.fromkeys([*steps, *self._steps_by_hand(uncleared)])),
            collisions=tuple(_collision(obstacle, state, search) for obstacle in stuck.values()),
            notes=procedure.notes,
        )

    def _procedure(self, order: Order, cleared: Sequence[Finding]) -> Procedure:
        """A sync where the lock has none of the findings, and otherwise the order's own commands."""
        only_drift = cleared and not order.restore and all(finding.place == "environment" for finding in cleared)
        sync = self._ordering.sync() if only_drift else None
        return sync or self._ordering.procedure(order)

    def _plan(self, order: Order, procedure: Procedure, cleared: Sequence[Finding]) -> Plan | None:
        if not (order.install or order.remove or order.restore):
            return None
        afresh = [each.name for each in order.restore if each not in order.install]
        return Plan(
            install=self._arguments(order),
            remove=tuple(dict.fromkeys([*order.remove, *afresh])),
            commands=procedure.commands,
            clears=tuple(finding.id for finding in cleared),
        )

    def _arguments(self, order: Order) -> tuple[str, ...]:
        return tuple(pip_arguments(list(dict.fromkeys([*order.restore, *order.install, *order.hold])), self._facts))

    def _steps_by_hand(self, findings: Sequence[Finding]) -> tuple[str, ...]:
        return tuple(f"{step} ({finding.id})" for finding in findings if (step := _step_by_hand(finding.fixes)))

    def _remedy(self, finding: Finding, fix: Fix) -> Remedy | None:
        """How to carry out one fix, with all else that must then move. None if that is not for an installer."""
        if fix.by_hand:
            return None
        if finding.place == "lock":
            return Remedy(finding.id, fix, refusal="it is the lockfile that must change: run `compatcheck lock`")
        routes = self._obstacles.routes_of(fix)
        if not routes:
            return None
        search = self._search([], {finding.id})
        state = next(search.solutions_along(routes), None)
        if state is None:
            return Remedy(finding.id, fix, refusal=_why_closed(routes[-1], State(), search))
        order = self._ordering.order(state.changes, finding.subjects)
        if fault := self._refuted.get(self._arguments(order)):
            return Remedy(finding.id, fix, refusal=f"a dry run showed that {fault}")
        procedure = self._ordering.procedure(order)
        remarks = (*(advice for _, advice in state.advice), *procedure.steps)
        return Remedy(finding.id, fix, procedure.commands, procedure.refusal, remarks)


def _step_by_hand(fixes: Sequence[Fix]) -> str | None:
    """The best fix that no installer can carry out."""
    return next((fix.advice or f"Move to {' and '.join(fix.require)}." for fix in fixes if fix.by_hand), None)


def _collision(obstacle: Obstacle, state: State, search: Search) -> str:
    reasons = [
        f"{' '.join(map(str, route.changes))} is ruled out, as {_why_closed(route, state, search)}."
        for route in obstacle.routes
    ]
    return " ".join([f"No plan clears {obstacle.id}.", *reasons])


def _why_closed(route: Route, state: State, search: Search) -> str:
    outcome = search.along(state, route)
    if isinstance(outcome, str):
        return outcome
    clashes = (key if other.origin == "requirement" else other.id for key, other in outcome.open.items())
    return f"it collides with: {'; '.join(dict.fromkeys(clashes))}"
