"""Version ranges as pictures: a subject's releases, in stretches that some clauses answer alike."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from compatcheck._model.clause import Clause
from compatcheck._model.facts import Fact, Truth, any_of
from compatcheck._model.record import Entry, Record
from compatcheck._outputs.site.catalogue import Catalogue


@dataclass(frozen=True)
class Stretch:
    """Neighbouring releases, with each clause's answer for them."""

    steps: tuple[Fact, ...]
    answers: tuple[Truth, ...]

    @property
    def label(self) -> str:
        first, last = self.steps[0].text, self.steps[-1].text
        if first.startswith("before ") and first != last:
            return last if last.startswith("before ") else f"up to {last}"
        return first if first == last else f"{first} to {last}"

    @property
    def fact(self) -> Fact:
        """Any of these releases. A checkout has reached what the first has, and not what the last has not."""
        return replace(any_of(self.steps), text=self.label, not_reached=self.steps[-1].not_reached)


@dataclass(frozen=True)
class Timeline:
    """A subject's records along its versions. Each row has cells of a width in `columns`, affected or not."""

    columns: list[Stretch]
    rows: list[tuple[Record, Clause, list[tuple[int, Truth]]]]


class Stretches:
    """Cuts the releases of the catalogue's subjects into stretches."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._answers = cache(self._answer)

    def _answer(self, clause: Clause) -> tuple[Truth, ...]:
        return tuple(step.satisfies(clause) for step in self._catalogue.steps(clause.subject))

    def answered_alike(self, subject: str, clauses: Sequence[Clause]) -> list[Stretch]:
        """The runs of releases on which each clause agrees. With no list of releases, their boundaries mark them."""
        if steps := self._catalogue.steps(subject):
            answers = [self._answers(clause) for clause in clauses]
        else:
            steps = _between_boundaries(subject, clauses)
            answers = [tuple(step.satisfies(clause) for step in steps) for clause in clauses]
        grouped = itertools.groupby(zip(steps, *answers, strict=True), key=lambda row: row[1:])
        return [Stretch(tuple(row[0] for row in group), said) for said, group in grouped]

    def of(self, clause: Clause) -> list[Stretch]:
        """The stretches of one clause; none if it cannot be drawn."""
        return self.answered_alike(clause.subject, [clause]) if _is_drawable(clause) else []

    def timeline(self, subject: str, entries: Iterable[Entry]) -> Timeline:
        """A row for each clause of a record about the subject, those that strike the oldest releases first."""
        pairs = [
            (entry, clause)
            for entry in entries
            if isinstance(entry, Record)
            for clause in entry.clauses
            if clause.subject == subject and _is_drawable(clause)
        ]
        clauses = list(dict.fromkeys(clause for _, clause in pairs))
        columns = self.answered_alike(subject, clauses) if pairs else []
        answers = {clause: [column.answers[number] for column in columns] for number, clause in enumerate(clauses)}
        pairs.sort(key=lambda pair: [not affected for affected in answers[pair[1]]])
        return Timeline(columns, [(record, clause, _bars(answers[clause])) for record, clause in pairs])


def _bars(answers: Iterable[Truth]) -> list[tuple[int, Truth]]:
    """Each run of equal answers, with its length."""
    return [(len(list(run)), answer) for answer, run in itertools.groupby(answers)]


def _is_drawable(clause: Clause) -> bool:
    return bool(clause.landmarks) or not clause.versions.is_empty


def _between_boundaries(subject: str, clauses: Sequence[Clause]) -> list[Fact]:
    """Stand-ins for releases: each boundary of the clauses, and the ranges before, between and after them."""
    edges = sorted({edge for clause in clauses for edge in clause.boundaries})
    if not edges:
        return [Fact.within(subject)]
    steps = [Fact(subject, f"before {edges[0]}", Fact.within(subject, f"<{edges[0]}").versions)]
    for low, high in itertools.zip_longest(edges, edges[1:]):
        above = Fact.within(subject, f">{low},<{high}" if high else f">{low}")
        steps += [
            Fact.exact(subject, str(low)),
            Fact(subject, f"before {high}" if high else "the newest", above.versions),
        ]
    return steps
