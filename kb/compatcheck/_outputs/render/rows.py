"""A pairing's rows as people read them: each need once, with the rows that say what happens if it is not met."""

from __future__ import annotations

from dataclasses import dataclass

from compatcheck._model.clause import parse_clause, subject_in
from compatcheck._model.record import Pairing, Row


@dataclass(frozen=True)
class Mismatch:
    """One row. `beside` narrows it to some of the versions that do not meet the need, and is empty for all."""

    beside: tuple[str, ...]
    row: Row


@dataclass(frozen=True)
class Need:
    """Where all of `holder` holds, all of `needs` must."""

    holder: tuple[str, ...]
    needs: tuple[str, ...]
    mismatches: tuple[Mismatch, ...]


def needs_of(pairing: Pairing) -> list[Need]:
    """The needs, in the order of their first rows.

    A row's condition may name the very subject that it needs. Read as written, that says "torch 2.5 needs torch 2.4".
    """
    found: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Mismatch]] = {}
    for row in pairing.rows:
        holder = holder_of(row)
        beside = tuple(text for text in row.when if text not in holder and parse_clause(text).range)
        found.setdefault((holder, row.needs), []).append(Mismatch(beside, row))
    return [Need(holder, needs, tuple(mismatches)) for (holder, needs), mismatches in found.items()]


def holder_of(row: Row) -> tuple[str, ...]:
    """The row's condition, without its clauses on the subjects that it needs."""
    needed = set(map(subject_in, row.needs))
    return tuple(text for text in row.when if subject_in(text) not in needed) or row.when
