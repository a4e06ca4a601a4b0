"""Which releases each Python installs, for the browser."""

from __future__ import annotations

from packaging.version import Version

from compatcheck._checks import installable
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.facts import Facts


def release_tables(index: Index) -> dict[str, object]:
    """`spans` gives the first and last release for each Python. Where the files are listed, `offers` is exact."""
    table = index.document("scraped/releases")
    return {
        "pythons": PYTHONS,
        "listed": table.get("packages", {}),
        "spans": table.get("pythons", {}),
        "offers": _offers(index),
        "shortfalls": installable._SHORTFALLS,
    }


def _offers(index: Index) -> dict[str, dict[str, object]]:
    """For each release, its availability to each of `PYTHONS`: on some platform, and on Linux."""
    releases = Releases(index, Facts(""))

    def availabilities(name: str, text: str, *, surely_linux: bool) -> str:
        version = Version(text)
        return " ".join(releases.availability(name, version, python, surely_linux=surely_linux) for python in PYTHONS)

    return {
        name: {
            text: {
                "anywhere": availabilities(name, text, surely_linux=False),
                "linux": availabilities(name, text, surely_linux=True),
                "requires": row["requires_python"],
            }
            for row in rows
            for text in row["releases"].split()
        }
        for name, rows in index.document("wheels").items()
    }
