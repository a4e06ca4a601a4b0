"""The matrices that `lab measure` fills, and the pages that list their runs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.measured import Place, coverage_of, current, opsets_of, results_by_place, scripts_of
from compatcheck._knowledge.shapes.matrices import MatrixTable
from compatcheck._knowledge.shapes.measured import MeasuredFile, Result
from compatcheck._model.facts import Fact
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.cells import RecordedRow
from compatcheck._outputs.site.grid import Cell, Heading, MatrixPage


@dataclass(frozen=True)
class RunsPage:
    """One package's results in one matrix, whose columns are `library`."""

    matrix: str
    package: str
    library: str
    script: str
    file: MeasuredFile

    @property
    def path(self) -> str:
        return f"matrices/{self.matrix}/{self.package}.html"

    @staticmethod
    def anchor(result: Result) -> str:
        return "-".join(str(part) for part in (result.row, result.opset, result.columns[0]) if part)


def runs_pages(name: str, table: MatrixTable, catalogue: Catalogue) -> list[RunsPage]:
    pages = []
    for package, script in sorted(scripts_of(table).items()):
        file = adapter(MeasuredFile).validate_python(catalogue.index.document(f"measured/{name}/{package}"))
        pages.append(RunsPage(name, package, table["columns"]["subject"], script, current(file, script)))
    return pages


def measured_page(name: str, table: MatrixTable, catalogue: Catalogue) -> MatrixPage:
    pages, library = runs_pages(name, table, catalogue), table["columns"]["subject"]
    releases = sorted({release for page in pages for release in page.file.columns}, key=Version, reverse=True)
    columns = [Heading(release, f"{library} {release}", (Fact.exact(library, release),)) for release in releases]
    return MatrixPage(
        name=name,
        title=table["title"],
        about=table["about"],
        corner=[library, "package"],
        subjects=(library, *(catalogue.index.aliases.subject(page.package) for page in pages)),
        columns=columns,
        rows=[row for page in pages for row in _rows(page, table, columns, catalogue)],
        coverage=coverage_of(table, {page.package: page.file for page in pages}),
    )


def _rows(
    page: RunsPage, table: MatrixTable, columns: list[Heading], catalogue: Catalogue
) -> Iterator[tuple[Heading, list[Cell]]]:
    results, subject = results_by_place(page.file), catalogue.index.aliases.subject(page.package)
    for release in reversed(page.file.rows):
        for opset in reversed(opsets_of(table)):
            label = f"{release}, opset {opset}" if opset else release
            row = Heading(label, f"{page.package} {label}", (Fact.exact(subject, release),), page.package)
            recorded = RecordedRow(row, page.library, catalogue)
            found = ((column, results.get(Place(release, column.label, opset))) for column in columns)
            yield row, [_cell(result, recorded.cell(column), page) for column, result in found]


def _cell(result: Result | None, recorded: Cell, page: RunsPage) -> Cell:
    """The run's outcome. A short use does not reach every feature, so a record's failure shows through a pass."""
    has_record = recorded.state in ("broken", "at-risk")
    if result is None:
        return recorded if has_record else Cell("unknown")
    evidence = f"{page.path}#{page.anchor(result)}"
    if result.outcome == "not-installable":
        return Cell("not-installable", evidence, result.error)
    if result.only:
        return Cell("at-risk", evidence, f"{' and '.join(result.only)} failed on {result.date}")
    if result.outcome == "fails":
        return Cell("broken", evidence, f"ran and failed on {result.date}")
    if has_record:
        return Cell("at-risk", recorded.evidence, f"a short use passed on {result.date}, but {recorded.detail}")
    return Cell("passed", evidence, str(result.date))
