"""TensorFlow's tested configurations on Linux: Python, CUDA and cuDNN."""

from __future__ import annotations

from packaging.version import Version

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, minor, python_span, series, version

PAGES = ("tensorflow/docs/master/site/en/install/source.md",)


def scrape(page: str) -> Tables:
    linux = [table for table in markdown_tables(page) if "Linux" in table.headings]
    rows: list[Row] = []
    for release, python, cuda, cudnn in columns(linux, "Version", "Python version", "CUDA", "cuDNN"):
        # Before 2.1 the package called tensorflow had no GPU code, and tensorflow-gpu ended with 2.11.
        number = Version(minor(release))
        names = ["tensorflow"] * (number >= Version("2.1")) + ["tensorflow-gpu"] * (number < Version("2.12"))
        build: Row = {"python": python_span(python), "cuda": version(cuda), "cudnn": version(cudnn)}
        rows += [{"when": [f"{name} {series(release)}"], **build} for name in names]
    return {"tensorflow-cuda": rows}
