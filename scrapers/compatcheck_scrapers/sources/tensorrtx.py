"""The tensorrtx tag that builds each YOLOv5 release's weights."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import blocks
from compatcheck_scrapers._versions import Tables, series

PAGES = ("wang-xinyu/tensorrtx/master/yolov5/README.md",)


def scrape(page: str) -> Tables:
    items = (re.search(r"For yolov5 v([\d.]+),.*?-b (yolov5-v[\d.]+) ", text) for _, text in blocks(page))
    return {"tensorrtx": [{"when": [f"yolov5 {series(item[1])}"], "tensorrtx": item[2]} for item in items if item]}
