"""Puts an interpreter's search path together as `site` would, but runs nothing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from compatcheck._inputs.environment.metadata import read_metadata_file

_CUSTOMIZERS = ("sitecustomize.py", "sitecustomize/__init__.py", "usercustomize.py", "usercustomize/__init__.py")


@dataclass(frozen=True)
class Interpreter:
    """A Python before its `.pth` files are read. `version` may lack its last number; `markers` never does."""

    prefix: Path
    version: str
    markers: Mapping[str, str]
    standard_library: list[str]
    site_packages: list[str]
    builtin_modules: frozenset[str] | None = None


@dataclass(frozen=True)
class SearchPath:
    """Real paths that exist. `Installation` describes the last two."""

    folders: tuple[str, ...]
    standard_library: tuple[str, ...]
    startup_code: tuple[str, ...]


@dataclass(frozen=True)
class PthFile:
    folders: list[str]
    runs_code: bool


def search_path(interpreter: Interpreter) -> SearchPath:
    folders = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *interpreter.standard_library]
    startup_code = []
    for site in _existing(interpreter.site_packages):
        folders.append(site)
        for path in sorted(map(str, Path(site).glob("[!.]*.pth"))):
            pth = read_pth(path)
            folders += pth.folders
            if pth.runs_code:
                startup_code.append(path)
    found = _existing(folders)
    startup_code += filter(os.path.isfile, (str(Path(folder, name)) for folder in found for name in _CUSTOMIZERS))
    return SearchPath(found, _existing(interpreter.standard_library), tuple(startup_code))


def read_pth(path: str) -> PthFile:
    lines = [line.rstrip() for line in read_metadata_file(path).split("\n")]
    code = [line for line in lines if line.startswith(("import ", "import\t"))]
    named = [line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]
    return PthFile([str(Path(path).parent / line) for line in named if stays_near(line, path)], bool(code))


def stays_near(named: str, naming_file: str) -> bool:
    """False for a network share other than the one that holds the file. Windows logs in to a share to look at it."""
    is_share = named.replace("\\", "/").startswith("//")
    return not is_share or Path(named).anchor == Path(naming_file).anchor


def _existing(paths: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.realpath, filter(os.path.exists, paths))))
