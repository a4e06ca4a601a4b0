"""The programs that the lab drives: uv and pip."""

from __future__ import annotations

import datetime
import json
import tomllib
from functools import cache
from pathlib import Path

from packaging.version import Version

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._knowledge.shapes.lab import LabFile
from compatcheck._system.files import write_whole
from compatcheck._system.locate import bundled, cache_folder
from compatcheck._system.pip import final_releases
from compatcheck._system.processes import Finished
from compatcheck._system.uv import run_uv


def lab_folder() -> Path:
    return cache_folder() / "lab"


@cache
def settings() -> LabFile:
    return adapter(LabFile).validate_python(
        tomllib.loads((bundled() / "data" / "lab.toml").read_text(encoding="utf-8"))
    )


def uv(*arguments: str | Path, seconds: float = 600) -> Finished:
    """Run uv on the lab's own cache. Compilers are switched off, so that a source build fails at once."""
    variables = {"UV_CACHE_DIR": str(lab_folder() / "uv"), "UV_LINK_MODE": "hardlink"}
    variables |= dict.fromkeys(("CC", "CXX", "CARGO"), "false")
    return run_uv(*arguments, seconds=seconds, variables=variables)


def releases(name: str, python: str | None = None) -> list[Version]:
    """The final releases of a package that pip would consider for this Python, or for any. Asked once a day."""
    if name == "python":
        return list(map(Version, PYTHONS))
    saved = lab_folder() / "releases" / str(datetime.date.today()) / f"{name}-{python}-final.json"
    if saved.is_file():
        return list(map(Version, json.loads(saved.read_text())))
    if found := final_releases(name, python):
        write_whole(saved, json.dumps(list(map(str, found))))
    return found
