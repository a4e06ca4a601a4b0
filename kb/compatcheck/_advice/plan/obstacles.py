"""What stands between a stack and a clean verdict after some changes, and the ways past each obstacle."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from packaging.requirements import Requirement

from compatcheck._advice.plan.changes import Change, Changes, Mover
from compatcheck._checks.requirements import declared_requirements, is_unmet
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import Clause, is_package, normalize, version_range
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Entry, Fix, Pairing, subjects_of
from compatcheck._model.report import Finding, Origin

# Added to the cost of the packages that a fix moves.
_PER_RANK, _NOT_RUN, _LOOSE = 2, 3, 20


@dataclass(frozen=True)
class Way:
    """One fix, as changes. `advice` is what it leaves to be done by hand."""

    changes: tuple[Change, ...]
    penalty: int
    advice: str = ""


@dataclass(frozen=True, eq=False)
class Obstacle:
    """`key` tells it from all others, and `id` is that of the finding which a report would show for it."""

    key: str
    id: str
    origin: Origin
    ways: tuple[Way, ...]


Check = Callable[[Evaluator, Changes], Obstacle | None]


def _moved_by(fixes: Sequence[Fix]) -> list[str]:
    return [clause.subject for fix in fixes for clause in fix.clauses]


class Obstacles:
    """Knows which checks each package bears on, so that a change repeats only those."""

    def __init__(self, findings: Sequence[Finding], mover: Mover, index: Index) -> None:
        self._mover, self._index = mover, index
        self._checks: dict[str, dict[str, Check]] = defaultdict(dict)
        self._bearing: dict[str, set[str]] = defaultdict(set)
        self._outcomes: dict[tuple[object, ...], Obstacle | None] = {}
        self._watched: set[str] = set()
        self._found: set[str] = set()
        facts = mover.facts
        self._watch(subject for subject, fact in facts.known.items() if fact.present)
        for name, requirement in declared_requirements(facts.installation) if facts.installation else ():
            key = f"{name} requires {requirement}"
            self._add(key, [name, normalize(requirement.name)], partial(self._declared, key, name, requirement))
        # A finding that the facts alone do not show came from a log, or from running the imports.
        outcomes = self.after({}, self._checks)
        shown = {obstacle.id for obstacle in outcomes.values() if obstacle}
        if seen := [finding for finding in findings if finding.id not in shown]:
            for finding in seen:
                subjects = [*finding.subjects, *_moved_by(finding.fixes)]
                self._add(f"seen {finding.id}", subjects, partial(self._seen, finding))
            outcomes = self.after({}, self._checks)
        self.at_start = {key: obstacle for key, obstacle in outcomes.items() if obstacle}
        self._found = set(self.at_start)
        self._outcomes.clear()  # they came before `_found` was known

    def after(self, changes: Changes, moved: Iterable[str]) -> dict[str, Obstacle | None]:
        """The outcome of each check that the `moved` packages bear on."""
        subjects = {self._mover.aliases.subject(name) for name in moved}
        self._watch(name for name, change in changes.items() if change.specifiers is not None)
        evaluator = Evaluator(self._mover.after(changes), self._mover.aliases)
        checks = {key: check for subject in sorted(subjects) for key, check in self._checks.get(subject, {}).items()}
        changed = [(self._mover.aliases.subject(name), change) for name, change in changes.items()]
        outcomes = {}
        for key, check in checks.items():
            mark = (key, *(change for subject, change in changed if subject in self._bearing[key]))
            if mark not in self._outcomes:
                self._outcomes[mark] = check(evaluator, changes)
            outcomes[key] = self._outcomes[mark]
        return outcomes

    def _add(self, key: str, subjects: Iterable[str], check: Check) -> None:
        for subject in subjects:
            package = subject.removeprefix("build:").partition(".")[0] if subject.startswith("build:") else subject
            self._checks[self._mover.aliases.subject(package)][key] = check
            self._bearing[key].add(self._mover.aliases.subject(package))

    def _watch(self, names: Iterable[str]) -> None:
        new = {subject for name in names for subject in (name, self._mover.aliases.subject(name))} - self._watched
        self._watched |= new
        for entry in self._index.entries_about(new, lambda _: True) if new else ():
            if not entry.is_only_a_note:
                self._add(entry.id, [*subjects_of(entry), *_moved_by(entry.fixes)], partial(self._recorded, entry))

    def _recorded(self, entry: Entry, evaluator: Evaluator, changes: Changes) -> Obstacle | None:
        """A record that was found stays an obstacle until it is false; any other becomes one only when it is true."""
        judgement = evaluator.judge(entry)
        if judgement.truth or (judgement.truth is None and entry.id in self._found and not isinstance(entry, Pairing)):
            finding = evaluator.finding(entry, judgement, "broken")
            return Obstacle(entry.id, entry.id, finding.origin, self._ways(finding, evaluator))
        return None

    def _seen(self, finding: Finding, evaluator: Evaluator, changes: Changes) -> Obstacle | None:
        moved = {self._mover.aliases.subject(name) for name in changes}
        for fix in finding.fixes:
            tried = any(self._mover.aliases.subject(clause.subject) in moved for clause in fix.clauses)
            if tried and evaluator.holds_all(fix.require):
                return None
        return Obstacle(f"seen {finding.id}", finding.id, finding.origin, self._ways(finding, evaluator))

    def _declared(
        self, key: str, name: str, requirement: Requirement, evaluator: Evaluator, changes: Changes
    ) -> Obstacle | None:
        """What a moved package will require is not known; the installer sees to that."""
        wanted = normalize(requirement.name)
        fact = evaluator.facts.about(wanted)
        if name in changes or not is_unmet(requirement, fact):
            return None
        ways = [Way((Change(wanted, str(requirement.specifier)),), 0)]
        version, was = evaluator.facts.about(name).version, self._mover.facts.about(wanted).version
        if version and was and wanted in changes and fact.present:
            upward = fact.versions.is_subset(version_range(f">{was.public}"))
            ways.append(Way((Change(name, f"{'>' if upward else '<'}{version.public}", loose=True),), _LOOSE))
        return Obstacle(key, f"requirements/{wanted}", "requirement", tuple(ways))

    def _ways(self, finding: Finding, evaluator: Evaluator) -> tuple[Way, ...]:
        unproved = _NOT_RUN * (finding.evidence != "reproduced")
        return tuple(
            Way(changes, rank * _PER_RANK + unproved, fix.advice)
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
        """Every installed build of a library moves, since any of them may be the one that loads."""
        aliases = self._mover.aliases
        builds = aliases.facts_about(aliases.subject(clause.subject), evaluator.facts)
        names = [fact.subject for fact in builds if fact.present]
        if clause.subject not in names or not clause.alternatives:
            names = [clause.subject if clause.subject in names else aliases.members(clause.subject)[0]]
        removal = [[Change(name, None) for name in names]]
        return [[Change(name, specifiers) for name in names] for specifiers in clause.alternatives] or removal
