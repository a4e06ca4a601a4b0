"""PyTorch's release matrix: Python, CUDA and ROCm builds, and the GPUs that each build has code for."""

from __future__ import annotations

import re

from compatcheck_scrapers._tables import ScrapeError, columns, markdown_tables
from compatcheck_scrapers._versions import Row, Tables, python_span, series, versions

PAGES = ("pytorch/pytorch/main/RELEASE.md",)


def scrape(page: str) -> Tables:
    tables = markdown_tables(page)
    pythons: list[Row] = [
        {"when": [f"torch {series(torch)}"], "needs": [f"python {python_span(python)}"]}
        for torch, python in columns(tables, "PyTorch version", "Python")
    ]
    builds: list[Row] = []
    for torch, *cells in columns(tables, "PyTorch version", "Stable CUDA", "Experimental CUDA", "Stable ROCm"):
        text = " ".join(cells)
        cuda = [f"cu{major}{number}" for major, number in re.findall(r"CUDA (\d+)\.(\d)", text)]
        if not cuda:
            raise ScrapeError(f"found no CUDA build for torch {torch}")
        rocm = [f"rocm{number}" for number in re.findall(r"ROCm ([\d.]+)", text)]
        builds.append({"when": [f"torch {series(torch)}"], "builds": cuda + rocm})
    gpus: list[Row] = []
    releases: list[str] = []
    for table in tables:
        if table.has("CUDA", header := "architectures supported.*"):
            # One sentence names the releases, for this table and those that follow it.
            releases = versions(table.lead) if "Release" in table.lead else releases
            arch = "aarch64" if table.has(".*aarch64.*") else "x86_64"
            gpus += [
                {
                    "when": [f"torch {series(torch)}", f"build:torch.wheel {series(cuda)}", f"host:arch =={arch}"],
                    "capabilities": re.findall(r"\d+\.\d+(?:\+PTX)?", cell),
                }
                for cuda, cell in table.columns("CUDA", header)
                for torch in releases
            ]
    return {"torch-python": pythons, "torch-builds": builds, "torch-gpus": gpus}
