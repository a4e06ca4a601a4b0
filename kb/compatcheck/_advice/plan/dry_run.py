"""Asks the installer what a plan would install. This uses the network, so it runs only with `--verify-plan`."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.facts import Fact, Facts, Installation
from compatcheck._system.processes import Finished, run
from compatcheck._system.uv import run_uv

_SECONDS = 600


class Refused(Exception):
    """The installer found no way to carry the plan out."""


def would_install(arguments: Sequence[str], facts: Facts, installation: Installation) -> list[Fact]:
    """pip is asked where the environment has one that can answer (22.2 or later), and otherwise uv."""
    pip = facts.about("pip").version
    if pip and pip.release >= (22, 2) and facts.tool not in ("uv", "uv-project"):
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            command = [installation.python, "-m", "pip", "install", "--dry-run", "--quiet", f"--report={report}"]
            _output_of(run([*command, *arguments], seconds=_SECONDS))
            installs = json.loads(report.read_bytes())["install"]
        return [Fact.exact(each["metadata"]["name"], each["metadata"]["version"]) for each in installs]
    options = ["--dry-run", "--index-strategy=unsafe-best-match", "--python", installation.python]
    log = _output_of(run_uv("pip", "install", *options, *arguments, seconds=_SECONDS))
    return [Fact.exact(name, version) for name, version in re.findall(r"^ \+ ([\w.-]+)==(\S+)", log, re.MULTILINE)]


def _output_of(done: Finished) -> str:
    if done.timed_out:
        raise CompatcheckError(f"--verify-plan: the installer gave no answer in {_SECONDS} seconds")
    if not done.succeeded:
        raise Refused(" ".join(done.output.split())[-240:].rstrip("."))
    return done.output
