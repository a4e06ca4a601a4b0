"""The project that the command runs in, and its `[tool.compatcheck]` settings."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from compatcheck._model.errors import InputError
from compatcheck._model.report import VERDICTS, Verdict
from compatcheck._system.text import read_text_file

_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pixi.lock", "Pipfile.lock", "pylock.toml", "conda-lock.yml")
_LISTS = ("requirements.txt", "environment.yml", "environment.yaml", "pyproject.toml")


@dataclass(frozen=True)
class Settings:
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    data: tuple[Path, ...] = ()
    fail_on: Verdict = "broken"
    update_url: str = ""


def project_folders() -> Iterator[Path]:
    """The current folder and its parents, up to the repository's root and short of the home folder."""
    here, home = Path.cwd(), Path("~").expanduser()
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


def read_settings(
    ignore: list[str] | None = None,
    keep: list[str] | None = None,
    data: list[Path] | None = None,
    fail_on: Verdict | None = None,
) -> Settings:
    """The project's settings, with these options added to them."""
    own = _project_settings()
    lists = (*own.ignore, *(ignore or ())), (*own.keep, *(keep or ())), (*own.data, *(data or ()))
    return Settings(*lists, fail_on or own.fail_on, own.update_url)


def _project_settings() -> Settings:
    """From the nearest pyproject.toml that has the table."""
    for path in (folder / "pyproject.toml" for folder in project_folders()):
        if path.is_file() and "tool.compatcheck" in (text := read_text_file(path)):
            import tomllib

            try:
                table = tomllib.loads(text).get("tool", {}).get("compatcheck")
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"{path}: not valid TOML: {error}") from None
            if table is not None:
                return _settings(table, path)
    return Settings()


def _settings(table: object, path: Path) -> Settings:
    place = f"{path}: [tool.compatcheck]"
    if not isinstance(table, dict):
        raise InputError(f"{place} should be a table")
    lists = {key: table.get(key, []) for key in ("ignore", "keep", "data")}
    for key in table.keys() - {*lists, "fail-on", "update-url"}:
        raise InputError(f"{place} has the unknown key {key!r}; the keys are {', '.join(lists)}, fail-on, update-url")
    for key, value in lists.items():
        if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise InputError(f"{place} {key} should be a list of strings")
    if table.get("fail-on", "broken") not in VERDICTS:
        raise InputError(f"{place} fail-on should be one of {', '.join(VERDICTS)}")
    data = tuple(path.parent / folder for folder in lists["data"])
    fail_on, update_url = table.get("fail-on", "broken"), str(table.get("update-url", ""))
    return Settings(tuple(lists["ignore"]), tuple(lists["keep"]), data, fail_on, update_url)
