"""Which releases each Python installs, for the browser."""

from __future__ import annotations

from typing import TYPE_CHECKING

from packaging.version import Version

from compatcheck._checks import installable
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.facts import Facts

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.wheels import Published, WheelsFile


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


def _offers(index: Index) -> dict[str, list[dict[str, str]]]:
    """For each run of releases, its availability to each of `PYTHONS`: on some platform, and on Linux."""
    releases = Releases(index, Facts(""))

    def offer(name: str, run: list[str]) -> dict[str, str]:
        version = Version(run[0])
        anywhere, linux = (
            " ".join(releases.availability(name, version, python, surely_linux=is_linux) for python in PYTHONS)
            for is_linux in (False, True)
        )
        requires = releases.requires_python(name, version)
        return {"releases": " ".join(run), "anywhere": anywhere, "linux": linux, "requires": requires}

    wheels: WheelsFile = index.document("wheels")
    return {name: [offer(name, run) for run in _runs(rows)] for name, rows in wheels.items()}


def _runs(rows: list[Published]) -> list[list[str]]:
    """The releases that published alike. The newest stands alone, since it may yet get more wheels."""
    *earlier, last = (row["releases"].split() for row in rows)
    return [run for run in (*earlier, last[:-1], last[-1:]) if run]
