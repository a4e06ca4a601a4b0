"""Lists a distribution's releases on the user's index and unpacks their wheels, through uv. Nothing is built or run."""

from __future__ import annotations

import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tomli_w
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from compatcheck._model.errors import CompatcheckError
from compatcheck._system.processes import Finished
from compatcheck._system.uv import neutral_folder, run_uv

_SECONDS = 300
_UNSATISFIABLE = "No solution found"
# uv reports these as a failed resolution too, though they say nothing of what the index holds.
_UNANSWERED = re.compile(r"network was disabled|could not be queried|40[13] (?:Unauthorized|Forbidden)")
_CANDIDATE = re.compile(r"after \d+ steps: (\d+(?:\.\d+)*(?:\.post\d+)?) version$", re.MULTILINE)
# A resolution leaves out the wheels for older Pythons and the releases that need newer ones. Likeliest first.
_PYTHONS = ("3.10", "3.8", "3.12", "3.7", "3.6", "3.9", "3.11", "3.13", "3.14", "3.15")
# Lightest first: wheels for Linux may carry CUDA.
_PLATFORMS = {
    "any": "linux",
    "macosx.*(arm64|universal2)": "aarch64-apple-darwin",
    "macosx.*(x86_64|intel)": "x86_64-apple-darwin",
    "win_amd64": "x86_64-pc-windows-msvc",
    "(many)?linux.*x86_64": "x86_64-manylinux_2_40",
    "(many)?linux.*aarch64": "aarch64-manylinux_2_40",
}


class IndexUnanswered(CompatcheckError):
    """The package index could not be reached, or refused."""


@dataclass(frozen=True)
class Wheel:
    """One file of a release. `entry` is its table in a pylock.toml, and uv takes it for `platform` and `python`."""

    distribution: str
    version: Version
    entry: dict[str, Any]
    platform: str
    python: str

    @property
    def size(self) -> int | None:
        return self.entry.get("size")


def releases_on_index(distribution: str) -> list[Version]:
    """The final releases, oldest first. Of a release and its post-releases, only the last.

    uv has no command for this. Forbidden both wheels and builds, it names each release as it rejects it.
    """
    found: set[Version] = set()
    refusing = ["--only-binary=:all:", "--no-binary=:all:", "--prerelease=disallow"]
    tracing = {"RUST_LOG": "uv_resolver::candidate_selector=trace"}
    while True:
        # Only the end of a long output is kept, which names the oldest releases.
        requirement = f"{distribution}>{max(found)}" if found else distribution
        with neutral_folder() as folder:
            done = _compile(requirement, refusing, folder, tracing)
        more = set(map(Version, _CANDIDATE.findall(done.output))) - found
        if not more:
            return list({Version(version.base_version): version for version in sorted(found)}.values())
        found |= more


def wheels_of(distribution: str, version: Version) -> list[Wheel]:
    """A release's wheels for CPython 3 on the common platforms, those of the lightest platform first."""
    with neutral_folder() as folder:
        for python in _PYTHONS:
            options = ["--only-binary=:all:", "--universal", f"--python-version={python}", "--output-file=pylock.toml"]
            if _compile(f"{distribution}=={version}", options, folder, {}).succeeded:
                lock = tomllib.loads((folder / "pylock.toml").read_text(encoding="utf-8"))
                # An override among the user's settings may have put another release in its place.
                same = [each for each in lock["packages"] if Version(each.get("version", "0")) == version]
                entries = [_absolute(entry, folder) for package in same for entry in package.get("wheels", ())]
                return _usable(distribution, version, entries, python)
    return []


def unpack(wheel: Wheel, folder: Path) -> Path | None:
    """The folder that holds the wheel's files, inside a `neutral_folder`. None if uv refuses the wheel itself."""
    package = {"name": wheel.distribution, "version": str(wheel.version), "wheels": [wheel.entry]}
    lock = {"lock-version": "1.0", "created-by": "compatcheck", "packages": [package]}
    (folder / "pylock.toml").write_text(tomli_w.dumps(lock), encoding="utf-8")
    target = ["--target=site", f"--python-platform={wheel.platform}", f"--python-version={wheel.python}"]
    options = ["--quiet", "--no-cache", "--no-deps", "--only-binary=:all:", f"--python={sys.executable}", *target]
    variables = {"MACOSX_DEPLOYMENT_TARGET": "26.0"}
    done = run_uv("pip", "install", *options, "-r", "pylock.toml", seconds=_SECONDS, variables=variables, folder=folder)
    if done.timed_out or (not done.succeeded and re.search("Failed to fetch|error sending request", done.output)):
        raise IndexUnanswered(_complaint(done))
    return folder / "site" if done.succeeded else None


def _compile(requirement: str, options: list[str], folder: Path, variables: dict[str, str]) -> Finished:
    """uv's resolution of one requirement alone, which may have no solution."""
    (folder / "wanted.in").write_text(requirement, encoding="utf-8")
    command = ["pip", "compile", "wanted.in", "--no-deps", f"--python={sys.executable}", *options]
    done = run_uv(*command, seconds=_SECONDS, variables=variables, folder=folder)
    if not done.succeeded and (_UNSATISFIABLE not in done.output or _UNANSWERED.search(done.output)):
        raise IndexUnanswered(_complaint(done))
    return done


def _complaint(done: Finished) -> str:
    if done.timed_out:
        return f"no answer in {_SECONDS} seconds"
    return " ".join(done.output.partition("error: ")[2].split() or done.output.split())[:400]


def _absolute(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    return {**entry, "path": str((folder / entry["path"]).resolve())} if "path" in entry else entry


def _usable(distribution: str, version: Version, entries: list[dict[str, Any]], python: str) -> list[Wheel]:
    """The wheels that uv can be made to take, in the order of `_PLATFORMS`."""
    wheels = []
    for pattern, platform in _PLATFORMS.items():
        for entry in entries:
            file = entry.get("name") or re.split(r"[/\\]", unquote(entry.get("url") or entry["path"]))[-1]
            for tag in parse_wheel_filename(file)[3]:
                interpreter = re.fullmatch(r"py3\d*|cp3(\d+)", tag.interpreter)
                if interpreter and re.fullmatch(pattern, tag.platform) and not tag.abi.endswith("t"):
                    needed = f"3.{interpreter[1]}" if interpreter[1] and tag.abi != "abi3" else python
                    wheels.append(Wheel(distribution, version, entry, platform, needed))
    return wheels
