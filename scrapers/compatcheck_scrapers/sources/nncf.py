"""The OpenVINO and torch that each NNCF release was tested with."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Tables, is_unreleased, series, version

PAGES = ("openvinotoolkit/nncf/develop/docs/Installation.md",)


def scrape(page: str) -> Tables:
    return {
        "nncf": [
            {"when": [f"nncf =={version(nncf)}"], "needs": [f"openvino {series(openvino)}", f"torch {series(torch)}"]}
            for nncf, openvino, torch in columns(markdown_tables(page), "NNCF", "OpenVINO", "PyTorch")
            if not is_unreleased(nncf)
        ]
    }
