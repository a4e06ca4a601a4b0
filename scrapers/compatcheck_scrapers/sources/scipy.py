"""The NumPy range of each SciPy release. Outside it, the import only warns."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, rst_tables
from compatcheck_scrapers._versions import Tables, series

PAGES = ("scipy/scipy/main/doc/source/dev/toolchain.rst",)


def scrape(page: str) -> Tables:
    return {
        "scipy": [
            {"when": [f"scipy {series(scipy)}"], "needs": [f"numpy {numpy.replace(' ', '')}"]}
            for scipy, numpy in columns(rst_tables(page), "SciPy version", "NumPy versions")
        ]
    }
