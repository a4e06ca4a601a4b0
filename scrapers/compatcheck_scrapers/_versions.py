"""Turns the ways in which upstream tables write versions into ranges. What is not understood is an error."""

from __future__ import annotations

import re
from collections.abc import Iterable

from packaging.version import Version

from compatcheck_scrapers._tables import ScrapeError

Row = dict[str, str | list[str]]
"""`when` identifies a row. With `needs` it can serve in a pairing; any other key is a fact for `matrix` to show."""

Tables = dict[str, list[Row]]
"""Rows, by the name of their file under `data/scraped/`."""

_VERSION = re.compile(r"\d+(?:\.\d+)*(?:(?:rc|a|b)\d+)?")
_UNRELEASED = re.compile(r"main|master|nightly|develop|branch", re.IGNORECASE)


def is_unreleased(cell: str) -> bool:
    return bool(_UNRELEASED.search(cell))


def versions(cell: str) -> list[str]:
    if not (found := _VERSION.findall(cell)):
        raise ScrapeError(f"expected a version, found {cell!r}")
    return found


def version(cell: str) -> str:
    return versions(cell)[0]


def minor(cell: str) -> str:
    """`2.16` for `2.16.1`."""
    return ".".join([*version(cell).split("."), "0"][:2])


def series(cell: str) -> str:
    """`==2.16.*` for `2.16.1`."""
    return f"=={minor(cell)}.*"


def after(cell: str) -> str:
    """The next minor version. A table's `<=3.11` takes in every 3.11.x, which PEP 440 writes `<3.12`."""
    major, number = minor(cell).split(".")
    return f"{major}.{int(number) + 1}"


def span(cell: str) -> str:
    """From the lowest to the highest minor version named: `>=1.5,<1.7` for `1.5-1.6`."""
    named = sorted(versions(cell), key=Version)
    return series(cell) if len(named) == 1 else f">={minor(named[0])},<{after(named[-1])}"


def python_span(cell: str) -> str:
    return span(" ".join(text for text in versions(cell) if text.startswith("3.")))


def first_to_reach(subject: str, package: str, limits: Iterable[tuple[str, str]]) -> list[Row]:
    """Invert "this release reads formats up to N" into "format N needs at least this release".

    That form says nothing about releases newer than the table, other than that they still read old formats.
    """
    rows: list[Row] = []
    reached = None
    for release, limit in sorted(limits, key=lambda pair: Version(pair[0])):
        highest = int(version(limit))
        if reached is not None:
            rows += [
                {"when": [f"{subject} =={n}"], "needs": [f"{package} >={release}"]}
                for n in range(reached + 1, highest + 1)
            ]
        reached = max(highest, reached or 0)
    return rows


def floor_or_series(text: str) -> str:
    """The range of a cell that names a lowest version, such as `>=2.11`, or else one series."""
    return f">={version(text)}" if text.startswith(">=") else series(text)
