"""`--assume`: clauses taken as facts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import Clause, has_prefix, is_checkout, kind_of, parse_clause
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts


def assuming(facts: Facts, clauses: Iterable[str], index: Index) -> Facts:
    """The facts, overridden by each clause. One about a family replaces whichever member was detected."""
    for clause in map(parse_clause, clauses):
        fact = _fact(clause, index)
        detected = index.aliases.facts_about(clause.subject, facts)
        facts = facts.updated(replace(fact, subject=other.subject) for other in detected)
        facts = facts.noting(f"Assumed {clause}.")
    return facts


def _fact(clause: Clause, index: Index) -> Fact:
    subject = clause.subject
    if is_checkout(subject):
        return _checkout(clause, index.landmarks.get(subject, ()))
    if has_prefix(subject) and subject not in (known := index.subjects):
        alike = [name for name in known if kind_of(name) == kind_of(subject)] or known
        raise InputError(f"--assume {clause}: unknown subject; choose from {', '.join(alike)}")
    if clause.range == "absent":
        return Fact.absent(subject)
    if len(clause.words) == 1:
        return Fact.named(subject, *clause.words)
    if clause.versions.is_empty:
        raise InputError(f"--assume {clause}: this allows no version; write one such as '{subject} ==1.2.3'")
    if " or " in clause.range:
        return Fact(subject, clause.range, clause.versions, may_be_absent=clause.absent)
    return Fact.within(subject, clause.range)


def _checkout(clause: Clause, names: Sequence[str]) -> Fact:
    """A checkout placed among its landmarks. They come oldest first, so one at a landmark has reached none after."""
    reached: set[str] = set()
    not_reached: set[str] = set()
    for operator, name in clause.landmarks:
        if name not in names:
            known = f"choose from {', '.join(names)}" if names else "no such project is known"
            raise InputError(f"--assume {clause}: {name!r} is not a known tag or commit; {known}")
        position = names.index(name)
        if operator == "<":
            not_reached.update(names[position:])
        else:
            reached.update(names[: position + 1])
        if operator == "==":
            not_reached.update(names[position + 1 :])
    text = clause.range.removeprefix("==") or "any version"
    return Fact.placed(clause.subject, text, reached, not_reached)
