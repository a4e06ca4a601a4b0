"""The one way to run uv, which is installed with compatcheck. The user's own index and credentials apply."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from uv import find_uv_bin

from compatcheck._model.errors import CompatcheckError
from compatcheck._system.locate import pyenv_pythons
from compatcheck._system.processes import Finished, run

_SECONDS = 600


def run_uv(
    *arguments: str | Path,
    seconds: float = _SECONDS,
    variables: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Finished:
    """Run uv with plain output, and with these variables added to the user's. It never downloads a Python."""
    try:
        program = find_uv_bin()
    except FileNotFoundError:
        raise CompatcheckError("uv is missing from compatcheck's environment; install compatcheck again") from None
    command = [program, "--no-progress", "--color=never", "--no-python-downloads", *arguments]
    return run(command, seconds=seconds, environment={**os.environ, **(variables or {})}, folder=folder)


@contextmanager
def neutral_folder(parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder in which uv follows the user's and the system's settings, and no project's.

    uv takes the nearest `uv.toml` at or above where it runs, and a cloned repository's could name any index or program.
    """
    with tempfile.TemporaryDirectory(prefix="compatcheck-", dir=parent, ignore_cleanup_errors=True) as name:
        Path(name, "uv.toml").touch()
        yield Path(name).absolute()


@cache
def find_python(version: str) -> str | None:
    """An interpreter of this minor version, from uv's usual places or from pyenv."""
    path = os.pathsep.join([*(str(each.parent) for each in pyenv_pythons(version)), *os.get_exec_path()])
    with neutral_folder() as folder:
        found = run_uv("python", "find", "--system", "--no-project", version, variables={"PATH": path}, folder=folder)
    return found.output.splitlines()[-1] if found.succeeded else None
