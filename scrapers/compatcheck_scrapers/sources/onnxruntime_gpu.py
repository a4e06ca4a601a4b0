"""The CUDA and cuDNN of each default onnxruntime-gpu wheel, and the TensorRT that it was tested with."""

from __future__ import annotations

import re

from packaging.version import Version

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, is_unreleased, span, version

PAGES = (
    "microsoft/onnxruntime/gh-pages/docs/execution-providers/CUDA-ExecutionProvider.md",
    "microsoft/onnxruntime/gh-pages/docs/execution-providers/TensorRT-ExecutionProvider.md",
)


def scrape(cuda_page: str, tensorrt_page: str) -> Tables:
    builds: dict[str, list[tuple[str, str, str]]] = {}
    for release, cuda, cudnn, notes in columns(markdown_tables(cuda_page), "ONNX Runtime", "CUDA", "cuDNN", "Notes"):
        for line in release.splitlines():
            builds.setdefault(span(line), []).append((version(cuda), version(cudnn), notes))
    defaults: list[Row] = []
    for releases, found in builds.items():
        # A release may have two builds. The notes mark the default; where they do not, it is the older CUDA.
        marked = [build for build in found if re.match(r"Avail?able in PyPI", build[2])]
        cuda, cudnn, _ = min(marked or found, key=lambda build: Version(build[0]))
        defaults.append({"when": [f"onnxruntime-gpu {releases}"], "cuda": cuda, "cudnn": cudnn.partition(".")[0]})
    tensorrt: list[Row] = [
        {"when": [f"onnxruntime-gpu {span(release)}"], "tensorrt": version(cell)}
        for release, cell in columns(markdown_tables(tensorrt_page), "ONNX Runtime", "TensorRT")
        if not is_unreleased(release)
    ]
    return {"onnxruntime-cuda": defaults, "onnxruntime-tensorrt": tensorrt}
