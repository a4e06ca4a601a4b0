"""A library's releases, and each one's surface. Wheels come through uv and are deleted after use."""

from __future__ import annotations

import itertools
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._inputs.surfaces.reading import Reader
from compatcheck._inputs.surfaces.surface import Surface, agreed, decode, packed, unpacked
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python, neutral_folder, run_uv
from compatcheck._system.wheels import unpack, wheels_of
from compatcheck_scrapers.api_history.library import Library
from compatcheck_scrapers.releases import ReleaseFile, ask_pip, files_in


@dataclass(frozen=True)
class Release:
    distribution: str
    version: Version
    files: list[ReleaseFile]

    @property
    def pin(self) -> str:
        return f"{self.distribution}=={self.version}"


def releases_of(library: Library) -> list[Release]:
    """The releases from `since` on, oldest first. Of a release and its post-releases, only the last."""
    if library.subject == "python":
        return [Release("python", Version(each), []) for each in PYTHONS if find_python(each)]
    by_series: dict[tuple[int, ...], list[Release]] = {}
    for distribution in filter(None, [library.formerly, library.name]):
        files = defaultdict(list)
        for file in files_in(ask_pip(distribution)):
            if file.version >= Version(library.since):
                files[file.version].append(file)
        last = {Version(version.base_version): version for version in sorted(files)}
        for series, versions in itertools.groupby(last.values(), key=library.series):
            by_series[series] = [Release(distribution, version, files[version]) for version in versions]
    return [release for series in sorted(by_series) for release in by_series[series]]


class Fetcher:
    """Gives the surfaces of one library's releases. One that `cache` holds is not fetched again."""

    def __init__(self, library: Library, cache: Path, progress: Callable[[str], None]) -> None:
        self._library, self._cache, self._progress = library, cache, progress
        self._reader = Reader(library.shallow)

    def surface(self, release: Release, earlier: Surface) -> Surface:
        """Empty if the release cannot be read. A lazy module is asked for the names that it had in `earlier`."""
        library = self._library
        saved = self._cache / library.subject / f"{release.version}.json.gz"
        if saved.is_file():
            return unpacked(saved.read_bytes())
        self._cache.mkdir(parents=True, exist_ok=True)
        try:
            with neutral_folder(self._cache) as scratch:
                if library.run:
                    found = _run(library, release, scratch, earlier)
                else:
                    found = self._reader.read(_unpack(library, release, scratch), library.modules)
        except CompatcheckError as error:
            self._progress(f"{library.subject} {release.version}: left out: {error}")
            return {}
        write_whole(saved, packed(found))
        self._progress(f"{library.subject} {release.version}")
        return found


def _install(root: Path, *arguments: str, python: str = sys.executable) -> None:
    options = ["--quiet", "--no-cache", "--python", python, "--target", str(root / "site")]
    variables = {"TMPDIR": str(root)}
    done = run_uv("pip", "install", *options, *arguments, seconds=1200, variables=variables)
    if not done.succeeded:
        raise CompatcheckError(" ".join(done.output.split())[-300:])


def _unpack(library: Library, release: Release, root: Path) -> Path:
    if library.built_with:
        (root / "constraints.txt").write_text(library.built_with)
        _install(root, "--no-deps", "--build-constraints", str(root / "constraints.txt"), release.pin)
        return root / "site"
    # One platform throughout, rather than the smallest file, lest a module for one system seem to come and go.
    wheels = wheels_of(release.distribution, release.version)
    site = unpack(wheels[0], root) if wheels else None
    if not site:
        raise CompatcheckError("it has no wheel that uv takes")
    return site


def _run(library: Library, release: Release, root: Path, earlier: Surface) -> Surface:
    if library.subject == "python":
        return _walked(library, str(find_python(str(release.version))), root, earlier)
    fitting = [python for python in PYTHONS if any(file.installs_on(python) for file in release.files)]
    pythons = list(filter(None, map(find_python, fitting)))
    if not pythons:
        raise CompatcheckError("it has no wheel for a Python of this machine")
    wanted = [release.pin, *_applying(library.beside, release.version), "--only-binary=:all:"]
    wanted += [f"--no-binary={name}" for names in _applying(library.built, release.version) for name in names.split()]
    lenders = _applying(library.borrows, release.version)
    if not lenders:
        # The oldest Python that takes the release gets dependencies of about its age.
        _install(root, *wanted, python=pythons[0])
        return _walked(library, pythons[0], root, earlier)
    _install(root, *wanted, *lenders, "--resolution=lowest-direct", python=pythons[-1])
    with_oldest = _walked(library, pythons[-1], root, earlier)
    _install(root, *wanted, *lenders, *(f"--upgrade-package={name}" for name in lenders), python=pythons[-1])
    return agreed(with_oldest, _walked(library, pythons[-1], root, earlier))


def _applying(table: dict[str, str], version: Version) -> list[str]:
    return [requirement for releases, requirement in table.items() if version in SpecifierSet(releases)]


def _walked(library: Library, python: str, root: Path, earlier: Surface) -> Surface:
    """The surface of what is installed under `root`, found by importing it in another process."""
    names = {scope: sorted(each.sure | each.perhaps) for scope, each in earlier.items() if scope.startswith("module ")}
    (root / "task").write_text(json.dumps({**asdict(library), "root": str(root / "site"), "earlier": names}))
    script = Path(__file__).with_name("walk_assembled.py" if library.assembled_from else "walk.py")
    command = [python, "-I", "-S", "-B", str(script), "task", "found"]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1200)
    if done.returncode:
        raise CompatcheckError(" ".join(done.stderr.split())[-300:])
    return decode(json.loads((root / "found").read_text()))
