"""The torch release that each torchvision was compiled against."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, floor_or_series, is_unreleased, minor, series, versions

PAGES = ("pytorch/vision/main/README.md",)


def scrape(page: str) -> Tables:
    rows: list[Row] = []
    for torch, vision in columns(markdown_tables(page), "torch", "torchvision"):
        if is_unreleased(vision) or torch.startswith("<"):  # 0.2 held no compiled code
            continue
        needs = floor_or_series(torch)
        ranges = [series(text) if text == minor(text) else f"=={text}" for text in versions(vision)]
        rows += [{"when": [f"torchvision {text}"], "needs": [f"torch {needs}"]} for text in ranges]
    return {"torchvision": rows}
