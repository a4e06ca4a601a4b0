"""The surfaces of a repository that is on no index, from the tags in a clone of it."""

from __future__ import annotations

import io
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.version import Version

from compatcheck._inputs.surfaces.reading import Reader
from compatcheck._inputs.surfaces.states import Sample
from compatcheck._knowledge.history import DATED
from compatcheck._model.errors import CompatcheckError
from compatcheck_scrapers.api_history.library import Library

_TAG = re.compile(r"v?\d+(\.\d+)+")
_VERSION = re.compile(r"""__version__ = ["'](\d+(?:\.\d+)+)["']""")


def tagged_samples(library: Library, clone: Path | None, progress: Callable[[str], None]) -> Iterator[Sample]:
    """Each release, oldest first, and then the main branch as a post-release of the last: many users run that."""
    assert library.repository
    if clone is None:
        raise CompatcheckError("give a clone of it with --git")
    file = library.repository.get("version_file")
    commits = _commits_by_version_file(clone, file) if file else _commits_by_tag(clone)
    if not commits:
        raise CompatcheckError(f"{clone} has no tag such as v1.0; fetch its tags")
    last = max(commits)
    points = [(version, version, commits[version]) for version in sorted(commits)]
    points.append((Version(f"{last}.1"), Version(f"{last}.post1"), "HEAD"))
    reader = Reader(library.shallow)
    for start, release, commit in points:
        archive = io.BytesIO(_git(clone, "archive", commit, "--", "*.py"))
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=archive) as files:
            files.extractall(scratch, [member for member in files if member.isfile()], filter="data")
            yield Sample(start, release, reader.read(Path(scratch), library.repository["modules"]))
        progress(f"{library.subject} {release}")


def _commits_by_tag(clone: Path) -> dict[Version, str]:
    return {Version(tag): f"refs/tags/{tag}" for tag in _git(clone, "tag").decode().split() if _TAG.fullmatch(tag)}


def _commits_by_version_file(clone: Path, file: str) -> dict[Version, str]:
    """The first commit of the main branch at which the file gives each version, and before those one for each month."""
    commits = {}
    for commit in _git(clone, "log", "--first-parent", "--format=%H", "--", file).decode().split():
        if found := _VERSION.search(_git(clone, "show", f"{commit}:{file}").decode()):
            commits[Version(found[1])] = commit
    if not commits:
        return {}
    earlier = _git(clone, "log", "--first-parent", "--format=%cs %H", commits[min(commits)]).decode().splitlines()
    first_of_month = {line[: len("2024-01")]: line.split() for line in earlier[1:]}
    return commits | {Version(DATED + day.replace("-", "")): commit for day, commit in first_of_month.values()}


def _git(clone: Path, *arguments: str) -> bytes:
    done = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise CompatcheckError(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()[-300:]}")
    return done.stdout
