"""The torch releases that each torchcodec loads with."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, floor_or_series, is_unreleased, minor, series, version

PAGES = ("meta-pytorch/torchcodec/main/README.md",)


def scrape(page: str) -> Tables:
    rows: list[Row] = []
    for codec, torch in columns(markdown_tables(page), "torchcodec", "torch"):
        if not is_unreleased(codec):
            when = series(codec) if codec == minor(codec) else f"=={version(codec)}"
            needs = floor_or_series(torch)
            rows.append({"when": [f"torchcodec {when}"], "needs": [f"torch {needs}"]})
    return {"torchcodec": rows}
