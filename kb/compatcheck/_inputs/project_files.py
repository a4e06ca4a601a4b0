"""Finds a project's folders and its lockfile."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "Pipfile.lock", "pylock.toml", "conda-lock.yml")
_LISTS = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")


def project_folders(start: Path | None = None) -> Iterator[Path]:
    """A folder (by default, this one) and its parents up to the repository's root and short of the home folder."""
    here, home = start.resolve() if start else Path.cwd(), Path("~").expanduser()
    for folder in (here, *here.parents):
        if folder == home and folder != here:
            return
        yield folder
        if (folder / ".git").exists():
            return


def find_lockfile(folder: Path | None = None, *, lists_too: bool = False) -> Path | None:
    """The lockfile in a folder, or the current project's. A dependency list counts where there is none."""
    names = _LOCKS + _LISTS if lists_too else _LOCKS
    paths = (place / name for place in ([folder] if folder else project_folders()) for name in names)
    found = next((path for path in paths if path.is_file()), None)
    return found.relative_to(Path.cwd()) if found and found.parent == Path.cwd() else found
