"""Every file of the site, with its path."""

from __future__ import annotations

import datetime
import itertools
from collections.abc import Iterator

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.published import published_files
from compatcheck._outputs.site import addresses
from compatcheck._outputs.site.box import box_files
from compatcheck._outputs.site.catalogue import Catalogue, entry_path, subject_path
from compatcheck._outputs.site.commands import FixCommands
from compatcheck._outputs.site.grid import MatrixPage
from compatcheck._outputs.site.manual import manual_pages
from compatcheck._outputs.site.matrices import matrix_pages
from compatcheck._outputs.site.measured import runs_pages
from compatcheck._outputs.site.operators import OperatorsPage, operators_pages
from compatcheck._outputs.site.ranges import Stretches
from compatcheck._outputs.site.related import Related
from compatcheck._outputs.site.releases import Answers
from compatcheck._outputs.site.removals import removals_of
from compatcheck._outputs.site.templates import site_templates
from compatcheck._system.locate import bundled

_NEWEST, _BUSIEST = 50, 24

_Page = tuple[str, str, dict[str, object]]
"""A path, its template, and the values that the template takes."""


def site_files(index: Index, base_url: str) -> Iterator[tuple[str, str | bytes]]:
    catalogue = Catalogue(index)
    templates = site_templates(catalogue, base_url)
    operators = operators_pages(index)
    paths = []
    for path, template, values in _pages(catalogue, operators):
        paths.append(path)
        yield path, templates.get_template(template).render(values, path=path, root="../" * path.count("/"))
    newest = sorted(catalogue.records, key=lambda record: record.added or datetime.date.min, reverse=True)[:_NEWEST]
    yield "feed.xml", templates.get_template("feed.xml").render(records=newest)
    yield "sitemap.xml", templates.get_template("sitemap.xml").render(paths=paths)
    yield from published_files(index)
    yield from box_files(catalogue, operators)
    for source, target in (("site/static", "static"), ("docs", "manual")):
        for file in sorted((bundled() / source).glob("*.*")):
            if file.suffix != ".md":
                yield f"{target}/{file.name}", file.read_bytes()


def _pages(catalogue: Catalogue, operators: list[OperatorsPage]) -> Iterator[_Page]:
    stretches = Stretches(catalogue)
    grids, answers = list(matrix_pages(catalogue, stretches)), Answers(catalogue.index, operators)
    busiest = sorted(catalogue.about, key=lambda subject: -len(catalogue.about[subject]))[:_BUSIEST]
    yield "index.html", "home.html", {"matrices": grids, "busiest": busiest}
    yield from _record_pages(catalogue, stretches)
    yield from _package_pages(catalogue, stretches, grids, answers)
    yield from _release_pages(answers, operators)
    yield from _matrix_pages(catalogue, grids)
    for page in manual_pages(bundled() / "docs"):
        yield f"manual/{page.name}.html", "manual.html", {"page": page}


def _record_pages(catalogue: Catalogue, stretches: Stretches) -> Iterator[_Page]:
    groups = itertools.groupby(catalogue.entries, key=lambda entry: entry.id.partition("/")[0])
    yield "records.html", "records.html", {"groups": groups}
    helpers = {"stretches": stretches, "related": Related(catalogue), "commands": FixCommands(catalogue.index)}
    for entry in catalogue.entries:
        values = {"entry": entry, "receipt": catalogue.receipts.get(entry.id), **helpers}
        yield entry_path(entry.id), "record.html", values


def _package_pages(
    catalogue: Catalogue, stretches: Stretches, grids: list[MatrixPage], answers: Answers
) -> Iterator[_Page]:
    yield "packages.html", "packages.html", {}
    for subject, entries in catalogue.about.items():
        timeline, removals = stretches.timeline(subject, entries), removals_of(subject, catalogue.index)
        drawn = {record.id for record, _, _ in timeline.rows}
        values = {
            "subject": subject,
            "timeline": timeline,
            "others": [entry for entry in entries if entry.id not in drawn],
            "matrices": [grid for grid in grids if subject in grid.subjects],
            "releases": answers.links_from(subject),
            "removals": removals,
        }
        yield subject_path(subject), "package.html", values
        if subject in catalogue.with_history:
            yield addresses.removals_path(subject), "removals.html", {"subject": subject, "removals": removals}


def _release_pages(answers: Answers, operators: list[OperatorsPage]) -> Iterator[_Page]:
    yield "releases.html", "releases.html", {"answers": answers, "operators": operators}
    for subject, pages in answers.by_subject.items():
        yield addresses.releases_path(subject), "series.html", {"pages": pages}
        for page in pages:
            yield addresses.release_path(subject, page.release), "release.html", {"page": page, "pages": pages}
    for gpu in answers.gpus:
        yield addresses.gpu_path(gpu.capability), "gpu.html", {"gpu": gpu, "answers": answers}
    for table in operators:
        yield addresses.operators_path(table.name), "operators.html", {"page": table}


def _matrix_pages(catalogue: Catalogue, grids: list[MatrixPage]) -> Iterator[_Page]:
    yield "matrices.html", "matrices.html", {"matrices": grids}
    for grid in grids:
        yield f"matrices/{grid.name}.html", "matrix.html", {"matrix": grid}
        if grid.coverage:
            for runs in runs_pages(grid.name, catalogue.index.document("matrices")[grid.name], catalogue):
                yield runs.path, "runs.html", {"matrix": grid, "runs": runs}
