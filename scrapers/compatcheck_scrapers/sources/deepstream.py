"""What each DeepStream release is installed with, on x86 and on Jetson, according to DeepStream-Yolo."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import blocks
from compatcheck_scrapers._versions import Row, Tables, versions

PAGES = ("marcoslucianops/DeepStream-Yolo/master/README.md",)


def scrape(page: str) -> Tables:
    releases: dict[str, Row] = {}
    current: list[str] = []
    for tag, text in blocks(page):
        if tag.startswith("h"):
            heading = re.fullmatch(r"DeepStream (.*) on \w+ platform", text)
            current = versions(heading[1]) if heading else []
        elif item := re.match(r"(?:NVIDIA )?(Ubuntu|CUDA|TensorRT|Driver|JetPack) ", text):
            named = versions(re.sub(r"\(.*?\)|Update \d", "", text))
            for release in current:
                releases.setdefault(release, {})[item[1].lower()] = " or ".join(named)
    return {"deepstream": [{"when": [f"deepstream =={release}"], **row} for release, row in releases.items()]}
