"""Chooses the interpreter to inspect, and asks it where its packages are."""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compatcheck._inputs.settings import project_folders
from compatcheck._model.errors import InputError

_PROBE_SECONDS = 30
_LAYOUTS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
# What uv and pipx leave in an environment that they made for a tool.
_TOOL_MARKS = ("uv-receipt.toml", "pipx_metadata.json")


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    prefix: Path
    path: list[str]
    markers: dict[str, str]


def choose(python: Path | None) -> tuple[Path, str]:
    """The interpreter, and why it was taken."""
    if python is None:
        if chosen := next(_candidates(), None):
            return chosen
        raise InputError("no environment found; activate one, or name it with --python")
    python = python.expanduser()
    on_path = shutil.which(python) if not python.exists() and python.name.startswith(("python", "pypy")) else None
    found = _inside(python) if python.is_dir() else Path(on_path or python)
    if found is None:
        raise InputError(f"{python}: this folder holds no working interpreter (looked for {', '.join(_LAYOUTS)})")
    if not found.exists():
        cause = "a link to an interpreter that is gone; recreate the environment" if found.is_symlink() else "not found"
        raise InputError(f"{python}: {cause}")
    return found.absolute(), "--python"


def _inside(prefix: Path) -> Path | None:
    return next((prefix / layout for layout in _LAYOUTS if (prefix / layout).exists()), None)


def _is_own_tool_environment(prefix: Path) -> bool:
    """True for the environment that uvx, `uv tool` or pipx made to run compatcheck. uvx keeps its in uv's cache."""
    own = Path(sys.prefix).resolve()
    made_for_tool = any((own / mark).exists() for mark in _TOOL_MARKS) or (own.parent.parent / "CACHEDIR.TAG").exists()
    return prefix.resolve() == own and made_for_tool


def _candidates() -> Iterator[tuple[Path, str]]:
    """Conda's base is active in every shell, so a project's own environment comes before it."""
    in_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    for variable, kind in (("VIRTUAL_ENV", "virtual"), ("" if in_base else "CONDA_PREFIX", "conda")):
        if (prefix := os.environ.get(variable)) and not _is_own_tool_environment(Path(prefix)):
            if not (found := _inside(Path(prefix))):
                raise InputError(f"{variable} names {prefix}, which holds no interpreter; name one with --python")
            yield found, f"the active {kind} environment"
    for folder in project_folders():
        for name in (".venv", ".pixi/envs/default"):
            if found := _inside(folder / name):
                yield found, f"the project's {name}"
    if in_base and (prefix := os.environ.get("CONDA_PREFIX")) and (found := _inside(Path(prefix))):
        yield found, "conda's base environment"
    # A virtual environment that holds compatcheck and was not activated is compatcheck's own.
    own = Path(sys.prefix).resolve() if sys.prefix != sys.base_prefix else None
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve().parent != own]
    for name in ("python3", "python"):
        if on_path := shutil.which(name, path=os.pathsep.join(folders)):
            yield Path(on_path), "the first Python on PATH"


def probe(executable: Path) -> Interpreter:
    """PYTHONPATH is kept from the probe, which it could hijack, and is put in front of the answer."""
    flags = "-ESBs" if os.environ.get("PYTHONNOUSERSITE") else "-ESB"
    command = [str(executable), flags, str(Path(__file__).with_name("probe.py"))]
    try:
        done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_PROBE_SECONDS)
    except OSError as error:
        raise InputError(f"{executable}: cannot be run ({error.strerror}); name an interpreter or its folder") from None
    except subprocess.TimeoutExpired:
        raise InputError(f"{executable}: gave no answer in {_PROBE_SECONDS} seconds") from None
    try:
        answer = ast.literal_eval(done.stdout.decode().splitlines()[-1])
        extra = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        path = list(dict.fromkeys(map(os.path.realpath, [*extra, *answer["path"]])))
        return Interpreter(executable, Path(answer["prefix"]), path, answer["markers"])
    except (ValueError, SyntaxError, IndexError, KeyError, TypeError):
        said = "".join(done.stderr.decode(errors="replace").strip().splitlines()[-1:])
        raise InputError(f"{executable}: not a working Python 3.6 or later" + f" ({said})" * bool(said)) from None
