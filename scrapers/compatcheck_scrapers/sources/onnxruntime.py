"""The first ONNX Runtime that loads each IR version and opset."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, first_to_reach, versions

PAGES = ("microsoft/onnxruntime/gh-pages/docs/reference/compatibility.md",)


def scrape(page: str) -> Tables:
    def table(subject: str, header: str) -> list[Row]:
        cells = columns(markdown_tables(page), "ONNX Runtime version", header)
        return first_to_reach(subject, "onnxruntime", [(one, limit) for cell, limit in cells for one in versions(cell)])

    return {
        "onnxruntime-ir": table("file:onnx.ir", "ONNX IR version"),
        "onnxruntime-opset": table("file:onnx.opset", "ONNX opset version"),
    }
