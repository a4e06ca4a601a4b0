"""PyTorch's install commands for earlier releases: the exact companions of each, and its builds."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import blocks
from compatcheck_scrapers._versions import Row, Tables, version

PAGES = ("pytorch/pytorch.github.io/site/_get_started/previous-versions.md",)


def scrape(page: str) -> Tables:
    commands: dict[str, list[str]] = {}
    release = ""
    for tag, text in blocks(page):
        if tag in ("h2", "h3"):
            release = version(text) if re.match(r"v\d", text) else ""
        elif tag == "pre":
            # A few commands stand under the wrong release, so each must name the one in its heading.
            pattern = rf"^pip3? install torch=={re.escape(release)}[ +].*"
            commands.setdefault(release, []).extend(re.findall(pattern, text, re.MULTILINE))
    rows: list[Row] = []
    for release, lines in commands.items():
        if lines:
            companions = dict(re.findall(r"(torchvision|torchaudio)==([\d.]+)", lines[0]))
            builds = set(re.findall(r"(?:/|\+)(cu\d+|rocm[\d.]+|cpu)\b", "\n".join(lines)))
            rows.append({"when": [f"torch =={release}"], **companions, "builds": sorted(builds)})
    return {"torch-sets": rows}
