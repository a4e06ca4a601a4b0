"""The torch release that each torchaudio was compiled against. Patch releases share a binary interface."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, rst_tables
from compatcheck_scrapers._versions import Tables, is_unreleased, series

PAGES = ("pytorch/audio/main/docs/source/installation.rst",)


def scrape(page: str) -> Tables:
    pairs = columns(rst_tables(page), "PyTorch", "TorchAudio")
    return {
        "torchaudio": [
            {"when": [f"torchaudio {series(audio)}"], "needs": [f"torch {series(torch)}"]}
            for torch, audio in pairs
            if not is_unreleased(audio)
        ]
    }
