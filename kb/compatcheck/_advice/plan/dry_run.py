"""Asks the installer what a plan would install. This uses the network, so it runs only with `--verify-plan`."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections.abc import Sequence

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.facts import Fact, Facts, Installation

_SECONDS = 600


class Refused(Exception):
    """The installer found no way to carry the plan out."""


def would_install(arguments: Sequence[str], facts: Facts, installation: Installation) -> list[Fact]:
    """pip is asked where the environment has one that can answer (22.2 or later), and otherwise uv."""
    pip = facts.about("pip").version
    if pip and pip.release >= (22, 2) and facts.tool not in ("uv", "uv-project"):
        report = _run([installation.python, "-m", "pip", "install", "--dry-run", "--quiet", "--report=-", *arguments])
        installs = json.loads(report.stdout)["install"]
        return [Fact.exact(each["metadata"]["name"], each["metadata"]["version"]) for each in installs]
    if not (uv := shutil.which("uv")):
        raise CompatcheckError("--verify-plan needs uv on the PATH, or pip 22.2 or later in the environment")
    options = ["--dry-run", "--color=never", "--index-strategy=unsafe-best-match", "--python", installation.python]
    log = _run([uv, "pip", "install", *options, *arguments]).stderr
    return [Fact.exact(name, version) for name, version in re.findall(r"^ \+ ([\w.-]+)==(\S+)", log, re.MULTILINE)]


def _run(command: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", errors="replace", stdin=subprocess.DEVNULL, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CompatcheckError(f"--verify-plan: the installer gave no answer in {_SECONDS} seconds") from None
    if done.returncode:
        raise Refused(" ".join(done.stderr.split())[-240:].rstrip("."))
    return done
