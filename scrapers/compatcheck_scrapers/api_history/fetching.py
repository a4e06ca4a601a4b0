"""A library's releases, and each one's surface. Wheels come through uv and are deleted after use."""

from __future__ import annotations

import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._inputs.surfaces.reading import Reader
from compatcheck._inputs.surfaces.surface import Surface, agreed, decode, packed, unpacked
from compatcheck._knowledge.history_file import history_stem
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python, run_uv
from compatcheck_scrapers.api_history.library import Library
from compatcheck_scrapers.releases import ReleaseFile, ask_pip, files_in

# Smallest wheels first: those for Linux carry CUDA.
_PLATFORMS = {
    "any|macosx.*(arm64|universal2)": "aarch64-apple-darwin",
    "macosx.*(x86_64|intel)": "x86_64-apple-darwin",
    "win_amd64": "x86_64-pc-windows-msvc",
    "manylinux.*x86_64": "x86_64-manylinux_2_31",
}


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
        saved = self._cache / history_stem(library.subject) / f"{release.version}.json.gz"
        if saved.is_file():
            return unpacked(saved.read_bytes())
        self._cache.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(dir=self._cache) as scratch:
                if library.run:
                    found = _run(library, release, Path(scratch), earlier)
                else:
                    found = self._reader.read(_unpack(library, release, Path(scratch)), library.modules)
        except CompatcheckError as error:
            self._progress(f"{library.subject} {release.version}: left out: {error}")
            return {}
        write_whole(saved, packed(found))
        self._progress(f"{library.subject} {release.version}")
        return found


def _install(root: Path, *arguments: str, python: str = sys.executable) -> None:
    options = ["--quiet", "--no-cache", "--python", python, "--target", str(root / "site")]
    variables = {"MACOSX_DEPLOYMENT_TARGET": "15.0", "TMPDIR": str(root)}
    done = run_uv("pip", "install", *options, *arguments, seconds=1200, variables=variables)
    if not done.succeeded:
        raise CompatcheckError(" ".join(done.output.split())[-300:])


def _unpack(library: Library, release: Release, root: Path) -> Path:
    if library.built_with:
        (root / "constraints.txt").write_text(library.built_with)
        _install(root, "--no-deps", "--build-constraints", str(root / "constraints.txt"), release.pin)
        return root / "site"
    for pattern, platform in _PLATFORMS.items():
        for python in reversed(PYTHONS):
            for file in release.files:
                tags = [tag for tag in file.tags if re.fullmatch(pattern, tag.platform)]
                interpreters = ("py3", f"cp{python.replace('.', '')}")
                if f"{python}.0" in file.pythons and any(tag.interpreter in interpreters for tag in tags):
                    target = ["--python-platform", platform, "--python-version", python]
                    _install(root, "--no-deps", "--no-build", *target, release.pin)
                    return root / "site"
    raise CompatcheckError("it has no wheel")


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
