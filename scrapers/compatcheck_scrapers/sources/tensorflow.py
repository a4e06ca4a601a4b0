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
        build: Row = {"python": python_span(python), "cuda": version(cuda), "cudnn": version(cudnn)}
        rows += [{"when": [f"{name} {series(release)}"], **build} for name in _gpu_packages(release)]
    return {"tensorflow-cuda": rows}


def _gpu_packages(release: str) -> list[str]:
    """The packages that hold a release's GPU code: tensorflow from 2.1 on, and tensorflow-gpu up to 2.11."""
    number, names = Version(minor(release)), []
    if number >= Version("2.1"):
        names.append("tensorflow")
    if number < Version("2.12"):
        names.append("tensorflow-gpu")
    return names
