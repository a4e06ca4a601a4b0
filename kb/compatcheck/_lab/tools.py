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

from compatcheck._errors import CompatcheckError
from compatcheck._store.locate import bundled, cache_folder

TIMED_OUT = 124
_OUTPUT_LIMIT = 40_000
_MINORS = range(6, 16)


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


def releases(name: str, python: str) -> list[Version]:
    """The final releases of a package that pip would consider for this Python, oldest first. Asked once a day."""
    if name == "python":
        return [Version(f"3.{minor}") for minor in _MINORS]
    saved = lab_folder() / "releases" / str(datetime.date.today()) / f"{name}-{python}.json"
    if not saved.is_file():
        command = [sys.executable, "-m", "pip", "index", "versions", "--json", "--python-version", python, name]
        # uv installs pip without bytecode, and compiling it each time would cost more than the question.
        bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(lab_folder() / "bytecode" / "pip")}
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, env=os.environ | bytecode)
        if done.returncode and "No matching distribution" not in done.stderr:
            raise CompatcheckError(f"pip could not list the releases of {name}: {done.stderr.strip()[-300:]}")
        if done.returncode:
            return []
        write_whole(saved, json.dumps(json.loads(done.stdout)["versions"]))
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
