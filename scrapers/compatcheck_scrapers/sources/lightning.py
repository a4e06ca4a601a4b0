"""Lightning's oldest supported torch (`≥`), and the newest that it was tested with (`▼`)."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import ScrapeError, columns, rst_tables
from compatcheck_scrapers._versions import Tables, after, series

PAGES = ("Lightning-AI/pytorch-lightning/master/docs/source-pytorch/versioning.rst",)


def scrape(page: str) -> Tables:
    tables: Tables = {"lightning": [], "lightning-tested": []}
    for release, torch in columns(rst_tables(page), "pytorch_lightning", "torch"):
        if not (bounds := re.match(r"≥([\d.]+) \(▼ ([\d.]+)\)", torch)):
            raise ScrapeError(f"expected bounds such as '≥2.1 (▼ 2.8)', found {torch!r}")
        when = [f"pytorch-lightning {series(release)}"]
        tables["lightning"].append({"when": when, "needs": [f"torch >={bounds[1]}"]})
        tables["lightning-tested"].append({"when": when, "needs": [f"torch >={bounds[1]},<{after(bounds[2])}"]})
    return tables
