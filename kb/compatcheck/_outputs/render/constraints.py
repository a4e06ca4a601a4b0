"""Constraints as a file for `-c`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from compatcheck._advice.constraints import Constraint
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import tightest
from compatcheck._model.facts import Facts
from compatcheck._model.record import Record


def render_constraints(constraints: Sequence[Constraint], facts: Facts, index: Index) -> str:
    lines = [
        _comment(f"Made by `compatcheck constraints` for {facts.source}, from the records of {index.date}."),
        _comment("Use it with `pip install -c FILE` or `uv pip install -c FILE`, and make it again after an upgrade."),
    ]
    for subject, group in groupby(constraints, key=lambda constraint: constraint.subject):
        lines += ["", *_package(subject, list(group), facts, index)]
    if not constraints:
        lines += ["", _comment("No known failure calls for a constraint.")]
    return "\n".join(lines)


def _comment(text: str) -> str:
    """The text as one comment line, without a trailing backslash, which would join the next line to it."""
    return "# " + " ".join(text.split()).rstrip("\\")


def _package(subject: str, constraints: list[Constraint], facts: Facts, index: Index) -> Iterator[str]:
    """The reasons as comments, then the bound: on each build of a family that is in use, or else on every build."""
    present = [fact.subject for fact in index.aliases.facts_about(subject, facts) if fact.present]
    for constraint in constraints:
        entry = constraint.entry
        yield _comment(f"{constraint.specifiers}: {entry.title} ({entry.id})")
        if constraint.obstacle:
            yield _comment(f"Left out: {constraint.obstacle}.")
        elif not present and isinstance(entry, Record) and any(c.absent for c in entry.clauses if c.subject == subject):
            yield _comment(f"A constraint installs nothing: add {subject} to your requirements too.")
    parts = dict.fromkeys(part for each in constraints if not each.obstacle for part in each.specifiers.split(","))
    if parts:
        yield from (name + tightest(parts) for name in present or index.aliases.members(subject))
