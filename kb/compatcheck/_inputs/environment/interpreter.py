"""Chooses the interpreter to inspect and, if it may be run, asks it where its packages are."""

from __future__ import annotations

import ast
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compatcheck._inputs.environment.search_path import Interpreter
from compatcheck._inputs.project_files import project_folders
from compatcheck._model.errors import InputError

_PROBE_SECONDS = 30
_LAYOUTS = ("bin/python", "bin/python3", "Scripts/python.exe", "python.exe")
# What uv and pipx leave in an environment that they made for a tool.
_TOOL_MARKS = ("uv-receipt.toml", "pipx_metadata.json")


@dataclass(frozen=True)
class Choice:
    """An interpreter and why it was taken. It is `trusted` if the user named, activated or installed it.

    Any other lies in the current project, where a cloned repository could have put any program under that name.
    """

    executable: Path
    reason: str
    trusted: bool = True


def choose(python: Path | None) -> Choice:
    if python is None:
        if chosen := next(_candidates(), None):
            return chosen
        raise InputError("no environment found; activate one, or name it with --python")
    python = python.expanduser()
    is_command = not python.exists() and python.name.startswith(("python", "pypy"))
    if is_command and (chosen := _on_path(str(python), os.get_exec_path(), "--python")):
        return chosen
    found = _inside(python) if python.is_dir() else python
    if found is None:
        raise InputError(f"{python}: this folder holds no working interpreter (looked for {', '.join(_LAYOUTS)})")
    if not found.exists():
        cause = "a link to an interpreter that is gone; recreate the environment" if found.is_symlink() else "not found"
        raise InputError(f"{python}: {cause}")
    return Choice(found.absolute(), "--python")


def _on_path(name: str, folders: list[str], reason: str) -> Choice | None:
    """The program of that name in the first folder that has one. A relative folder is part of the current project."""
    import shutil

    found = shutil.which(name, path=os.pathsep.join(folders))
    return Choice(Path(found).absolute(), reason, trusted=Path(found).is_absolute()) if found else None


def _inside(prefix: Path) -> Path | None:
    return next((prefix / layout for layout in _LAYOUTS if (prefix / layout).exists()), None)


def _is_own_tool_environment(prefix: Path) -> bool:
    """True for the environment that uvx, `uv tool` or pipx made to run compatcheck. uvx keeps its in uv's cache."""
    own = Path(sys.prefix).resolve()
    made_for_tool = any((own / mark).exists() for mark in _TOOL_MARKS) or (own.parent.parent / "CACHEDIR.TAG").exists()
    return prefix.resolve() == own and made_for_tool


def _candidates() -> Iterator[Choice]:
    """The interpreters at hand, the likeliest first. Conda's base is active in every shell, so it comes late."""
    in_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    yield from _activated("VIRTUAL_ENV", "the active virtual environment")
    if not in_base:
        yield from _activated("CONDA_PREFIX", "the active conda environment")
    for folder in project_folders():
        for name in (".venv", ".pixi/envs/default"):
            if found := _inside(folder / name):
                yield Choice(found, f"the project's {name}", trusted=False)
    if in_base and (prefix := os.environ.get("CONDA_PREFIX")) and (found := _inside(Path(prefix))):
        yield Choice(found, "conda's base environment")
    # A virtual environment that holds compatcheck and was not activated is compatcheck's own.
    own = Path(sys.prefix).resolve() if sys.prefix != sys.base_prefix else None
    folders = [folder for folder in os.get_exec_path() if Path(folder).resolve().parent != own]
    for name in ("python3", "python"):
        if chosen := _on_path(name, folders, "the first Python on PATH"):
            yield chosen


def _activated(variable: str, reason: str) -> Iterator[Choice]:
    prefix = os.environ.get(variable)
    if prefix and not _is_own_tool_environment(Path(prefix)):
        if not (found := _inside(Path(prefix))):
            raise InputError(f"{variable} names {prefix}, which holds no interpreter; name one with --python")
        yield Choice(found, reason)


def probe(executable: Path) -> Interpreter:
    """What the interpreter says of itself. PYTHONPATH is kept from it, since a module there could hijack it."""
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
        prefix, markers, standard_library, site_packages, builtin = answer
        version = markers["python_full_version"]
        return Interpreter(Path(prefix), version, markers, standard_library, site_packages, frozenset(builtin))
    except (ValueError, SyntaxError, IndexError, KeyError, TypeError):
        said = done.stderr.decode(errors="replace").strip().splitlines()
        detail = f" ({said[-1]})" if said else ""
        raise InputError(f"{executable}: not a working Python 3.6 or later{detail}") from None
