"""Asks uv what it would install, and builds environments that last for one look. Both use the user's own index.

uv is given names and versions alone, in a folder of its own, so no project's code or settings reach it.
"""

from __future__ import annotations

import datetime
import re
import shutil
import sys
import time
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._inputs.environment import read_environment
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.errors import CompatcheckError, InputError
from compatcheck._model.facts import Facts
from compatcheck._model.progress import Progress
from compatcheck._system.locate import cache_folder
from compatcheck._system.processes import Finished
from compatcheck._system.uv import find_python, neutral_folder, run_uv

_RESOLVE_SECONDS = 600
_INSTALL_SECONDS = 3600
_ABANDONED_AFTER_SECONDS = 2 * 24 * 3600
_MINOR_VERSION = re.compile(r"\d\.\d+")
_PLAIN_REQUIREMENT = re.compile(r"""[\w.*+!<>=~,;()\[\]"' -]+""", re.ASCII)
_FAILED_BUILD = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
_NOT_THE_PACKAGES_FAULT = re.compile(
    r"Failed to fetch|error sending request|No space left|quota exceeded|network was disabled|could not be queried",
    re.IGNORECASE,
)


class CouldNotAsk(CompatcheckError):
    """uv gave no answer about the packages: the index is out of reach, the disk is full, or the time ran out."""


@dataclass(frozen=True)
class Terms:
    """What uv may choose from. `python` is a minor version such as 3.9, or the path of an interpreter.

    Only files uploaded by the end of `as_of` count, for build requirements too. A package in `later` has a day of
    its own, or no limit. Without `may_build`, only wheels count. `options` are further arguments, such as an index.
    """

    python: str
    as_of: datetime.date | None = None
    later: Mapping[str, datetime.date | None] = field(default_factory=dict)
    may_build: bool = True
    options: tuple[str, ...] = ()

    @property
    def arguments(self) -> list[str]:
        """All but the Python, as `uv pip install` and `uv pip compile` take them."""
        arguments = []
        if self.as_of:
            arguments += ["--exclude-newer", str(self.as_of)]
            for name, day in sorted(self.later.items()):
                arguments += ["--exclude-newer-package", f"{name}={day or 'false'}"]
        if not self.may_build:
            arguments.append("--no-build")
        return [*arguments, *self.options]

    @property
    def interpreter(self) -> str | None:
        return find_python(self.python) if _MINOR_VERSION.fullmatch(self.python) else str(Path(self.python).absolute())


@dataclass(frozen=True)
class Release:
    """One chosen release. `uploaded` is the day (UTC) of its first usable file, where the index tells."""

    name: str
    version: str
    uploaded: datetime.date | None
    has_wheel: bool


@dataclass(frozen=True)
class Solution:
    """A whole environment by normalized name, and the same as the text of a pylock.toml."""

    releases: Mapping[str, Release]
    pylock: str

    @property
    def pins(self) -> list[str]:
        return [f"{name}=={release.version}" for name, release in sorted(self.releases.items())]


@dataclass(frozen=True)
class NoSolution:
    """uv's own words on why the requirements cannot be met. `unbuildable` is a pin whose source failed to build."""

    message: str
    unbuildable: str | None = None


class NotInstallable(CompatcheckError):
    """The packages themselves are why uv could not install them."""

    def __init__(self, refusal: NoSolution) -> None:
        super().__init__(refusal.message)
        self.refusal = refusal


def solve(
    requirements: Iterable[str],
    terms: Terms,
    *,
    constraints: Iterable[str] = (),
    overrides: Iterable[str] = (),
    no_deps: bool = False,
    preferring: Solution | None = None,
) -> Solution | NoSolution:
    """What uv would install on this machine. Raises `CouldNotAsk` where that stays unknown.

    The Python need not be installed. To learn a source distribution's requirements uv may build it, if the terms allow.
    It keeps the releases of `preferring` wherever it can.
    """
    interpreter = terms.interpreter
    python = ["--python", interpreter or sys.executable]
    if not interpreter:
        python += ["--python-version", terms.python]
    with neutral_folder() as folder:
        lock = folder / "pylock.toml"
        if preferring:
            lock.write_text(preferring.pylock, encoding="utf-8")
        command = ["pip", "compile", "--quiet", "--no-header", "--output-file", str(lock), *python, *terms.arguments]
        command += _listed(folder, "--constraints", constraints) + _listed(folder, "--overrides", overrides)
        if no_deps:
            command.append("--no-deps")
        done = run_uv(*command, _written(folder / "wanted.in", requirements), seconds=_RESOLVE_SECONDS, folder=folder)
        return _solution(lock.read_text(encoding="utf-8")) if done.succeeded else _refusal(done)


@contextmanager
def throwaway(
    requirements: Sequence[str], terms: Terms, index: Index, *, no_deps: bool = False, progress: Progress | None = None
) -> Iterator[Facts]:
    """The facts of a new environment with these packages, which is removed however the block ends.

    Nothing of the packages is imported. Raises `NotInstallable` or `CouldNotAsk`, each with all that uv said.
    """
    interpreter = terms.interpreter
    if not interpreter:
        raise CouldNotAsk(f"Python {terms.python} is not on this machine; `uv python install {terms.python}` gets it")
    if progress:
        progress(f"Installing {len(requirements)} package{'' if len(requirements) == 1 else 's'} in a throwaway folder")
    # Beside uv's cache files are linked and not copied, and the system's temporary folder may be held in memory.
    parent = cache_folder() / "throwaway"
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    with neutral_folder(parent) as folder:
        prefix = folder / "environment"
        made = run_uv("venv", "--quiet", "--no-project", "--python", interpreter, prefix, folder=folder)
        if not made.succeeded:
            raise CouldNotAsk(f"uv could not make an environment:\n{made.output.strip()}")
        # Compiling would start the new interpreter, and with it the packages' `.pth` files.
        command = ["pip", "install", "--quiet", "--no-compile-bytecode", "--python", str(prefix), *terms.arguments]
        if no_deps:
            command.append("--no-deps")
        command += ["--requirements", _written(folder / "wanted.in", requirements)]
        # From a mirror that sends no caching headers, uv would download and build again all that it already has.
        is_exact = no_deps and all("==" in text and "*" not in text for text in requirements)
        if not (is_exact and run_uv(*command, "--offline", seconds=_INSTALL_SECONDS, folder=folder).succeeded):
            done = run_uv(*command, seconds=_INSTALL_SECONDS, folder=folder)
            if not done.succeeded:
                raise NotInstallable(_refusal(done))
        yield replace(read_environment(prefix, index), source="a throwaway environment")


def _remove_abandoned(parent: Path) -> None:
    """Removes the environments of runs that were killed."""
    for folder in parent.iterdir():
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder)


def from_an_index(text: str) -> Requirement | None:
    """The requirement with its name normalized; None for anything that uv could take for a path, URL or option."""
    try:
        requirement = Requirement(text)
    except InvalidRequirement:
        return None
    requirement.name = normalize(requirement.name)
    return requirement if _PLAIN_REQUIREMENT.fullmatch(str(requirement)) and not requirement.url else None


def _written(path: Path, requirements: Iterable[str]) -> str:
    lines = []
    for text in requirements:
        requirement = from_an_index(text)
        if not requirement:
            raise InputError(f"{text}: only a package on an index can be resolved, by its name and version")
        lines.append(f"{requirement}\n")
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


def _listed(folder: Path, option: str, requirements: Iterable[str]) -> list[str]:
    texts = list(requirements)
    return [option, _written(folder / f"{option.lstrip('-')}.in", texts)] if texts else []


def _solution(pylock: str) -> Solution:
    releases = {}
    for package in tomllib.loads(pylock).get("packages", []):
        wheels = package.get("wheels", [])
        times = [file["upload-time"] for file in wheels or [package.get("sdist", {})] if "upload-time" in file]
        uploaded = min(times).date() if times else None
        releases[package["name"]] = Release(package["name"], package.get("version", ""), uploaded, bool(wheels))
    return Solution(releases, pylock)


def _refusal(done: Finished) -> NoSolution:
    """Why the packages cannot be had. Raises `CouldNotAsk` if uv failed for any other reason."""
    message = done.output.strip()
    if done.timed_out:
        raise CouldNotAsk(f"uv gave no answer in time\n{message}".strip())
    build = _FAILED_BUILD.search(message)
    if _NOT_THE_PACKAGES_FAULT.search(message) or not (build or "No solution found" in message):
        raise CouldNotAsk(f"uv could not finish:\n{message}")
    return NoSolution(message, f"{normalize(build[1])}=={build[2]}" if build else None)
