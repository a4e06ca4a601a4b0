"""What stands between a stack and a clean verdict after some changes, and the routes past each obstacle."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from packaging.requirements import Requirement

from compatcheck._advice.plan.changes import Change, Changes
from compatcheck._advice.plan.stack import Stack
from compatcheck._checks.requirements import declared_requirements, is_unmet
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import Clause, is_package, normalize, subject_in, version_range
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Installation
from compatcheck._model.record import Entry, Fix, Pairing, subjects_of
from compatcheck._model.report import Finding, Origin

# Added to the cost of the packages that a fix moves.
_PER_RANK, _NOT_RUN, _LOOSE, _LAST_RESORT = 2, 3, 20, 70


@dataclass(frozen=True)
class Route:
    """One fix, as changes. `penalty` is added to their cost, and `advice` is what is left to be done by hand."""

    changes: tuple[Change, ...]
    penalty: int
    advice: str = ""


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A check that fails. `key` is unique, and `id` is that of the finding which a report would show for it."""

    key: str
    id: str
    origin: Origin
    routes: tuple[Route, ...]


Check = Callable[[Evaluator, Changes], Obstacle | None]


def _moved_by(fixes: Sequence[Fix]) -> list[str]:
    return [clause.subject for fix in fixes for clause in fix.clauses]


class Obstacles:
    """Knows which checks each package bears on, so that a change repeats only those.

    The fixes among the `last_resorts` are taken only where the others cost much more.
    """

    def __init__(
        self, findings: Sequence[Finding], stack: Stack, index: Index, last_resorts: Collection[Fix] = ()
    ) -> None:
        self._stack, self._index, self._last_resorts = stack, index, last_resorts
        self._checks: dict[str, dict[str, Check]] = defaultdict(dict)
        self._bearing: dict[str, set[str]] = defaultdict(set)
        self._outcomes: dict[tuple[object, ...], Obstacle | None] = {}
        self._watched: set[str] = set()
        self._changed: set[str] = set()
        self._found: set[str] = set()
        self._reported = {finding.id for finding in findings}
        # An entry that is false now matters only once one of its packages changes, and most never do.
        now = Evaluator(stack.after({}), stack.aliases)
        present = (subject for subject, fact in stack.facts.known.items() if fact.present)
        self._watch(present, lambda when: now.holds_all(when) is not False)
        if stack.facts.installation:
            self._watch_requirements(stack.facts.installation)
        # A finding that the facts alone do not show came from a log, from the code, or from running the imports.
        outcomes = self.after({}, self._checks)
        shown = {obstacle.id for obstacle in outcomes.values() if obstacle}
        if observed := [finding for finding in findings if finding.id not in shown]:
            for finding in observed:
                subjects = [*finding.subjects, *_moved_by(finding.fixes)]
                self._add(f"observed {finding.id}", subjects, partial(self._observed, finding))
            outcomes = self.after({}, self._checks)
        self.at_start = {key: obstacle for key, obstacle in outcomes.items() if obstacle}
        self._found = set(self.at_start)
        self._outcomes.clear()  # they came before `_found` was known

    def after(self, changes: Changes, moved: Iterable[str]) -> dict[str, Obstacle | None]:
        """The outcome of each check that the `moved` packages bear on."""
        subjects = {self._stack.aliases.subject(name) for name in moved}
        self._watch((name for name, change in changes.items() if change.specifiers is not None), lambda _: True)
        if new := set(map(self._package_of, changes)) - self._changed:
            self._changed |= new
            self._load(self._watched, lambda when: any(self._package_of(subject_in(text)) in new for text in when))
        evaluator = Evaluator(self._stack.after(changes), self._stack.aliases)
        checks = {key: check for subject in sorted(subjects) for key, check in self._checks.get(subject, {}).items()}
        changed = [(self._stack.aliases.subject(name), change) for name, change in changes.items()]
        outcomes = {}
        for key, check in checks.items():
            mark = (key, *(change for subject, change in changed if subject in self._bearing[key]))
            if mark not in self._outcomes:
                self._outcomes[mark] = check(evaluator, changes)
            outcomes[key] = self._outcomes[mark]
        return outcomes

    def routes_of(self, fix: Fix) -> list[Route]:
        """The routes that carry out one fix on the stack as it is; none if it needs more than an installer."""
        evaluator = Evaluator(self._stack.facts, self._stack.aliases)
        return [Route(changes, 0) for changes in self._as_changes(fix, evaluator) if changes]

    def _add(self, key: str, subjects: Iterable[str], check: Check) -> None:
        for package in map(self._package_of, subjects):
            self._checks[package][key] = check
            self._bearing[key].add(package)

    def _package_of(self, subject: str) -> str:
        package = subject.removeprefix("build:").partition(".")[0] if subject.startswith("build:") else subject
        return self._stack.aliases.subject(package)

    def _watch(self, names: Iterable[str], wanted: Callable[[list[str]], bool]) -> None:
        """Add the entries about those of these packages that are new, if their `when` is `wanted`."""
        if new := {subject for name in names for subject in (name, self._stack.aliases.subject(name))} - self._watched:
            self._watched |= new
            self._load(new, wanted)

    def _load(self, subjects: Collection[str], wanted: Callable[[list[str]], bool]) -> None:
        for entry in self._index.entries_about(subjects, wanted):
            if not entry.is_only_a_note:
                self._add(entry.id, [*subjects_of(entry), *_moved_by(entry.fixes)], partial(self._recorded, entry))

    def _watch_requirements(self, installation: Installation) -> None:
        """What the user's own checkout requires is a pin, which a plan may override, unless it is unmet already."""
        for name, requirement in declared_requirements(installation):
            wanted = normalize(requirement.name)
            if not installation.distributions[name].source or is_unmet(requirement, self._stack.facts.about(wanted)):
                key = f"{name} requires {requirement}"
                self._add(key, [name, wanted], partial(self._required, key, name, requirement))

    def _recorded(self, entry: Entry, evaluator: Evaluator, changes: Changes) -> Obstacle | None:
        """An obstacle if a check would report the entry. A record that was found stays one until it is false."""
        judgement = evaluator.judge(entry)
        if judgement.truth is None:
            stands = entry.id in self._found and not isinstance(entry, Pairing)
        else:
            stands = judgement.truth and (entry.id in self._reported or bool(evaluator.evaluate([entry])[0]))
        if not stands:
            return None
        finding = evaluator.finding(entry, judgement, "broken")
        return Obstacle(entry.id, entry.id, finding.origin, self._routes(finding, evaluator))

    def _observed(self, finding: Finding, evaluator: Evaluator, changes: Changes) -> Obstacle | None:
        """An obstacle until the changes have carried out one of the finding's fixes."""
        moved = {self._stack.aliases.subject(name) for name in changes}
        for fix in finding.fixes:
            tried = any(self._stack.aliases.subject(clause.subject) in moved for clause in fix.clauses)
            if tried and evaluator.holds_all(fix.require):
                return None
        return Obstacle(f"observed {finding.id}", finding.id, finding.origin, self._routes(finding, evaluator))

    def _required(
        self, key: str, name: str, requirement: Requirement, evaluator: Evaluator, changes: Changes
    ) -> Obstacle | None:
        """An obstacle if a package that stays has this requirement unmet. The installer sees to those that move."""
        wanted = normalize(requirement.name)
        fact = evaluator.facts.about(wanted)
        if name in changes or not is_unmet(requirement, fact):
            return None
        routes = [Route((Change(wanted, str(requirement.specifier)),), 0)]
        version, was = evaluator.facts.about(name).version, self._stack.installed(wanted)
        if version and was and wanted in changes and fact.present:
            upward = fact.versions.is_subset(version_range(f">{was.public}"))
            routes.append(Route((Change(name, f"{'>' if upward else '<'}{version.public}", loose=True),), _LOOSE))
        return Obstacle(key, f"requirements/{wanted}", "requirement", tuple(routes))

    def _routes(self, finding: Finding, evaluator: Evaluator) -> tuple[Route, ...]:
        unproved = 0 if finding.evidence == "reproduced" else _NOT_RUN
        return tuple(
            Route(changes, rank * _PER_RANK + unproved + (_LAST_RESORT if fix in self._last_resorts else 0), fix.advice)
            for rank, fix in enumerate(finding.fixes)
            for changes in self._as_changes(fix, evaluator)
            if changes
        )

    def _as_changes(self, fix: Fix, evaluator: Evaluator) -> Iterator[tuple[Change, ...]]:
        """One set of changes for each choice among the fix's alternatives; none if it needs more than an installer."""
        # A clause on a build says what the move is meant to bring; the checks that follow see whether it does.
        unmet = [c for c in fix.clauses if not evaluator.holds(c) and not c.subject.startswith("build:")]
        if all(is_package(clause.subject) for clause in unmet):
            for choice in itertools.product(*(self._alternatives(clause, evaluator) for clause in unmet)):
                yield tuple(itertools.chain(*choice))

    def _alternatives(self, clause: Clause, evaluator: Evaluator) -> list[list[Change]]:
        """The changes for each range that the clause allows. Every installed build moves, as any may be loaded."""
        aliases = self._stack.aliases
        builds = aliases.facts_about(aliases.subject(clause.subject), evaluator.facts)
        names = [fact.subject for fact in builds if fact.present]
        if clause.subject not in names or not clause.alternatives:
            names = [clause.subject if clause.subject in names else aliases.members(clause.subject)[0]]
        removal = [[Change(name, None) for name in names]]
        return [[Change(name, specifiers) for name in names] for specifiers in clause.alternatives] or removal
