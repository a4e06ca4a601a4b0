"""The mmcv and mmengine ranges in the FAQs of mmdetection, mmsegmentation and mmpose."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import ScrapeError, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, is_unreleased, version

PAGES = (
    "open-mmlab/mmdetection/main/docs/en/notes/faq.md",
    "open-mmlab/mmsegmentation/main/docs/en/notes/faq.md",
    "open-mmlab/mmpose/main/docs/en/faq.md",
)

_BOUND = r"[<>=]=? ?\d[\w.]*"


def scrape(detection: str, segmentation: str, pose: str) -> Tables:
    return {
        "mmdet": _rows("mmdet", detection, "MMDetection version"),
        "mmsegmentation": _rows("mmsegmentation", segmentation, "MMSegmentation version"),
        "mmpose": _rows("mmpose", pose, "MMPose version"),
    }


def _rows(package: str, page: str, header: str) -> list[Row]:
    rows: list[Row] = []
    for table in markdown_tables(page):
        if not table.has(header):
            continue
        for release, *cells in table.rows:
            if is_unreleased(release) or release.endswith(".x"):
                continue
            found = re.findall(rf"(mmcv|mmengine)(?:-full)? ?({_BOUND}(?:, ?{_BOUND})*)", " ".join(cells).lower())
            if not found:
                raise ScrapeError(f"found no mmcv range for {package} {release}")
            needs = [f"{name} {bounds.replace(' ', '')}" for name, bounds in found]
            rows.append({"when": [f"{package} =={version(release)}"], "needs": needs})
    return rows
