"""The programs that the lab drives: uv, pip and the machine's Pythons."""

from __future__ import annotations

import contextlib
import datetime
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from packaging.version import InvalidVersion, Version

from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.locate import bundled, cache_folder

TIMED_OUT = 124
NO_RELEASE = "No matching distribution"
_OUTPUT_LIMIT = 40_000
_PIP_SECONDS = 300


def lab_folder() -> Path:
    return cache_folder() / "lab"


@cache
def settings() -> dict[str, Any]:
    return tomllib.loads((bundled() / "data" / "lab.toml").read_text(encoding="utf-8"))


def execute(
    command: Sequence[str | Path], timeout: float, environment: Mapping[str, str], folder: Path | None = None
) -> tuple[int, str]:
    """Run a command and end all that it started. Returns its status and the end of its output."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment, cwd=folder, process_group=0
        )
        try:
            status = process.wait(timeout)
        except subprocess.TimeoutExpired:
            status = TIMED_OUT
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        log.seek(max(0, log.seek(0, os.SEEK_END) - _OUTPUT_LIMIT))
        return status, log.read().decode(errors="replace")


def uv(*arguments: str | Path, timeout: float = 600, **variables: str) -> tuple[int, str]:
    """Run uv on the lab's own cache. Compilers are switched off, so that a source build fails at once."""
    program = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    if not program:
        raise CompatcheckError("the lab needs uv; install compatcheck with its `lab` extra")
    environment = {**os.environ, "UV_CACHE_DIR": str(lab_folder() / "uv"), "UV_LINK_MODE": "hardlink"}
    environment |= {"CC": "false", "CXX": "false", "CARGO": "false", "NO_COLOR": "1", **variables}
    return execute([program, "--no-progress", *arguments], timeout, environment)


@cache
def find_python(version: str) -> str | None:
    """An interpreter of this minor version, from uv's usual places or from pyenv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")).glob(f"versions/{version}.*/bin")
    path = os.pathsep.join([*map(str, sorted(pyenv)), *os.get_exec_path()])
    status, output = uv("python", "find", "--system", "--no-project", "--no-python-downloads", version, PATH=path)
    return output.splitlines()[-1] if status == 0 else None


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


def write_whole(path: Path, text: str) -> None:
    """Write a file so that an interruption, or another run, never sees part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{id(text)}")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)
