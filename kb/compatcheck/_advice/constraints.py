"""Constraints for pip's or uv's `-c`: the bounds that keep the next install out of known failures."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from packaging.version import Version

from compatcheck._checks.records import is_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import FAR_FUTURE, Clause, is_package, parse_clause, version_range
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, Pairing, Record

_MOST_EXCLUDED = 8


@dataclass(frozen=True)
class Constraint:
    """A bound on one package, and the entry that is its reason. An `obstacle` says why it cannot be imposed."""

    subject: str
    specifiers: str
    entry: Entry
    obstacle: str = ""


def constraints_for(
    facts: Facts, index: Index, ignore: Collection[str] = (), more: Iterable[Entry] = ()
) -> list[Constraint]:
    """The bounds that the entries, and any `more`, call for, by package.

    A bound changes what an installer would choose, which can call for another; so this repeats until none does.
    """
    entries = [
        entry
        for entry in (*index.entries(), *more)
        if not (entry.withdrawn or entry.needs_log or entry.is_only_a_note or is_ignored(entry.id, ignore))
    ]
    found: dict[tuple[str, str], Constraint] = {}
    while True:
        install = _NextInstall(facts, index, [each for each in found.values() if not each.obstacle])
        done = {entry_id for entry_id, _ in found}
        new = [each for entry in entries if entry.id not in done for each in install.constraints(entry)]
        if not new:
            return sorted(found.values(), key=lambda each: (each.subject, each.entry.id))
        # A bound on a library may spare the packages built on it theirs, so libraries come first.
        first = [each for each in new if not _is_on_main_subject(each)] or new
        found |= {(each.entry.id, each.subject): each for each in first}


def _is_on_main_subject(constraint: Constraint) -> bool:
    return isinstance(constraint.entry, Record) and constraint.entry.clauses[0].subject == constraint.subject


class _NextInstall:
    """The stack that the next install would give: what is pinned or installed, and the newest allowed of the rest."""

    def __init__(self, facts: Facts, index: Index, imposed: list[Constraint]) -> None:
        self._now, self._releases = Evaluator(facts, index.aliases), Releases(index, facts)
        self._bounds: dict[str, list[str]] = {}
        for constraint in imposed:
            self._bounds.setdefault(constraint.subject, []).append(constraint.specifiers)
        subjects = {*self._bounds, *(name for name, fact in facts.known.items() if is_package(name) and fact.present)}
        expected = (self._expected(index.aliases.subject(name)) for name in subjects)
        self._after = Evaluator(facts.updated(fact for fact in expected if fact), index.aliases)

    def _allowed(self, subject: str, *more: str) -> list[Version] | None:
        """The releases that the file and the bounds so far leave; None where the releases are not known."""
        fact = self._now.fact(subject)
        within = version_range(",".join([*self._bounds.get(subject, ()), *more]))
        if not self._releases.listed(subject):
            return None
        if not self._now.facts.installation and not fact.is_absent:
            within &= fact.versions
        return [version for version in self._releases.installable(subject) if version in within]

    def _expected(self, subject: str) -> Fact | None:
        """What the next install would make of a package; None where it would leave it as it is."""
        fact = self._now.fact(subject)
        bounds = version_range(",".join(self._bounds.get(subject, ())))
        if fact.is_absent or (fact.version and fact.version in bounds):
            return None
        if allowed := self._allowed(subject):
            return Fact.exact(fact.subject, str(allowed[-1]))
        if FAR_FUTURE in fact.versions & bounds:
            return Fact.exact(fact.subject, str(FAR_FUTURE))
        return replace(fact, versions=fact.versions & bounds)

    def _is_pinned(self, subject: str) -> bool:
        return self._now.fact(subject).version is not None and not self._now.facts.installation

    def constraints(self, entry: Entry) -> Iterator[Constraint]:
        return self._from_pairing(entry) if isinstance(entry, Pairing) else self._from_record(entry)

    def _from_pairing(self, pairing: Pairing) -> Iterator[Constraint]:
        """Bounds that keep partners with the row in force or, where the main subject is open, move that to fit."""
        for row in pairing.rows:
            partners = [need for need in map(parse_clause, row.needs) if self._is_one_range_in_use(need)]
            if not partners or not self._after.holds_all(row.when):
                continue
            if self._now.fact(parse_clause(row.when[0]).subject).version:
                for partner in filter(self._can_be_bounded, partners):
                    yield self._bound(partner.subject, partner.alternatives[0], pairing)
            elif move := self._move_that_fits(pairing):
                yield self._bound(move.subject, move.alternatives[-1], pairing)

    def _is_one_range_in_use(self, need: Clause) -> bool:
        return is_package(need.subject) and self._now.fact(need.subject).present and len(need.alternatives) == 1

    def _move_that_fits(self, pairing: Pairing) -> Clause | None:
        """The first fix that one bound can carry out, if the next install would break the pairing."""
        judgement = self._after.judge(pairing)
        if not judgement.truth:
            return None
        fixes = self._after.finding(pairing, judgement, "broken").fixes
        return next(filter(self._can_be_bounded, (fix.clauses[0] for fix in fixes if len(fix.require) == 1)), None)

    def _can_be_bounded(self, clause: Clause) -> bool:
        return is_package(clause.subject) and bool(clause.alternatives) and not self._is_pinned(clause.subject)

    def _from_record(self, record: Record) -> Iterator[Constraint]:
        """A bound on the first package that could complete the failure, after any that cannot be imposed.

        The libraries are tried before the main subject.
        """
        main, *libraries = record.clauses
        for clause in [*libraries, main]:
            if not self._can_be_bounded(clause) or not self._could_complete(record, clause):
                continue
            if escape := self._escape(clause):
                bound = self._bound(clause.subject, escape, record)
                yield bound
                if not bound.obstacle:
                    return

    def _could_complete(self, record: Record, clause: Clause) -> bool:
        """True if the rest of the condition would hold, and this clause's package would be in the install."""
        # A package that a file does not name may well stay out of the install, so a clause on its absence is met.
        others = (other for other in record.clauses if other != clause)
        rest = [str(other) for other in others if self._now.fact(other.subject).present or not other.absent]
        fact = self._now.fact(clause.subject)
        if not self._after.holds_all(rest) or (fact.is_absent and not clause.absent):
            return False
        return clause != record.clauses[0] or fact.present or self._may_be_pulled_in(record)

    def _may_be_pulled_in(self, record: Record) -> bool:
        """True if the main subject, which the file does not list, would fail at its newest beside an older library."""
        main, *others = record.clauses
        held_back = [c for c in others if is_package(c.subject) and FAR_FUTURE not in c.versions and not c.absent]
        return not self._now.facts.complete and FAR_FUTURE in main.versions and bool(held_back)

    def _escape(self, clause: Clause) -> str | None:
        """Specifiers that keep a package out of the failing range, if an install could take it there."""
        given, edges = self._now.fact(clause.subject), clause.boundaries
        if not edges or (not given.version and not given.is_absent and given.versions.is_disjoint(clause.versions)):
            return None
        if FAR_FUTURE in clause.versions:
            last = edges[-1]
            return f"<{last}" if last in clause.versions else f"<={last}"
        start = (self._expected(clause.subject) or given).version
        if start is None:
            return None
        ahead = [v for v in self._releases.listed(clause.subject) if v >= start and v in clause.versions]
        if start in clause.versions:
            return f">{edges[-1]}" if edges[-1] in clause.versions else f">={edges[-1]}"
        if not given.version or not ahead:
            return None
        return ",".join(f"!={version}" for version in ahead) if len(ahead) <= _MOST_EXCLUDED else f"<{ahead[0]}"

    def _bound(self, subject: str, specifiers: str, entry: Entry) -> Constraint:
        subject = self._now.aliases.subject(subject)
        if self._allowed(subject, specifiers) == []:
            python = f" on Python {self._releases.python}" if self._releases.python else ""
            return Constraint(subject, specifiers, entry, f"no release that is otherwise allowed{python} satisfies it")
        return Constraint(subject, specifiers, entry)
