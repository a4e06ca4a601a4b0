"""One trial: build a throwaway environment from pins, run a script in it, and say what happened."""

from __future__ import annotations

import contextlib
import datetime
import hashlib
import itertools
import json
import os
import re
import shutil
import time
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from packaging.requirements import Requirement

from compatcheck._clause import normalize
from compatcheck._facts import Fact, Facts
from compatcheck._lab.budget import keep_within_budget, note_sizes
from compatcheck._lab.tools import TIMED_OUT, execute, find_python, lab_folder, uv, write_whole
from compatcheck._pins import by_name
from compatcheck._store.locate import bundled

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
    def facts(self) -> Facts:
        pairs = {"python": self.python, **self.versions}.items()
        return Facts("the lab", complete=True).updated(Fact.exact(name, version) for name, version in pairs)

    @property
    def error(self) -> str:
        """The line most likely to say what went wrong."""
        lines = [line.strip() for line in self.output.splitlines() if line.strip()]
        raised = [line for line in lines if re.match(r"[\w.]*(Error|Exception|Exit)\b", line)]
        return (raised or lines or [""])[-1][:300]


@cache
def _settings() -> dict[str, Any]:
    return tomllib.loads((bundled() / "data" / "lab.toml").read_text(encoding="utf-8"))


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
    with _slot() as folder:
        status, output = _resolve(wanted, interpreter, as_of, folder)
        if status:
            return Trial("not-installed", python, output)
        lines = [line for line in (folder / "resolved.txt").read_text().splitlines() if line.strip()]
        frozen = {name: line for name, line in by_name(lines).items() if not wanted.get(name, "").endswith(" absent")}
        key = hashlib.sha256(json.dumps([python, sorted(frozen.values()), script]).encode()).hexdigest()
        saved = lab_folder() / "trials" / f"{key}.json"
        if saved.is_file():
            return Trial(**json.loads(saved.read_text(encoding="utf-8")))
        versions = {name: line.partition("==")[2] for name, line in frozen.items()}
        status, output = _install(list(frozen.values()), interpreter, folder)
        if status:
            return Trial("not-installed", python, output, versions)
        status, output = _run(script, folder)
    outcome: Outcome = "passes" if status == 0 else "timed-out" if status == TIMED_OUT else "fails"
    trial = Trial(outcome, python, output, versions)
    if outcome != "timed-out":
        write_whole(saved, json.dumps(asdict(trial)))
    return trial


@contextlib.contextmanager
def _slot() -> Iterator[Path]:
    """An empty folder of one's own. All labs on a machine share a few, so that they do not starve each other."""
    slots = lab_folder() / "slots"
    slots.mkdir(parents=True, exist_ok=True)
    with FileLock(slots / "queue.lock"):
        for number in itertools.cycle(range((os.cpu_count() or 1) + 1)):
            lock = FileLock(slots / f"{number}.lock")
            with contextlib.suppress(Timeout):
                lock.acquire(blocking=False)
                break
            time.sleep(0.03)
    folder = slots / str(number)
    try:
        shutil.rmtree(folder, ignore_errors=True)  # left by a run that was killed
        (folder / "project").mkdir(parents=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _wheels_only() -> list[str]:
    return ["--only-binary", ",".join(_settings()["wheels_only"])]


def _resolve(wanted: dict[str, str], interpreter: str, as_of: datetime.date | None, folder: Path) -> tuple[int, str]:
    """Pins win over the date, and then over declared bounds: users get past those by installing in two steps."""
    pins = [pin for pin in wanted.values() if not pin.endswith(" absent")]
    listed = folder / "pins.txt"
    listed.write_text("\n".join(pins))
    dated = [f"--exclude-newer={as_of}"] if as_of else []
    dated += [
        f"--exclude-newer-package={normalize(r.name)}=false" for r in map(Requirement, pins) if as_of and r.specifier
    ]
    command = ["pip", "compile", "-q", "--no-header", "--no-annotate", "--python", interpreter, *_wheels_only()]
    forced = ["--override", str(listed)]
    for options in [dated, [], dated + forced, forced] if as_of else [[], forced]:
        status, output = uv(*command, *options, listed, "-o", folder / "resolved.txt", timeout=300)
        if status in (0, TIMED_OUT):
            break
    return status, output


def _install(frozen: list[str], interpreter: str, folder: Path) -> tuple[int, str]:
    with FileLock(lab_folder() / "budget.lock"):
        keep_within_budget()
    environment = folder / "venv"
    status, output = uv("venv", "-q", "--no-project", "--python", interpreter, environment)
    if status == 0 and frozen:
        status, output = uv("pip", "install", "--no-deps", "--python", environment, *_wheels_only(), *frozen)
        note_sizes(environment)
    return status, output


@cache
def _without_network() -> list[str]:
    """The prefix that cuts a command off from the network, where the system allows one."""
    prefix = ["unshare", "--map-root-user", "--net"]
    return prefix if shutil.which("unshare") and execute([*prefix, "true"], 10, os.environ)[0] == 0 else []


def _run(script: str, folder: Path) -> tuple[int, str]:
    """The script gets none of the caller's variables, so no secret reaches it."""
    project = folder / "project"
    (project / "reproducer.py").write_text(script, encoding="utf-8")
    variables = {
        **_settings()["environment"],
        "PATH": os.pathsep.join([str(folder / "venv/bin"), os.defpath]),
        "HOME": str(project),
        "TMPDIR": str(project),
        "LANG": "C.UTF-8",
        "COMPATCHECK_UNSHARED": "1" if _without_network() else "",
    }
    bootstrap = Path(__file__).with_name("bootstrap.py")
    command = [folder / "venv/bin/python", bootstrap, lab_folder() / "bytecode", Path("reproducer.py")]
    status, output = execute([*_without_network(), *command], SCRIPT_SECONDS, variables, project)
    if status < 0:
        output += f"\nKilled by signal {-status}"
    return status, output.replace(str(folder), "/lab").replace(str(bootstrap), "bootstrap.py")
