"""The IR version and opset that each onnx release writes by default."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Tables, series, version

PAGES = ("onnx/onnx/main/docs/Versioning.md",)


def scrape(page: str) -> Tables:
    cells = columns(markdown_tables(page), "ONNX version", "IR version", r"Opset version ai\.onnx")
    # Rows come oldest first, and not every patch has one: the last of each minor stands for it.
    latest = {series(release): (version(ir), version(opset)) for release, ir, opset in cells}
    return {"onnx": [{"when": [f"onnx {text}"], "ir": ir, "opset": opset} for text, (ir, opset) in latest.items()]}
