"""A best-first search for the cheapest changes that leave no obstacle."""

from __future__ import annotations

import heapq
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from compatcheck._advice.plan.changes import Changes, Mover
from compatcheck._advice.plan.obstacles import Obstacle, Obstacles, Way
from compatcheck._knowledge.index.read import Index
from compatcheck._model.report import VERDICTS, Finding

# What it costs to leave a finding in place: with advice to follow, or with nothing.
_BY_HAND, _LEFT = 80, {"broken": 100_000, "at-risk": 1_000}
# How many states a search looks at before it gives up.
_PATIENCE = 40


@dataclass(frozen=True)
class State:
    """`left` holds the obstacles that the plan will not clear, and `advice` what its fixes leave to do by hand."""

    changes: Changes = field(default_factory=dict)
    open: Mapping[str, Obstacle] = field(default_factory=dict)
    left: Mapping[str, Obstacle] = field(default_factory=dict)
    advice: tuple[tuple[str, str], ...] = ()
    cost: int = 0


class Search:
    def __init__(self, findings: Sequence[Finding], mover: Mover, index: Index) -> None:
        self._mover, self._findings = mover, {finding.id: finding for finding in findings}
        self._obstacles, self._options = Obstacles(findings, mover, index), cache(self._open_ways)
        self._goals = {key: each for key, each in self._obstacles.at_start.items() if each.id in self._findings}

    def solutions(self) -> Iterator[State]:
        """Cheapest first. Where that takes too long, the findings are settled one at a time, the worst first."""
        start = State(open=self._goals)
        yield from map(self._trimmed, self._cheapest(start, lambda state: not state.open))
        while start.open:
            settled = (next(self._cheapest(child, self._is_settled), None) for child in self._children(start))
            start = min(filter(None, settled), key=lambda state: state.cost + self._estimate(state))
        yield self._trimmed(start)

    def _is_settled(self, state: State) -> bool:
        return state.open.keys() <= self._goals.keys()

    def _cheapest(self, start: State, is_done: Callable[[State], bool]) -> Iterator[State]:
        order = itertools.count(1)
        heap, seen, patience = [(0.0, 0, start)], set(), _PATIENCE
        while heap and (patience := patience - 1):
            state = heapq.heappop(heap)[-1]
            if is_done(state):
                patience = _PATIENCE
                yield state
                continue
            for child in self._children(state):
                mark = (frozenset(child.changes.values()), frozenset(child.left))
                if mark not in seen and (promise := child.cost + self._estimate(child)) < float("inf"):
                    seen.add(mark)
                    heapq.heappush(heap, (promise, -next(order), child))

    def _children(self, state: State) -> Iterator[State]:
        """Takes first what a change has stirred up, to learn early whether that change can stand."""
        obstacle = min(state.open.values(), key=self._urgency)
        for way in obstacle.ways:
            if isinstance(child := self.along(state, way), State):
                advice = ((obstacle.id, way.advice),) if way.advice else ()
                yield replace(child, advice=child.advice + advice)
        if obstacle.key in self._goals:
            rest = {key: other for key, other in state.open.items() if other is not obstacle}
            left = {**state.left, obstacle.key: obstacle}
            yield replace(state, open=rest, left=left, cost=state.cost + self._leaving(obstacle))

    def _urgency(self, obstacle: Obstacle) -> tuple[int, bool, int]:
        """Records come before declared requirements, since their fixes name a version."""
        finding = self._findings[obstacle.id] if obstacle.key in self._goals else None
        return VERDICTS.index(finding.severity) if finding else -1, obstacle.id != obstacle.key, len(obstacle.ways)

    def _leaving(self, obstacle: Obstacle) -> int:
        """Where only a log is known, a fix by hand that a record ranks first is as good as its word."""
        finding = self._findings[obstacle.id]
        if finding.fixes and finding.fixes[0].by_hand and obstacle.origin != "requirement":
            return _BY_HAND if self._mover.facts.installation else 0
        return _LEFT.get(finding.severity, _BY_HAND)

    def along(self, state: State, way: Way) -> State | str:
        """The state that a way leads to, or why it is closed."""
        changes, cost = dict(state.changes), state.cost + way.penalty
        for change in way.changes:
            if isinstance(joined := self._mover.joined(changes, change), str):
                return joined
            cost += self._mover.cost(change.name) * (change.name not in changes)
            changes[change.name] = joined
        return self._moved(replace(state, cost=cost), changes, [change.name for change in way.changes])

    def _moved(self, state: State, changes: Changes, names: Sequence[str]) -> State:
        """What stood in the way at the start, and is no goal, was ignored by the user or is not being asked about."""
        outcomes = {**state.open, **state.left, **self._obstacles.after(changes, names)}
        tolerated = self._obstacles.at_start.keys() - self._goals.keys()
        standing = {key: obstacle for key, obstacle in outcomes.items() if obstacle and key not in tolerated}
        left = {key: standing.pop(key) for key in state.left if key in standing}
        return replace(state, changes=changes, open=standing, left=left)

    def _estimate(self, state: State) -> float:
        """Each obstacle's cheapest way, with a package's cost shared among all the obstacles that it could clear."""
        options = {obstacle: self._options(obstacle) for obstacle in state.open.values()}
        shared = Counter(name for each in options.values() for name in {name for names, _ in each for name in names})
        due = {name: self._mover.cost(name) / count for name, count in shared.items() if name not in state.changes}
        total = 0.0
        for obstacle, each in options.items():
            cheapest = self._leaving(obstacle) if obstacle.key in self._goals else float("inf")
            for names, penalty in each:
                cost = sum(due.get(name, 0) for name in names) + penalty / max(map(shared.__getitem__, names))
                cheapest = min(cheapest, cost)
            total += cheapest
        return total

    def _open_ways(self, obstacle: Obstacle) -> list[tuple[list[str], int]]:
        """The packages and the penalty of each way that is not closed from the start."""
        return [
            ([change.name for change in way.changes], way.penalty)
            for way in obstacle.ways
            if not any(isinstance(self._mover.joined({}, change), str) for change in way.changes)
        ]

    def _trimmed(self, state: State) -> State:
        """Without the changes that later ones made needless."""
        for name in state.changes:
            without = self._moved(state, {n: change for n, change in state.changes.items() if n != name}, [name])
            if not without.open:
                return self._trimmed(without)
        return state
