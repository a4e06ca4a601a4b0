"""The newest opset that TensorRT's ONNX parser supports. Each release has its own branch."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import ScrapeError
from compatcheck_scrapers._versions import Row, Tables, series

PAGES = (
    "onnx/onnx-tensorrt/8.6-GA/docs/operators.md",
    "onnx/onnx-tensorrt/10.1-GA/docs/operators.md",
)


def scrape(*pages: str) -> Tables:
    rows: list[Row] = []
    for page in pages:
        if not (found := re.search(r"TensorRT (\d+\.\d+) supports operators [^.]*? to opset (\d+)", page, re.I)):
            raise ScrapeError("found no sentence that names the supported opset")
        rows.append({"when": [f"tensorrt {series(found[1])}"], "needs": [f"file:onnx.opset <={found[2]}"]})
    return {"onnx-tensorrt": rows}
