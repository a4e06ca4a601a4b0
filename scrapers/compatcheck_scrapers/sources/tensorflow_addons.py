"""The TensorFlow releases that the Python operators of each TensorFlow Addons were tested with."""

from __future__ import annotations

from compatcheck_scrapers._tables import columns, markdown_tables
from compatcheck_scrapers._versions import Tables, is_unreleased, series, span

PAGES = ("tensorflow/addons/master/README.md",)


def scrape(page: str) -> Tables:
    return {
        "tensorflow-addons": [
            {"when": [f"tensorflow-addons {series(addons)}"], "needs": [f"tensorflow {span(tensorflow)}"]}
            for addons, tensorflow, _ in columns(markdown_tables(page), "TensorFlow Addons", "TensorFlow", "Python")
            if not is_unreleased(addons)
        ]
    }
