"""The programs that the lab drives: uv and pip."""

from __future__ import annotations

import contextlib
import datetime
import json
import os
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.files import write_whole
from compatcheck._system.locate import bundled, cache_folder
from compatcheck._system.processes import Finished
from compatcheck._system.uv import run_uv

NO_RELEASE = "No matching distribution"
_PIP_SECONDS = 300


def lab_folder() -> Path:
    return cache_folder() / "lab"


@cache
def settings() -> dict[str, Any]:
    return tomllib.loads((bundled() / "data" / "lab.toml").read_text(encoding="utf-8"))


def uv(*arguments: str | Path, seconds: float = 600) -> Finished:
    """Run uv on the lab's own cache. Compilers are switched off, so that a source build fails at once."""
    variables = {"UV_CACHE_DIR": str(lab_folder() / "uv"), "UV_LINK_MODE": "hardlink"}
    variables |= dict.fromkeys(("CC", "CXX", "CARGO"), "false")
    return run_uv(*arguments, seconds=seconds, variables=variables)


def pip(*arguments: str, tolerated: str | None = None) -> str:
    """What pip prints. The maintainer's own index and credentials apply. A `tolerated` complaint is no error."""
    # uv installs pip without bytecode, and compiling it each time would cost more than the question.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(lab_folder() / "bytecode" / "pip")}
    command = [sys.executable, "-m", "pip", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_PIP_SECONDS, env=os.environ | bytecode)
    except subprocess.TimeoutExpired:
        raise CompatcheckError(f"pip {' '.join(arguments)}: no answer in {_PIP_SECONDS} seconds") from None
    if done.returncode and not (tolerated and tolerated in done.stderr):
        raise CompatcheckError(f"pip {' '.join(arguments)}: {done.stderr.strip()[-300:]}")
    return done.stdout


def releases(name: str, python: str | None = None) -> list[Version]:
    """The final releases of a package that pip would consider for this Python, or for any. Asked once a day."""
    if name == "python":
        return list(map(Version, PYTHONS))
    saved = lab_folder() / "releases" / str(datetime.date.today()) / f"{name}-{python}.json"
    if not saved.is_file():
        target = f"--python-version={python}" if python else "--ignore-requires-python"
        if not (listing := pip("index", "versions", "--json", target, name, tolerated=NO_RELEASE).strip()):
            return []
        write_whole(saved, json.dumps(json.loads(listing)["versions"]))
    found = set()
    for text in json.loads(saved.read_text()):
        with contextlib.suppress(InvalidVersion):
            found.add(Version(Version(text).public))
    return sorted(version for version in found if not version.is_prerelease)
