"""Describes a virtual or conda environment from its files alone. They are untrusted, so none of them is run."""

# os.path answers False where pathlib raises, as for a name that is too long.
# ruff: noqa: PTH112, PTH113
from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._inputs.environment.search_path import Interpreter, stays_near
from compatcheck._model.errors import InputError

_VERSION = re.compile(r"\d{1,2}\.\d{1,3}(?:\.\d{1,3})?", re.ASCII)
_HEADER_VERSION = re.compile(rf'#define PY_VERSION\s+"({_VERSION.pattern})', re.ASCII)
# Stands in markers for a last number that the files do not give: such an environment follows the newest release.
_NEWEST_PATCH = "99"


@dataclass(frozen=True)
class _Folders:
    """Where one series of Python, such as 3.11, keeps things under a prefix."""

    series: str
    windows: bool

    def libraries(self, prefix: Path) -> list[Path]:
        if self.windows:
            return [prefix / "Lib"]
        names = (f"python{self.series}", f"python{self.series}t", f"pypy{self.series}")
        return [prefix / lib / name for lib in ("lib64", "lib") for name in names if os.path.isdir(prefix / lib / name)]

    def standard_library(self, base: Path) -> list[Path]:
        """Empty unless `base` holds a Python of this series."""
        for library in self.libraries(base):
            if os.path.isfile(library / "os.py"):
                return [base / "DLLs", library, base] if self.windows else [library, library / "lib-dynload"]
        return []

    def site_packages(self, prefix: Path) -> list[Path]:
        own = [library / "site-packages" for library in self.libraries(prefix)]
        if self.windows:
            return [prefix, *own]
        debian = (f"local/lib/python{self.series}", "lib/python3", f"lib/python{self.series}")
        return [*own, *(prefix / library / "dist-packages" for library in debian)]

    def user_site(self, base: Path | None) -> list[Path]:
        if os.environ.get("PYTHONNOUSERSITE"):
            return []
        chosen = os.environ.get("PYTHONUSERBASE")
        if self.windows:
            folder = Path(chosen or Path(os.environ.get("APPDATA", "~"), "Python")).expanduser()
            return [folder / f"Python{self.series.replace('.', '')}" / "site-packages"]
        if base and "Python.framework" in base.parts:
            return [Path(chosen or f"~/Library/Python/{self.series}").expanduser() / "lib/python/site-packages"]
        return [library / "site-packages" for library in self.libraries(Path(chosen or "~/.local").expanduser())]


def venv_settings(prefix: Path) -> dict[str, str]:
    """The keys and values of pyvenv.cfg; empty if there is none."""
    lines = (line.partition("=") for line in read_metadata_file(str(prefix / "pyvenv.cfg"), 2**16).splitlines())
    return {key.strip().lower(): value.strip() for key, equals, value in lines if equals}


def read_layout(executable: Path) -> Interpreter:
    """What running this interpreter would tell, but for its built-in modules."""
    prefix = executable.parent.parent if executable.parent.name in ("bin", "Scripts") else executable.parent
    settings = venv_settings(prefix)
    stated = _stated_version(prefix, settings)
    if stated is None:
        raise InputError(
            f"{executable}: no pyvenv.cfg or conda-meta gives its version, and a program that was only found in the "
            "project is not run; if you trust it, name it with --python"
        )
    folders = _Folders(".".join(stated.split(".")[:2]), windows=executable.suffix.lower() == ".exe")
    base = _base_prefix(executable, prefix, settings, folders) if settings else prefix
    sites = folders.site_packages(prefix)
    if not any(os.path.isdir(site) for site in sites if site != prefix):
        raise InputError(
            f"{prefix}: holds no site-packages for Python {folders.series}; recreate it, or name it with --python"
        )
    if not settings:
        sites = [*folders.user_site(base), *sites]
    elif settings.get("include-system-site-packages", "true").lower() == "true":
        sites += folders.user_site(base)
        if base:
            sites += folders.site_packages(base)
    version = stated
    if settings and base:
        version = _version_of_headers(base, folders.series) or stated
    is_pypy = any(library.name.startswith("pypy") for library in folders.libraries(prefix))
    return Interpreter(
        prefix=prefix,
        version=version,
        markers=_markers(version, "PyPy" if is_pypy else "CPython", folders),
        standard_library=[str(folder) for folder in folders.standard_library(base)] if base else [],
        site_packages=[str(site) for site in sites],
    )


def _stated_version(prefix: Path, settings: dict[str, str]) -> str | None:
    """The version that the environment was made with. venv writes `version`; virtualenv and uv, `version_info`."""
    texts = [settings.get("version_info", ""), settings.get("version", "")]
    texts += [entry.name.split("-")[1] for entry in prefix.glob("conda-meta/python-[0-9]*.json")]
    return next((found[0] for text in texts if (found := _VERSION.match(text))), None)


def _base_prefix(executable: Path, prefix: Path, settings: dict[str, str], folders: _Folders) -> Path | None:
    """The installation that a virtual environment was made from, if `home` or the link really leads to one."""
    home = settings.get("home", "")
    starts = [Path(os.path.realpath(executable)).parent]
    if Path(home).is_absolute() and stays_near(home, str(prefix)):
        starts.insert(0, Path(home))
    candidates = (folder for start in starts for folder in (start, start.parent))
    return next((folder for folder in candidates if folders.standard_library(folder)), None)


def _version_of_headers(base: Path, series: str) -> str | None:
    """The base's version today, which is newer than pyvenv.cfg says once it has been upgraded in place."""
    for header in (*base.glob(f"include/python{series}*/patchlevel.h"), base / "include/patchlevel.h"):
        found = _HEADER_VERSION.search(read_metadata_file(str(header), 2**16))
        if found and found[1].startswith(f"{series}."):
            return found[1]
    return None


def _markers(version: str, implementation: str, folders: _Folders) -> dict[str, str]:
    full_version = f"{version}.{_NEWEST_PATCH}" if version == folders.series else version
    if folders.windows or sys.platform == "win32":
        system, release, build, machine = "Windows", "", "", os.environ.get("PROCESSOR_ARCHITECTURE", "")
    else:
        system, _, release, build, machine = os.uname()
    return {
        "implementation_name": implementation.lower(),
        "implementation_version": full_version,
        "os_name": "nt" if system == "Windows" else "posix",
        "platform_machine": machine,
        "platform_python_implementation": implementation,
        "platform_release": release,
        "platform_system": system,
        "platform_version": build,
        "python_full_version": full_version,
        "python_version": folders.series,
        "sys_platform": "win32" if system == "Windows" else sys.platform,
    }
