"""The one way to ask pip what an index holds. The user's own index and credentials apply."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys

from packaging.version import InvalidVersion, Version

from compatcheck._model.errors import CompatcheckError
from compatcheck._system.locate import cache_folder

NO_RELEASE = "No matching distribution"
_SECONDS = 300


def pip(*arguments: str, tolerated: str | None = None) -> str:
    """All that pip prints on standard output, however long. A `tolerated` complaint is no error."""
    # uv installs pip without bytecode, and compiling it each time would cost more than the question.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(cache_folder() / "pip-bytecode")}
    command = [sys.executable, "-m", "pip", *arguments]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_SECONDS, env=os.environ | bytecode)
    except subprocess.TimeoutExpired:
        raise CompatcheckError(f"pip {' '.join(arguments)}: no answer in {_SECONDS} seconds") from None
    if done.returncode and not (tolerated and tolerated in done.stderr):
        raise CompatcheckError(f"pip {' '.join(arguments)}: {done.stderr.strip()[-300:]}")
    return done.stdout


def final_releases(name: str, python: str | None = None) -> list[Version]:
    """The final releases of a package that pip would consider for this Python, or for any. Oldest first."""
    target = f"--python-version={python}" if python else "--ignore-requires-python"
    listing = pip("index", "versions", "--json", target, name, tolerated=NO_RELEASE).strip()
    if not listing:
        return []
    found = set()
    for text in json.loads(listing)["versions"]:
        with contextlib.suppress(InvalidVersion):
            found.add(Version(Version(text).public))
    return sorted(version for version in found if not version.is_prerelease)
