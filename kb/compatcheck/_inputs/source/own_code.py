"""Which of the user's code a command is about."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from compatcheck._inputs.project_files import project_folders
from compatcheck._model.code import OwnCode

CODE_SUFFIXES = (".py", ".ipynb")
_MARKS = (".git", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "environment.yml", "Pipfile", ".venv")


def is_code(path: Path) -> bool:
    return path.suffix.lower() in CODE_SUFFIXES and path.is_file()


def named_code(paths: Sequence[Path]) -> OwnCode | None:
    """The folders, scripts and notebooks among these paths. The first decides which project they belong to."""
    folders = tuple(dict.fromkeys(path.resolve() for path in paths if path.is_dir()))
    scripts = tuple(dict.fromkeys(path.resolve() for path in paths if is_code(path)))
    if not folders and not scripts:
        return None
    start = scripts[0].parent if scripts else folders[0]
    return OwnCode(_project_root(start) or _above_packages(start), folders, scripts)


def code_around(folder: Path, *, named: bool) -> OwnCode | None:
    """The code of the project that a folder lies in. Outside a project, only the scripts directly in the folder."""
    if root := _project_root(folder):
        return OwnCode(root, (root,), named=named)
    folder = folder.resolve()
    return None if named or _is_shared(folder) else OwnCode(folder, named=False)


def _project_root(start: Path) -> Path | None:
    folders = (folder for folder in project_folders(start) if not _is_shared(folder))
    return next((folder for folder in folders if any((folder / mark).exists() for mark in _MARKS)), None)


def _above_packages(folder: Path) -> Path:
    while (folder / "__init__.py").is_file() and folder != folder.parent:
        folder = folder.parent
    return folder


def _is_shared(folder: Path) -> bool:
    """Whether a folder holds everything and anything, as the home folder and /tmp do."""
    temporary = {os.environ.get(name) for name in ("TMPDIR", "TEMP")} | {"/tmp"}
    return folder in (Path("~").expanduser(), folder.parent) or str(folder) in temporary
