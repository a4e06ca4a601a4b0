"""Every file of the site, with its path."""

from __future__ import annotations

import datetime
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.published import published_files
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.record import Pairing, Row
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fixes import entry_fixes
from compatcheck._outputs.site.box import box_files
from compatcheck._outputs.site.catalogue import Catalogue, entry_path, subject_path
from compatcheck._outputs.site.manual import manual_pages
from compatcheck._outputs.site.matrices import matrix_pages
from compatcheck._outputs.site.measured import runs_pages
from compatcheck._outputs.site.ranges import Stretches
from compatcheck._system.locate import bundled

_NEWEST, _BUSIEST = 50, 24


def site_files(index: Index, base_url: str) -> Iterator[tuple[str, str | bytes]]:
    catalogue = Catalogue(index)
    templates = _templates(catalogue, base_url)
    paths = []
    for path, template, values in _pages(catalogue):
        paths.append(path)
        yield path, templates.get_template(template).render(values, path=path, root="../" * path.count("/"))
    newest = sorted(catalogue.records, key=lambda record: record.added or datetime.date.min, reverse=True)[:_NEWEST]
    yield "feed.xml", templates.get_template("feed.xml").render(records=newest)
    yield "sitemap.xml", templates.get_template("sitemap.xml").render(paths=paths)
    yield from published_files(index)
    yield from box_files(catalogue)
    for source, target in (("site/static", "static"), ("docs", "manual")):
        for file in sorted((bundled() / source).glob("*.*")):
            if file.suffix != ".md":
                yield f"{target}/{file.name}", file.read_bytes()


def _pages(catalogue: Catalogue) -> Iterator[tuple[str, str, dict[str, Any]]]:
    stretches = Stretches(catalogue)
    grids = list(matrix_pages(catalogue, stretches))
    busiest = sorted(catalogue.about, key=lambda subject: -len(catalogue.about[subject]))[:_BUSIEST]
    groups = itertools.groupby(catalogue.entries, key=lambda entry: entry.id.partition("/")[0])
    yield "index.html", "home.html", {"matrices": grids, "busiest": busiest}
    yield "records.html", "records.html", {"groups": groups}
    yield "packages.html", "packages.html", {}
    yield "matrices.html", "matrices.html", {"matrices": grids}
    for entry in catalogue.entries:
        receipt = catalogue.receipts.get(entry.id)
        yield entry_path(entry.id), "record.html", {"entry": entry, "receipt": receipt, "stretches": stretches}
    for subject, entries in catalogue.about.items():
        timeline = stretches.timeline(subject, entries)
        drawn = {record.id for record, _, _ in timeline.rows}
        values = {"subject": subject, "timeline": timeline, "others": [e for e in entries if e.id not in drawn]}
        yield subject_path(subject), "package.html", values | {"matrices": [g for g in grids if subject in g.subjects]}
    for grid in grids:
        yield f"matrices/{grid.name}.html", "matrix.html", {"matrix": grid}
        if grid.coverage:
            for runs in runs_pages(grid.name, catalogue.index.document("matrices")[grid.name], catalogue):
                yield runs.path, "runs.html", {"matrix": grid, "runs": runs}
    for page in manual_pages(bundled() / "docs"):
        yield f"manual/{page.name}.html", "manual.html", {"page": page}


def _templates(catalogue: Catalogue, base_url: str) -> Environment:
    loader = FileSystemLoader(bundled() / "site" / "templates")
    templates = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals.update(
        catalogue=catalogue, words=words, entry_fixes=entry_fixes, base_url=base_url, date=catalogue.index.date
    )
    installable = Evaluator(Facts(""), catalogue.index.aliases).localized
    templates.filters.update(entry_path=entry_path, subject_path=subject_path, prose=_prose, installable=installable)
    templates.filters.update(newest_first=_newest_first)
    templates.tests.update(pairing=lambda entry: isinstance(entry, Pairing), web=_is_web_address)
    return templates


def _prose(text: str) -> Markup:
    """A record's text, in which only backticks have a meaning."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _newest_first(rows: Iterable[Row]) -> list[Row]:
    """A pairing's rows by subject, and then by version, so that 2.10 comes before 2.9."""

    def key(row: Row) -> tuple[str, list[int]]:
        numbers = re.findall(r"\d{1,9}", " ".join(parse_clause(text).range for text in row.when))
        return parse_clause(row.when[0]).subject, [-int(number) for number in numbers]

    return sorted(rows, key=key)


def _is_web_address(text: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", text))
