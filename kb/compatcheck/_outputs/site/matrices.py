"""Version-by-version grids, as `data/matrices.toml` lists them. The CLI's evaluator judges every cell."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from compatcheck._inputs.assume import assuming
from compatcheck._knowledge.shapes.matrices import Axis, MatrixTable, OfficialPairs
from compatcheck._model.clause import is_package, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, Pairing, Receipt, clauses_of
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.ranges import Stretch, Stretches

State = Literal["broken", "at-risk", "passed", "paired", "unknown"]
"""What a cell says. Where several hold, the earliest is shown."""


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
class MatrixPage:
    """`corner` names the columns' axis, and then the rows'."""

    name: str
    title: str
    about: str
    corner: list[str]
    subjects: tuple[str, ...]
    columns: list[Heading]
    rows: list[tuple[Heading, list[Cell]]]


def matrix_pages(catalogue: Catalogue, stretches: Stretches) -> Iterator[MatrixPage]:
    """Each matrix that has both rows and columns."""
    axes = _Axes(catalogue, stretches)
    for name, table in catalogue.index.document("matrices").items():
        across, down = table["columns"]["subject"], table["rows"].get("subject")
        columns = axes.headings(table["columns"], down)
        rows = axes.headings(table["rows"], across) if down else axes.failing_beside(across)
        if "since" in table["rows"]:
            rows.reverse()  # the newest release on top
        if rows and columns:
            yield MatrixPage(
                name=name,
                title=table["title"],
                about=table["about"],
                corner=[_axis_label(table["columns"]), _axis_label(table["rows"])],
                subjects=(across, down) if down else (across,),
                columns=columns,
                rows=[(row, [_cell(row, column, table, catalogue) for column in columns]) for row in rows],
            )


def _axis_label(axis: Axis) -> str:
    return axis.get("label") or axis.get("subject") or "package"


class _Axes:
    """Makes the headings of rows and columns."""

    def __init__(self, catalogue: Catalogue, stretches: Stretches) -> None:
        self._catalogue, self._stretches = catalogue, stretches

    def headings(self, axis: Axis, partner: str | None) -> list[Heading]:
        """An axis's own values, or else its subject's releases, split where the entries about the partner differ."""
        if "values" in axis:
            return [
                Heading(label, tuple(assuming(Facts(""), clauses, self._catalogue.index).known.values()))
                for label, clauses in axis["values"].items()
            ]
        subject = axis["subject"]
        if "since" not in axis:
            found = self._told_apart(subject, self._catalogue.between(subject, partner or subject))
            return [Heading(stretch.label, (stretch.fact,)) for stretch in found]
        recent = parse_clause(f"{subject} >={axis['since']}")
        entries = self._catalogue.between(subject, partner) if partner else []
        headings = self._by_series(subject, self._told_apart(subject, entries))
        return [heading for heading in headings if heading.facts[0].satisfies(recent)]

    def failing_beside(self, library: str) -> list[Heading]:
        """Each package that fails beside some release of the library, in the stretches that its records tell apart."""
        headings = []
        for subject in self._catalogue.about:
            if not is_package(subject) or subject == library:
                continue
            entries = self._catalogue.between(subject, library)
            if any(clauses_of(entry)[0].subject == subject for entry in entries):
                headings += [Heading(each.label, (each.fact,), subject) for each in self._told_apart(subject, entries)]
        return headings

    def _told_apart(self, subject: str, entries: Sequence[Entry]) -> list[Stretch]:
        clauses = (clause for entry in entries for clause in clauses_of(entry) if clause.subject == subject)
        return self._stretches.answered_alike(subject, list(dict.fromkeys(clauses)))

    def _by_series(self, subject: str, stretches: Sequence[Stretch]) -> Iterator[Heading]:
        """The stretches, split where a series ends. A whole series is labelled with its number, such as 2.1."""
        sizes = Counter(map(_series, self._catalogue.steps(subject)))
        for stretch in stretches:
            for series, steps in itertools.groupby(stretch.steps, key=_series):
                part = Stretch(tuple(steps), stretch.answers)
                yield Heading(series if series and sizes[series] == len(part.steps) else part.label, (part.fact,))


def _series(release: Fact) -> str:
    return ".".join(map(str, release.version.release[:2])) if release.version else ""


def _cell(row: Heading, column: Heading, table: MatrixTable, catalogue: Catalogue) -> Cell:
    """The weightiest thing that is known of a row's facts together with a column's."""
    evaluator = Evaluator(Facts("").updated([*row.facts, *column.facts]), catalogue.index.aliases)
    down, across = row.facts[0], column.facts[0]
    cells: list[Cell] = []
    for entry in (entry for fact in row.facts for entry in catalogue.between(fact.subject, across.subject)):
        cells += _failures(entry, evaluator)
        if isinstance(entry, Pairing):
            cells += _pairs(entry, evaluator)
        elif entry.id in catalogue.receipts:
            cells += _passes(entry, catalogue.receipts[entry.id], (down, across), evaluator)
    if "listed" in table:
        cells += _listed_pairs(table["listed"], across, evaluator, catalogue)
    return min(cells, key=lambda cell: get_args(State).index(cell.state), default=Cell("unknown"))


def _failures(entry: Entry, evaluator: Evaluator) -> Iterator[Cell]:
    findings, _, _ = evaluator.evaluate([entry])
    for finding in findings:
        yield Cell("broken" if finding.severity == "broken" else "at-risk", entry, finding.title)


def _pairs(pairing: Pairing, evaluator: Evaluator) -> Iterator[Cell]:
    for row in pairing.rows:
        # A need that only rules a version out does not vouch for the others.
        needs = [need for need in row.needs if evaluator.fact(parse_clause(need).subject).present and "!=" not in need]
        if needs and evaluator.holds_all([*row.when, *needs]):
            yield Cell("paired", pairing, pairing.title)


def _passes(entry: Entry, receipt: Receipt, sides: Sequence[Fact], evaluator: Evaluator) -> Iterator[Cell]:
    """A cell for each run that passed on releases from within both sides."""
    for run in receipt.runs:
        if run.outcome != "passes":
            continue
        versions = {"python": run.python, **run.versions}
        ran = {evaluator.aliases.subject(name): version for name, version in versions.items()}
        if all(side.subject in ran and _includes(side, ran[side.subject]) for side in sides):
            yield Cell("passed", entry, " with ".join(f"{side.subject} {ran[side.subject]}" for side in sides))


def _includes(side: Fact, version: str) -> bool:
    return Fact.exact(side.subject, version).versions.is_subset(side.versions)


def _listed_pairs(listed: OfficialPairs, column: Fact, evaluator: Evaluator, catalogue: Catalogue) -> Iterator[Cell]:
    for row in catalogue.index.document(listed["table"])["rows"]:
        official = [text.partition("+")[0] for text in row[listed["key"]]]
        if column.text in official and evaluator.holds_all(row["when"]):
            yield Cell("paired", catalogue.index.entry(listed["entry"]), f"listed for {' and '.join(row['when'])}")
