"""One trial: build a throwaway environment from pins, run a script in it, and say what happened."""

from __future__ import annotations

import datetime
import hashlib
import json
import os
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Literal

from filelock import FileLock

from compatcheck._lab.budget import keep_within_budget, note_sizes
from compatcheck._lab.resolve import resolve, wheels_only
from compatcheck._lab.tools import lab_folder, settings, uv
from compatcheck._lab.traces import error_line
from compatcheck._lab.work_folders import work_folder
from compatcheck._model.facts import Fact, Facts, Truth
from compatcheck._model.pins import by_name
from compatcheck._system.files import write_whole
from compatcheck._system.processes import Finished, run
from compatcheck._system.uv import find_python

SCRIPT_SECONDS = 300

Outcome = Literal["passes", "fails", "not-installed", "timed-out"]


@dataclass(frozen=True)
class Trial:
    """Only `passes` and `fails` prove anything. `versions` is the whole environment."""

    outcome: Outcome
    python: str
    output: str
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def failed(self) -> Truth:
        """None if the trial proves nothing."""
        return {"passes": False, "fails": True}.get(self.outcome)

    @property
    def facts(self) -> Facts:
        pairs = {"python": self.python, **self.versions}.items()
        return Facts("the lab", complete=True).updated(Fact.exact(name, version) for name, version in pairs)

    @property
    def error(self) -> str:
        """The line most likely to say what went wrong."""
        return error_line(self.output)[:300]


def run_trial(pins: Sequence[str], script: str, as_of: datetime.date | None = None) -> Trial:
    """Run a script under pins, which include one such as `python==3.11`; of two pins on a name the later counts.

    Packages that are not pinned resolve to their newest release, or the newest of the day `as_of`.
    Results are kept by environment and script, so a lab run that is started again repeats nothing.
    """
    wanted = by_name(pins)
    python = wanted.pop("python").partition("==")[2]
    interpreter = find_python(python)
    if not interpreter:
        return Trial("not-installed", python, f"Python {python} is not on this machine")
    resolution = resolve([pin for pin in wanted.values() if not pin.endswith(" absent")], interpreter, as_of)
    if resolution.error:
        return Trial("not-installed", python, resolution.error)
    frozen = {n: line for n, line in by_name(resolution.lines).items() if not wanted.get(n, "").endswith(" absent")}
    key = hashlib.sha256(json.dumps([python, sorted(frozen.values()), script]).encode()).hexdigest()
    saved = lab_folder() / "trials" / f"{key}.json"
    if saved.is_file():
        return Trial(**json.loads(saved.read_text(encoding="utf-8")))
    versions = {name: line.partition("==")[2] for name, line in frozen.items()}
    with work_folder() as folder:
        installed = _install(list(frozen.values()), interpreter, folder)
        if not installed.succeeded:
            return Trial("not-installed", python, installed.output, versions)
        ran = _run(script, folder)
    outcome: Outcome = "passes" if ran.succeeded else "timed-out" if ran.timed_out else "fails"
    trial = Trial(outcome, python, ran.output, versions)
    if outcome != "timed-out":
        write_whole(saved, json.dumps(asdict(trial)))
    return trial


def _install(frozen: list[str], interpreter: str, folder: Path) -> Finished:
    with FileLock(lab_folder() / "budget.lock"):
        keep_within_budget()
    environment = folder / "venv"
    done = uv("venv", "-q", "--no-project", "--python", interpreter, environment)
    if done.succeeded and frozen:
        command = ["pip", "install", "--no-deps", "--python", str(environment), *wheels_only(), *frozen]
        done = uv(*command, "--offline")  # half the cost, when every wheel is in the cache
        if not done.succeeded:
            done = uv(*command)
        note_sizes(environment)
    return done


@cache
def _without_network() -> list[str]:
    """The prefix that cuts a command off from the network, where the system allows one."""
    prefix = ["unshare", "--map-root-user", "--net"]
    return prefix if shutil.which("unshare") and run([*prefix, "true"], seconds=10).succeeded else []


def _run(script: str, folder: Path) -> Finished:
    """Run the script with none of the caller's variables, so that no secret reaches it."""
    project = folder / "project"
    (project / "reproducer.py").write_text(script, encoding="utf-8")
    variables = {
        **settings()["environment"],
        "PATH": os.pathsep.join([str(folder / "venv/bin"), os.defpath]),
        "HOME": str(project),
        "TMPDIR": str(project),
        "MPLCONFIGDIR": str(lab_folder() / "fonts"),  # listing the fonts anew would double the cost of a plot
        "LANG": "C.UTF-8",
        "COMPATCHECK_UNSHARED": "1" if _without_network() else "",
    }
    bootstrap = Path(__file__).with_name("bootstrap.py")
    command = [folder / "venv/bin/python", bootstrap, lab_folder() / "bytecode", Path("reproducer.py")]
    done = run([*_without_network(), *command], seconds=SCRIPT_SECONDS, environment=variables, folder=project)
    output = done.output.replace(str(folder), "/lab").replace(str(bootstrap), "bootstrap.py")
    if done.status and done.status < 0:
        output += f"\nKilled by signal {-done.status}"
    return Finished(done.status, output)
