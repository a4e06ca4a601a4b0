"""The NumPy range that each numba accepts at import, and the Python and llvmlite that it was built for."""

from __future__ import annotations

import re

from packaging.version import Version

from compatcheck_scrapers._tables import ScrapeError, columns, rst_tables
from compatcheck_scrapers._versions import Row, Tables, after, minor, series, version

PAGES = ("numba/numba/main/docs/source/user/installing.rst",)

_FIRST_WITH_CEILING = Version("0.54")


def scrape(page: str) -> Tables:
    tables: Tables = {"numba": [], "numba-built": []}
    cells = columns(rst_tables(page), "Numba", "Release date", "Python", "NumPy", "llvmlite")
    for release, date, python, numpy, llvmlite in cells:
        if date == "NO RELEASE":
            continue
        when = [f"numba {_releases(release)}"]
        built: Row = {"python": _bounds(python.partition(";")[0]), "llvmlite": minor(llvmlite)}
        tables["numba-built"].append({"when": when, **built})
        if Version(minor(release)) >= _FIRST_WITH_CEILING:
            tables["numba"].append({"when": when, "needs": [f"numpy {_bounds(numpy)}"]})
    return tables


def _releases(cell: str) -> str:
    """`0.60.0`, `0.54.x` or `0.55.{0,1}`."""
    if patches := re.search(r"\{(\d+).*?(\d+)\}", cell):
        return f">={minor(cell)}.{patches[1]},<={minor(cell)}.{patches[2]}"
    return series(cell) if cell.endswith("x") else f"=={version(cell)}"


def _bounds(cell: str) -> str:
    """The outer bounds of `1.22 <= version < 1.27 ; version == 2.0`."""
    if not (top := re.search(r"(<|==) ([\d.]*\d)\W*$", cell)):
        raise ScrapeError(f"expected an upper bound, found {cell!r}")
    return f">={minor(cell)},<{top[2] if top[1] == '<' else after(top[2])}"
