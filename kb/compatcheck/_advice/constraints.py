"""Constraints for pip's or uv's `-c`: the bounds that keep the next install out of known failures."""

from __future__ import annotations

from collections.abc import Collection, Iterator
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


def constraints_for(facts: Facts, index: Index, ignore: Collection[str] = ()) -> list[Constraint]:
    """A bound changes what an installer would choose, which can call for another; so this repeats until none does."""
    entries = [
        entry
        for entry in index.entries()
        if not (entry.withdrawn or entry.needs_log or entry.is_only_a_note or is_ignored(entry.id, ignore))
    ]
    found: dict[tuple[str, str], Constraint] = {}
    while True:
        outlook = _Outlook(facts, index, [each for each in found.values() if not each.obstacle])
        done = {entry_id for entry_id, _ in found}
        new = [each for entry in entries if entry.id not in done for each in outlook.constraints(entry)]
        if not new:
            return sorted(found.values(), key=lambda each: (each.subject, each.entry.id))
        # A bound on a library may spare the packages built on it theirs, so libraries come first.
        first = [each for each in new if not _is_main(each)] or new
        found |= {(each.entry.id, each.subject): each for each in first}


def _is_main(constraint: Constraint) -> bool:
    return isinstance(constraint.entry, Record) and constraint.entry.clauses[0].subject == constraint.subject


class _Outlook:
    """The stack that the next install would give: what is pinned or installed, and the newest allowed of the rest."""

    def __init__(self, facts: Facts, index: Index, imposed: list[Constraint]) -> None:
        self._given, self._releases = Evaluator(facts, index.aliases), Releases(index, facts)
        self._bounds: dict[str, list[str]] = {}
        for constraint in imposed:
            self._bounds.setdefault(constraint.subject, []).append(constraint.specifiers)
        subjects = {*self._bounds, *(name for name, fact in facts.known.items() if is_package(name) and fact.present)}
        expected = (self._expected(index.aliases.subject(name)) for name in subjects)
        self._expecting = Evaluator(facts.updated(fact for fact in expected if fact), index.aliases)

    def _allowed(self, subject: str, *more: str) -> list[Version] | None:
        """The releases that the file and the bounds so far leave; None where the releases are not known."""
        fact = self._given.fact(subject)
        within = version_range(",".join([*self._bounds.get(subject, ()), *more]))
        within &= within if self._given.facts.installation or fact.is_absent else fact.versions
        releases = self._releases.installable(subject)
        return [version for version in releases if version in within] if self._releases.listed(subject) else None

    def _expected(self, subject: str) -> Fact | None:
        fact = self._given.fact(subject)
        bounds = version_range(",".join(self._bounds.get(subject, ())))
        if fact.is_absent or (fact.version and fact.version in bounds):
            return None
        if allowed := self._allowed(subject):
            return Fact.exact(fact.subject, str(allowed[-1]))
        newest_fits = FAR_FUTURE in fact.versions & bounds
        return (
            Fact.exact(fact.subject, str(FAR_FUTURE)) if newest_fits else replace(fact, versions=fact.versions & bounds)
        )

    def _is_pinned(self, subject: str) -> bool:
        return self._given.fact(subject).version is not None and not self._given.facts.installation

    def constraints(self, entry: Entry) -> Iterator[Constraint]:
        return self._from_pairing(entry) if isinstance(entry, Pairing) else self._from_record(entry)

    def _from_pairing(self, pairing: Pairing) -> Iterator[Constraint]:
        """Partners stay with the row in force; beside a pinned partner, the main subject goes to the row that fits."""
        for row in pairing.rows:
            needs = [need for need in map(parse_clause, row.needs) if is_package(need.subject)]
            needs = [need for need in needs if self._given.fact(need.subject).present and len(need.alternatives) == 1]
            if not needs or not self._expecting.holds_all(row.when):
                continue
            main = parse_clause(row.when[0]).subject
            if self._given.fact(main).version:
                yield from (self._bound(n.subject, n.alternatives[0], pairing) for n in needs if self._is_free(n))
            elif (judgement := self._expecting.judge(pairing)).truth:
                fixes = self._expecting.finding(pairing, judgement, "broken").fixes
                moves = [fix.clauses[0] for fix in fixes if len(fix.require) == 1 and self._is_free(fix.clauses[0])]
                yield from (self._bound(move.subject, move.alternatives[-1], pairing) for move in moves[:1])

    def _is_free(self, clause: Clause) -> bool:
        return is_package(clause.subject) and bool(clause.alternatives) and not self._is_pinned(clause.subject)

    def _from_record(self, record: Record) -> Iterator[Constraint]:
        """Bound the one package whose next release would complete the failure; a library before the main subject."""
        main, *others = record.clauses
        for clause in [*others, main]:
            # A package that a file does not name may well stay out of the install.
            rest = [
                str(other)
                for other in record.clauses
                if other is not clause and (self._given.fact(other.subject).present or not other.absent)
            ]
            if not self._is_free(clause) or not self._expecting.holds_all(rest):
                continue
            if clause is main and not (self._given.fact(main.subject).present or self._may_be_pulled_in(record)):
                continue
            if self._given.fact(clause.subject).is_absent and not clause.absent:
                continue
            if specifiers := self._escape(clause):
                bound = self._bound(clause.subject, specifiers, record)
                yield bound
                if not bound.obstacle:
                    return

    def _may_be_pulled_in(self, record: Record) -> bool:
        """A file does not list what its packages require. Such a package matters if its newest release would fail."""
        main, *others = record.clauses
        held_back = [c for c in others if is_package(c.subject) and FAR_FUTURE not in c.versions and not c.absent]
        return not self._given.facts.complete and FAR_FUTURE in main.versions and bool(held_back)

    def _escape(self, clause: Clause) -> str | None:
        """Specifiers that keep a package out of the failing range, if an install could take it there."""
        given, edges = self._given.fact(clause.subject), clause.boundaries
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
        subject = self._given.aliases.subject(subject)
        if self._allowed(subject, specifiers) == []:
            python = f" on Python {self._releases.python}" if self._releases.python else ""
            return Constraint(subject, specifiers, entry, f"no release that is otherwise allowed{python} satisfies it")
        return Constraint(subject, specifiers, entry)
