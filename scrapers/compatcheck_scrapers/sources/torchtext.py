"""The torch release that each torchtext was compiled against."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, rst_tables
from compatcheck_scrapers._versions import Tables, is_unreleased, series

PAGES = ("pytorch/text/main/README.rst",)


def scrape(page: str) -> Tables:
    pairs = columns(rst_tables(page), "PyTorch version", "torchtext version")
    return {
        "torchtext": [
            {"when": [f"torchtext {series(text)}"], "needs": [f"torch {series(torch)}"]}
            for torch, text in pairs
            if not is_unreleased(text) and "below" not in torch
        ]
    }
