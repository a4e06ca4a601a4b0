"""Version-by-version grids, as `data/matrices.toml` lists them, with the newest releases first."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from compatcheck._inputs.assume import assuming
from compatcheck._knowledge.measured import is_measured
from compatcheck._knowledge.shapes.matrices import Axis, MatrixTable
from compatcheck._model.clause import is_package, parse_clause
from compatcheck._model.errors import DataError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, clauses_of
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.cells import RecordedRow
from compatcheck._outputs.site.grid import Heading, MatrixPage
from compatcheck._outputs.site.measured import measured_page
from compatcheck._outputs.site.ranges import Stretch, Stretches


def matrix_pages(catalogue: Catalogue, stretches: Stretches) -> Iterator[MatrixPage]:
    """Every matrix. One with no rows or no columns is an error."""
    axes = _Axes(catalogue, stretches)
    for name, table in catalogue.index.document("matrices").items():
        page = measured_page(name, table, catalogue) if is_measured(table) else _recorded_page(name, table, axes)
        if not (page.rows and page.columns):
            remedy = f"run `compatcheck lab measure {name}`" if is_measured(table) else "check its axes"
            raise DataError(f"matrices.toml: {name} has no {'rows' if page.columns else 'columns'}; {remedy}")
        yield page


def _recorded_page(name: str, table: MatrixTable, axes: _Axes) -> MatrixPage:
    across, down = table["columns"]["subject"], table["rows"].get("subject")
    columns = axes.headings(table["columns"], down)[::-1]
    rows = axes.headings(table["rows"], across)[::-1] if down else axes.failing_beside(across)
    listed = table.get("listed")
    return MatrixPage(
        name=name,
        title=table["title"],
        about=table["about"],
        corner=[_axis_label(table["columns"]), _axis_label(table["rows"])],
        subjects=(across, down) if down else (across,),
        columns=columns,
        rows=[(row, list(map(RecordedRow(row, across, axes.catalogue, listed).cell, columns))) for row in rows],
    )


def _axis_label(axis: Axis) -> str:
    return axis.get("label") or axis.get("subject") or "package"


class _Axes:
    """Makes the headings of rows and columns."""

    def __init__(self, catalogue: Catalogue, stretches: Stretches) -> None:
        self.catalogue, self._stretches = catalogue, stretches

    def headings(self, axis: Axis, partner: str | None) -> list[Heading]:
        """An axis's own values, or else its subject's releases, split where the entries about the partner differ."""
        return [Heading(label, f"{_axis_label(axis)} {label}", facts) for label, facts in self._labelled(axis, partner)]

    def failing_beside(self, library: str) -> list[Heading]:
        """Each package that fails beside some release of the library, in the stretches that its records tell apart."""
        headings = []
        for subject in self.catalogue.about:
            if not is_package(subject) or subject == library:
                continue
            entries = self.catalogue.between(subject, library)
            if any(clauses_of(entry)[0].subject == subject for entry in entries):
                found = reversed(self._told_apart(subject, entries))
                headings += [Heading(each.label, f"{subject} {each.label}", (each.fact,), subject) for each in found]
        return headings

    def _labelled(self, axis: Axis, partner: str | None) -> list[tuple[str, tuple[Fact, ...]]]:
        if "values" in axis:
            return [
                (label, tuple(assuming(Facts(""), clauses, self.catalogue.index).known.values()))
                for label, clauses in axis["values"].items()
            ]
        subject = axis["subject"]
        if "since" not in axis:
            found = self._told_apart(subject, self.catalogue.between(subject, partner or subject))
            return [(self._by_tags(subject, stretch), (stretch.fact,)) for stretch in found]
        recent = parse_clause(f"{subject} >={axis['since']}")
        entries = self.catalogue.between(subject, partner) if partner else []
        parts = self._by_series(subject, self._told_apart(subject, entries))
        return [(label, (fact,)) for label, fact in parts if fact.satisfies(recent)]

    def _told_apart(self, subject: str, entries: Sequence[Entry]) -> list[Stretch]:
        clauses = (clause for entry in entries for clause in clauses_of(entry) if clause.subject == subject)
        return self._stretches.answered_alike(subject, list(dict.fromkeys(clauses)))

    def _by_tags(self, subject: str, stretch: Stretch) -> str:
        """A checkout's stretch by the first and last tag in it, or by its days if it has none."""
        landmarks = self.catalogue.index.landmarks.get(subject, [])
        tags = tuple(step for step in stretch.steps if step.text in landmarks)
        return Stretch(tags or stretch.steps, stretch.answers).label

    def _by_series(self, subject: str, stretches: Sequence[Stretch]) -> Iterator[tuple[str, Fact]]:
        """The stretches, split where a series ends. A whole series is labelled with its number, such as 2.1."""
        sizes = Counter(map(_series, self.catalogue.steps(subject)))
        for stretch in stretches:
            for series, steps in itertools.groupby(stretch.steps, key=_series):
                part = Stretch(tuple(steps), stretch.answers)
                yield series if sizes[series] == len(part.steps) else part.label, part.fact


def _series(step: Fact) -> str:
    """A release's first two numbers. A step that is no single release, such as Python 3.11, stands alone."""
    return ".".join(map(str, step.version.release[:2])) if step.version else step.text
