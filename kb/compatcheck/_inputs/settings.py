"""The `[tool.compatcheck]` settings of the project that is checked."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from compatcheck._inputs.project_files import project_folders
from compatcheck._model.report import Verdict
from compatcheck._system.text import read_text_file


@dataclass(frozen=True)
class Settings:
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    data: tuple[Path, ...] = ()
    fail_on: Verdict = "broken"
    update_url: str = ""


def read_settings(
    ignore: list[str] | None = None,
    keep: list[str] | None = None,
    data: list[Path] | None = None,
    fail_on: Verdict | None = None,
    *,
    project: Path | None = None,
) -> Settings:
    """A project's settings, with these options added to them.

    `project` is the file or folder that is checked; by default, the current folder. A file that belongs to no project,
    such as a freeze saved to a temporary folder, is checked under the current one's settings.
    """
    own = _nearest_settings(_folder_of(project) if project else None)
    return Settings(
        ignore=(*own.ignore, *(ignore or ())),
        keep=(*own.keep, *(keep or ())),
        data=(*own.data, *(data or ())),
        fail_on=fail_on or own.fail_on,
        update_url=own.update_url,
    )


def _folder_of(path: Path) -> Path | None:
    """None for a path that lies in no project."""
    folder = path if path.is_dir() else path.parent
    marks = (parent / name for parent in project_folders(folder) for name in ("pyproject.toml", ".git"))
    return folder if any(mark.exists() for mark in marks) else None


def _nearest_settings(start: Path | None) -> Settings:
    """Those of the nearest pyproject.toml that has the table."""
    for path in (folder / "pyproject.toml" for folder in project_folders(start)):
        if path.is_file() and "tool.compatcheck" in (text := read_text_file(path)):
            from compatcheck._inputs.settings_table import settings_table

            if table := settings_table(path, text):
                data = tuple(path.parent / folder for folder in table.data)
                return Settings(table.ignore, table.keep, data, table.fail_on, table.update_url)
    return Settings()
