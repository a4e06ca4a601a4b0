"""Reads the tables of Markdown, HTML and reStructuredText pages into one shape."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from compatcheck._model.errors import CompatcheckError


class ScrapeError(CompatcheckError):
    """A page no longer looks as its scraper expects."""


@dataclass(frozen=True)
class PageTable:
    """`headings` are those that the table stands under, outermost first; `lead` is the paragraph before it."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    headings: Sequence[str] = ()
    lead: str = ""

    def has(self, *names: str) -> bool:
        return all(any(re.fullmatch(name, cell, re.IGNORECASE) for cell in self.header) for name in names)

    def columns(self, *names: str) -> list[list[str]]:
        """Each row's cells under the headers that these patterns match."""
        places = [next(n for n, cell in enumerate(self.header) if re.fullmatch(name, cell, re.I)) for name in names]
        if ragged := [row for row in self.rows if len(row) != len(self.header)]:
            raise ScrapeError(f"the row {list(ragged[0])} does not fit the header {list(self.header)}")
        return [[row[place] for place in places] for row in self.rows]


def columns(tables: Iterable[PageTable], *names: str) -> list[list[str]]:
    """These columns of every table that has them all. Columns are found by header, since pages gain and lose them."""
    rows = [row for table in tables if table.has(*names) for row in table.columns(*names)]
    if not rows:
        raise ScrapeError(f"found no table with rows under {', '.join(names)}")
    return rows


def blocks(markdown: str) -> Iterator[tuple[str, str]]:
    """The tag and text of each heading, list item and code block of a Markdown page."""
    for node in _html(markdown).css("h1, h2, h3, h4, h5, li, pre"):
        yield node.tag or "", node.text().strip()


def markdown_tables(markdown: str) -> list[PageTable]:
    """Pipe tables and HTML tables alike. A `<br>` in a cell becomes a newline."""
    tables, lead = [], ""
    headings: dict[str, str] = {}
    for node in _html(re.sub(r"<br ?/?>", "&#10;", markdown)).css("h1, h2, h3, h4, h5, p, table"):
        if node.tag == "table":
            cells = [[cell.text().strip() for cell in row.css("th, td")] for row in node.css("tr")]
            if cells:
                tables.append(PageTable(cells[0], cells[1:], list(headings.values()), lead))
        elif node.tag == "p":
            lead = node.text()
        elif tag := node.tag:
            headings = {**{outer: text for outer, text in headings.items() if outer < tag}, tag: node.text().strip()}
    return tables


def _html(markdown: str) -> LexborHTMLParser:
    return LexborHTMLParser(MarkdownIt().enable("table").render(markdown))


def rst_tables(text: str) -> list[PageTable]:
    """List, CSV, grid and simple tables. Grid and simple ones may sit inside any directive."""
    text = text.replace("``", "") + "\n"
    found = []
    for kind, body in re.findall(r"^\.\. (list|csv)-table::.*\n((?:(?: .*)?\n)+)", text, re.MULTILINE):
        found.append(_list_cells(body) if kind == "list" else _csv_cells(body))
    found += map(_grid_cells, re.findall(r"^ *\+-[-+]+\n(?: *[|+].*\n)+", text, re.MULTILINE))
    for _, header, body in re.findall(r"^( *=+(?: +=+)+)\n(.*)\n\1\n((?:.*\n)*?)\1$", text, re.MULTILINE):
        found.append([re.split(r" {2,}", line.strip()) for line in [header, *body.splitlines()] if line.strip()])
    return [PageTable(cells[0], cells[1:]) for cells in found if cells]


def _list_cells(body: str) -> list[list[str]]:
    rows = re.split(r"^ +\* (?=-)", body, flags=re.MULTILINE)[1:]
    return [[cell.strip() for cell in re.findall(r"^ *-(.*)", row, re.MULTILINE)] for row in rows]


def _csv_cells(body: str) -> list[list[str]]:
    lines = (line.strip().removeprefix(":header:") for line in body.splitlines())
    return list(csv.reader((line for line in lines if line and line[0] != ":"), skipinitialspace=True))


def _grid_cells(grid: str) -> list[list[str]]:
    rows = []
    for band in filter(None, re.split(r"^ *\+[-=+]+\n", grid, flags=re.MULTILINE)):
        lines = [line.strip().strip("|").split("|") for line in band.splitlines()]
        rows.append([" ".join(" ".join(parts).split()) for parts in zip(*lines, strict=False)])
    return rows
