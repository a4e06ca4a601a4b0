"""Which releases to look at, and each one's surface. Wheels come through uv and are deleted after use."""

from __future__ import annotations

import gzip
import itertools
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python, run_uv
from compatcheck_scrapers.api_history.reading import Reader
from compatcheck_scrapers.api_history.surface import Library, Surface, agreed, decode, encode
from compatcheck_scrapers.releases import ReleaseFile, ask_pip, files_in

# Smallest wheels first: those for Linux carry CUDA.
_PLATFORMS = {
    "any|macosx.*(arm64|universal2)": "aarch64-apple-darwin",
    "macosx.*(x86_64|intel)": "x86_64-apple-darwin",
    "win_amd64": "x86_64-pc-windows-msvc",
    "manylinux.*x86_64": "x86_64-manylinux_2_31",
}


@dataclass(frozen=True)
class _Release:
    distribution: str
    version: Version
    files: list[ReleaseFile]

    @property
    def pin(self) -> str:
        return f"{self.distribution}=={self.version}"


def surfaces(library: Library, cache: Path, progress: Callable[[str], None]) -> Iterator[tuple[Version, Surface]]:
    """The last usable release of each series, oldest first. A surface that `cache` holds is not fetched again.

    A run of series that are skipped or unreadable comes as its first release, with what its two neighbours agree on.
    """
    reader = Reader(library)
    releases = _last_of_each_series(library)
    wanted = _sampled(list(releases), library.every)
    earlier: Surface = {}
    skipped: list[Version] = []
    for version, release in releases.items():
        if version not in wanted:
            skipped.append(version)
            continue
        saved = cache / library.subject / f"{version}.json.gz"
        if not saved.is_file():
            try:
                found = _fetched(library, release, reader, earlier, cache)
            except CompatcheckError as error:
                progress(f"{library.subject} {version}: left out: {error}")
                skipped.append(version)
                continue
            write_whole(saved, gzip.compress(json.dumps(encode(found)).encode(), 1))
            progress(f"{library.subject} {version}")
        if surface := decode(json.loads(gzip.decompress(saved.read_bytes()))):
            if skipped and earlier:
                yield skipped[0], agreed(earlier, surface)
            yield version, surface
            earlier, skipped = surface, []


def _last_of_each_series(library: Library) -> dict[Version, _Release]:
    if library.subject == "python":
        return {Version(each): _Release("python", Version(each), []) for each in PYTHONS if find_python(each)}
    last: dict[tuple[int, ...], _Release] = {}
    for distribution in filter(None, [library.formerly, library.name]):
        files = defaultdict(list)
        for file in files_in(ask_pip(distribution)):
            if file.version >= Version(library.since):
                files[file.version].append(file)
        # Within a series, a release with a wheel outranks one without.
        for version in sorted(files, key=lambda version: (any(file.tags for file in files[version]), version)):
            last[library.series(version)] = _Release(distribution, version, files[version])
    return {release.version: release for _, release in sorted(last.items())}


def _sampled(versions: list[Version], every: int) -> set[Version]:
    """One in `every` of each major version's series, with its first and its last."""
    majors = [list(group) for _, group in itertools.groupby(versions, key=lambda version: version.major)]
    return {version for major in majors for version in (*major[::every], major[-1])}


def _fetched(library: Library, release: _Release, reader: Reader, earlier: Surface, cache: Path) -> Surface:
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        if library.run:
            return _run(library, release, Path(scratch), earlier)
        return reader.read(_unpack(library, release, Path(scratch)))


def _install(root: Path, *arguments: str, python: str = sys.executable) -> None:
    options = ["--quiet", "--no-cache", "--python", python, "--target", str(root / "site")]
    variables = {"MACOSX_DEPLOYMENT_TARGET": "15.0", "TMPDIR": str(root)}
    done = run_uv("pip", "install", *options, *arguments, seconds=1200, variables=variables)
    if not done.succeeded:
        raise CompatcheckError(" ".join(done.output.split())[-300:])


def _unpack(library: Library, release: _Release, root: Path) -> Path:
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


def _run(library: Library, release: _Release, root: Path, earlier: Surface) -> Surface:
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
