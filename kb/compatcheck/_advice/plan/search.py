"""A best-first search for the cheapest changes that leave no obstacle."""

from __future__ import annotations

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from compatcheck._advice.plan.changes import Change, Changes
from compatcheck._advice.plan.obstacles import Obstacle, Obstacles, Route
from compatcheck._advice.plan.stack import Stack
from compatcheck._model.report import VERDICTS, Finding

# What it costs to leave a failure in place: with advice to follow, unreported, or reported and with nothing to follow.
_BY_HAND, _UNREPORTED, _LEFT = 80, 500, {"broken": 100_000, "at-risk": 1_000}
# How many states a search looks at before it gives up.
_PATIENCE = 40


@dataclass(frozen=True)
class State:
    """`left` holds the obstacles that the plan will not clear, and `advice` what its fixes leave to do by hand.

    The changes to the `forced` packages are kept, though no known obstacle may call for them.
    """

    changes: Changes = field(default_factory=dict)
    open: Mapping[str, Obstacle] = field(default_factory=dict)
    left: Mapping[str, Obstacle] = field(default_factory=dict)
    advice: tuple[tuple[str, str], ...] = ()
    cost: int = 0
    forced: frozenset[str] = frozenset()


class Search:
    """Clears as many of the `goals` as it can.

    Of the other obstacles that stand at the start, those with a `tolerated` key may stay at no cost. One with an
    `unreported` key is cleared, if it can be, once a change touches one of its packages. Any other must be.
    Every solution makes the `required` changes, none of which may be closed.
    """

    def __init__(
        self,
        stack: Stack,
        obstacles: Obstacles,
        goals: Sequence[Finding],
        tolerated: Collection[str],
        unreported: Collection[str],
        required: Sequence[Change] = (),
    ) -> None:
        self._stack, self._obstacles, self._tolerated, self._unreported = stack, obstacles, tolerated, unreported
        self._findings = {finding.id: finding for finding in goals}
        self._goals = {key: each for key, each in obstacles.at_start.items() if each.id in self._findings}
        self._options = cache(self._open_routes)
        forced = frozenset(change.name for change in required)
        start = self.along(State(open=self._goals, forced=forced), Route(tuple(required), 0))
        assert isinstance(start, State)
        self.start = start

    def solutions(self) -> Iterator[State]:
        """Cheapest first. Where that takes too long, the findings are settled one at a time, the worst first."""
        start = self.start
        yield from map(self._trimmed, self._cheapest([start], _is_solved))
        while start.open:
            settled = (next(self._cheapest([child], self._is_settled), None) for child in self._children(start))
            given_up = replace(start, open={}, left={**start.left, **start.open})
            start = min(filter(None, settled), key=lambda state: state.cost + self._estimate(state), default=given_up)
        yield self._trimmed(start)

    def solutions_along(self, routes: Sequence[Route], origin: State | None = None) -> Iterator[State]:
        """The solutions in which one of these routes is taken, cheapest first. There may be none."""
        origin = origin or self.start
        forced = origin.forced | {change.name for route in routes for change in route.changes}
        starts = (self.along(replace(origin, forced=forced), route) for route in routes)
        yield from map(self._trimmed, self._cheapest((each for each in starts if isinstance(each, State)), _is_solved))

    def along(self, state: State, route: Route) -> State | str:
        """The state that a route leads to, or why it is closed."""
        changes, cost = dict(state.changes), state.cost + route.penalty
        for change in route.changes:
            joined = self._stack.joined(changes, change)
            if isinstance(joined, str):
                return joined
            if change.name not in changes:
                cost += self._stack.cost(change.name)
            cost += self._stack.cost_of_overriding(joined) - self._stack.cost_of_overriding(changes.get(change.name))
            changes[change.name] = joined
        return self._moved(replace(state, cost=cost), changes, [change.name for change in route.changes])

    def _is_settled(self, state: State) -> bool:
        return state.open.keys() <= self._goals.keys()

    def _cheapest(self, starts: Iterable[State], is_done: Callable[[State], bool]) -> Iterator[State]:
        order = itertools.count()
        heap = sorted((float(start.cost), -next(order), start) for start in starts)
        seen, patience = set(), _PATIENCE
        while heap and patience:
            patience -= 1
            state = heapq.heappop(heap)[-1]
            if is_done(state):
                patience = _PATIENCE
                yield state
                continue
            for child in self._children(state):
                mark = (frozenset(child.changes.values()), frozenset(child.left))
                if mark not in seen and (promise := child.cost + self._estimate(child)) < math.inf:
                    seen.add(mark)
                    heapq.heappush(heap, (promise, -next(order), child))

    def _children(self, state: State) -> Iterator[State]:
        """The states that deal with the most urgent obstacle: by each of its routes, and by leaving it."""
        obstacle = min(state.open.values(), key=self._urgency)
        for route in obstacle.routes:
            if isinstance(child := self.along(state, route), State):
                advice = ((obstacle.id, route.advice),) if route.advice else ()
                yield replace(child, advice=child.advice + advice)
        if (cost := self._cost_of_leaving(obstacle)) is not None:
            rest = {key: other for key, other in state.open.items() if other is not obstacle}
            yield replace(state, open=rest, left={**state.left, obstacle.key: obstacle}, cost=state.cost + cost)

    def _urgency(self, obstacle: Obstacle) -> tuple[int, bool, int]:
        """Lowest for what a change has stirred up, to learn early whether that change can stand.

        Records come before declared requirements, since their fixes name a version.
        """
        rank = VERDICTS.index(self._findings[obstacle.id].severity) if obstacle.key in self._goals else -1
        return rank, obstacle.id != obstacle.key, len(obstacle.routes)

    def _cost_of_leaving(self, obstacle: Obstacle) -> int | None:
        """None for an obstacle that must be cleared. With only a log to go by, a first fix by hand costs nothing."""
        if obstacle.key not in self._goals:
            return _UNREPORTED if obstacle.key in self._unreported else None
        finding = self._findings[obstacle.id]
        if finding.fixes and finding.fixes[0].by_hand and obstacle.origin != "requirement":
            return _BY_HAND if self._stack.facts.installation else 0
        return _LEFT.get(finding.severity, _BY_HAND)

    def _moved(self, state: State, changes: Changes, names: Sequence[str]) -> State:
        """The state with these changes, once the checks that bear on the named packages are repeated."""
        outcomes = {**state.open, **state.left, **self._obstacles.after(changes, names)}
        standing = {key: obstacle for key, obstacle in outcomes.items() if obstacle and key not in self._tolerated}
        left = {key: standing.pop(key) for key in state.left if key in standing}
        return replace(state, changes=changes, open=standing, left=left)

    def _estimate(self, state: State) -> float:
        """The cost still to come: each obstacle's cheapest route, a package's cost shared among all it could clear."""
        options = {obstacle: self._options(obstacle) for obstacle in state.open.values()}
        shared = Counter(name for each in options.values() for name in {name for names, _ in each for name in names})
        due = {name: self._stack.cost(name) / count for name, count in shared.items() if name not in state.changes}
        total = 0.0
        for obstacle, each in options.items():
            leaving = self._cost_of_leaving(obstacle)
            cheapest = math.inf if leaving is None else leaving
            for names, penalty in each:
                cost = sum(due.get(name, 0) for name in names) + penalty / max(shared[name] for name in names)
                cheapest = min(cheapest, cost)
            total += cheapest
        return total

    def _open_routes(self, obstacle: Obstacle) -> list[tuple[list[str], int]]:
        """The packages and the penalty of each route that is not closed from the start."""
        return [
            ([change.name for change in route.changes], route.penalty)
            for route in obstacle.routes
            if not any(isinstance(self._stack.joined({}, change), str) for change in route.changes)
        ]

    def _trimmed(self, state: State) -> State:
        """The state without the changes that later ones made needless."""
        for name in state.changes:
            if name in state.forced:
                continue
            without = self._moved(state, {n: change for n, change in state.changes.items() if n != name}, [name])
            if not without.open:
                return self._trimmed(without)
        return state


def _is_solved(state: State) -> bool:
    return not state.open
