"""Version-by-version grids, as `data/matrices.toml` lists them. The CLI's evaluator judges every cell."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from compatcheck._inputs.assume import assuming
from compatcheck._knowledge.shapes.matrices import Axis, OfficialPairs
from compatcheck._model.clause import is_package, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, Pairing, clauses_of
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.ranges import Ranges, Stretch

State = Literal["broken", "at-risk", "passed", "paired", "unknown"]


@dataclass(frozen=True)
class Heading:
    """A row or a column: what it takes as fact. Rows about the same package share a `group`."""

    label: str
    facts: tuple[Fact, ...]
    group: str = ""


@dataclass(frozen=True)
class Cell:
    state: State
    entry: Entry | None = None
    detail: str = ""


@dataclass(frozen=True)
class Matrix:
    name: str
    title: str
    about: str
    corner: list[str]
    subjects: tuple[str, ...]
    columns: list[Heading]
    rows: list[tuple[Heading, list[Cell]]]


def matrices(catalogue: Catalogue, ranges: Ranges) -> Iterator[Matrix]:
    for name, table in catalogue.index.document("matrices").items():
        grid = _Grid(catalogue, ranges)
        across, down = table["columns"]["subject"], table["rows"].get("subject")
        columns = list(grid.headings(table["columns"], down))
        rows = list(grid.headings(table["rows"], across) if down else grid.partners(across))
        if rows and columns:
            corner = [table[axis].get("label", table[axis].get("subject", "package")) for axis in ("columns", "rows")]
            rows = rows[::-1] if "since" in table["rows"] else rows
            cells = [(row, [grid.cell(row, column, table.get("listed")) for column in columns]) for row in rows]
            subjects = (across, down) if down else (across,)
            yield Matrix(name, table["title"], table["about"], corner, subjects, columns, cells)


class _Grid:
    def __init__(self, catalogue: Catalogue, ranges: Ranges) -> None:
        self._catalogue, self._ranges, self._index = catalogue, ranges, catalogue.index
        self._shared: dict[tuple[str, str], list[Entry]] = {}

    def _between(self, one: str, other: str) -> list[Entry]:
        """The entries that versions alone can show, and whose condition names both subjects."""
        if (one, other) not in self._shared:
            self._shared[one, other] = [
                entry
                for entry in min((self._catalogue.about.get(subject, []) for subject in (one, other)), key=len)
                if {one, other} <= {clause.subject for clause in clauses_of(entry)} and not entry.needs_log
            ]
        return self._shared[one, other]

    def headings(self, axis: Axis, partner: str | None) -> Iterator[Heading]:
        subject = axis["subject"]
        if "values" in axis:
            for label, clauses in axis["values"].items():
                yield Heading(label, tuple(assuming(Facts(""), clauses, self._index).known.values()))
        elif subject.startswith("git:"):
            yield from self._stretches(subject, self._between(subject, partner or subject))
        else:
            recent = parse_clause(f"{subject} >={axis['since']}")
            for stretch in self._stretches(subject, self._between(subject, partner) if partner else [], by_series=True):
                if stretch.facts[0].satisfies(recent):
                    yield stretch

    def partners(self, library: str) -> Iterator[Heading]:
        """Each package that fails beside some release of the library, in the stretches that its records tell apart."""
        for subject in self._catalogue.about:
            entries = self._between(subject, library) if is_package(subject) and subject != library else []
            if any(clauses_of(entry)[0].subject == subject for entry in entries):
                yield from (Heading(each.label, each.facts, subject) for each in self._stretches(subject, entries))

    def _stretches(self, subject: str, entries: Sequence[Entry], *, by_series: bool = False) -> Iterator[Heading]:
        clauses = list(dict.fromkeys(c for entry in entries for c in clauses_of(entry) if c.subject == subject))
        sizes = Counter(step.version.release[:2] for step in self._catalogue.steps(subject) if step.version)
        for stretch in self._ranges.stretches(subject, clauses):
            parts = itertools.groupby(stretch.steps, key=lambda s: by_series and s.version and s.version.release[:2])
            for series, group in parts:
                part = Stretch(tuple(group), stretch.answers)
                whole = series and sizes[series] == len(part.steps)
                yield Heading(".".join(map(str, series)) if series and whole else part.label, (part.fact,))

    def cell(self, row: Heading, column: Heading, listed: OfficialPairs | None) -> Cell:
        evaluator = Evaluator(Facts("").updated([*row.facts, *column.facts]), self._index.aliases)
        sides = (row.facts[0], column.facts[0])
        entries = [entry for fact in row.facts for entry in self._between(fact.subject, sides[1].subject)]
        found = [cell for entry in entries for cell in self._judged(entry, evaluator, sides)]
        found += self._listed(listed, evaluator, sides[1]) if listed else ()
        order = ("broken", "at-risk", "passed", "paired")
        return min(found, key=lambda cell: order.index(cell.state), default=Cell("unknown"))

    def _listed(self, listed: OfficialPairs, evaluator: Evaluator, column: Fact) -> Iterator[Cell]:
        for row in self._index.document(listed["table"])["rows"]:
            if evaluator.holds_all(row["when"]) and column.text in (
                text.partition("+")[0] for text in row[listed["key"]]
            ):
                yield Cell("paired", self._index.entry(listed["entry"]), f"listed for {' and '.join(row['when'])}")

    def _judged(self, entry: Entry, evaluator: Evaluator, sides: tuple[Fact, Fact]) -> Iterator[Cell]:
        for finding in evaluator.evaluate([entry])[0]:
            yield Cell("broken" if finding.severity == "broken" else "at-risk", entry, finding.title)
        if isinstance(entry, Pairing):
            for row in entry.rows:
                # A need that only rules a version out does not vouch for the others.
                named = [t for t in row.needs if evaluator.fact(parse_clause(t).subject).present and "!=" not in t]
                if named and evaluator.holds_all([*row.when, *named]):
                    yield Cell("paired", entry, entry.title)
        elif receipt := self._catalogue.receipts.get(entry.id):
            for run in (run for run in receipt.runs if run.outcome == "passes"):
                ran = {
                    self._index.aliases.subject(name): v for name, v in {"python": run.python, **run.versions}.items()
                }
                if all(
                    side.subject in ran and Fact.exact("", ran[side.subject]).versions.is_subset(side.versions)
                    for side in sides
                ):
                    yield Cell("passed", entry, " with ".join(f"{side.subject} {ran[side.subject]}" for side in sides))
