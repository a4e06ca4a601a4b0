"""Finds a project's folders and its lockfile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compatcheck._system.text import read_text_file

LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "Pipfile.lock", "pylock.toml", "conda-lock.yml")
_LISTS = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")
_LAST_RESORTS = ("setup.py", "setup.cfg", "Pipfile", "Dockerfile")
_DECLARING_TABLE = {
    "pyproject.toml": r"(?m)^\s*\[*(project|tool\.poetry|dependency-groups)\b",
    "setup.cfg": r"(?m)^\[options\b",
}
_MAIN_LISTS = ("base", "main", "runtime", "common", "core", "requirements", "prod", "production")
PACKAGING = ("pyproject.toml", "setup.py", "setup.cfg")
_OTHER_LIST = re.compile(
    r"[\w.-]*(requirements?|reqs)[\w.-]*\.(txt|in|pip)|([\w.-]*(environment|conda)[\w.-]*|env([_-][\w.-]*)?)\.ya?ml"
    r"|pipfile|([\w.-]+\.)?(docker|container)file([._-][\w.-]*)?",
    re.IGNORECASE,
)


def project_folders(start: Path | None = None) -> Iterator[Path]:
    """A folder (by default, this one) and its parents up to the repository's root and short of the home folder."""
    here, home = start.resolve() if start else Path.cwd(), Path("~").expanduser()
    for folder in (here, *here.parents):
        if folder == home and folder != here:
            return
        yield folder
        if (folder / ".git").exists():
            return


def _may_declare(path: Path) -> bool:
    """False for what is no file, and for a pyproject.toml or setup.cfg that holds only the settings of tools."""
    if not path.is_file():
        return False
    return path.name not in _DECLARING_TABLE or bool(re.search(_DECLARING_TABLE[path.name], read_text_file(path)))


def dependency_files(folder: Path) -> list[Path]:
    """The files in a folder whose names say that they may declare dependencies, the most usual first."""
    usual = dict.fromkeys(folder / name for name in (*LOCKS, *_LISTS, *PACKAGING))
    others = [path for path in folder.glob("*") if _OTHER_LIST.fullmatch(path.name) and path not in usual]
    others.sort(key=lambda path: (len(path.name), path))
    nested = sorted(folder.glob("requirements/*.txt"), key=lambda path: (path.stem not in _MAIN_LISTS, path))
    return [path for path in (*usual, *others, *nested) if _may_declare(path)]


def find_lockfile(folder: Path | None = None, *, lists_too: bool = False) -> Path | None:
    """The lockfile in a folder, or the current project's. A dependency list counts where there is none."""
    places = [folder] if folder else list(project_folders())
    rounds = (LOCKS + _LISTS, _LAST_RESORTS) if lists_too else (LOCKS,)
    paths = (place / name for names in rounds for place in places for name in names)
    found = next(filter(_may_declare, paths), None)
    return found.relative_to(Path.cwd()) if found and found.parent == Path.cwd() else found
