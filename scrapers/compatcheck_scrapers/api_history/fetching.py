"""Which releases to look at, and each one's surface. Wheels come through uv and are deleted after use."""

from __future__ import annotations

import gzip
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.uv import find_python, run_uv
from compatcheck_scrapers.api_history.reading import Reader
from compatcheck_scrapers.api_history.surface import Library, Surface, decode, encode
from compatcheck_scrapers.releases import ReleaseFile, ask_pip, files_in

# Smallest wheels first: those for Linux carry CUDA.
_PLATFORMS = {
    "any|macosx.*(arm64|universal2)": "aarch64-apple-darwin",
    "macosx.*(x86_64|intel)": "x86_64-apple-darwin",
    "win_amd64": "x86_64-pc-windows-msvc",
    "manylinux.*x86_64": "x86_64-manylinux_2_31",
}


def surfaces(library: Library, cache: Path, progress: Callable[[str], None]) -> Iterator[tuple[Version, Surface]]:
    """The last usable release of each series, oldest first. A surface that `cache` holds is not fetched again."""
    reader = Reader(library)
    surface: Surface = {}
    for version, files in _chosen(library).items():
        saved = cache / library.subject / f"{version}.json.gz"
        if saved.is_file():
            surface = decode(json.loads(gzip.decompress(saved.read_bytes())))
        else:
            saved.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                root = Path(scratch)
                try:
                    if library.run:
                        surface = _run(library, version, files, root, surface)
                    else:
                        surface = reader.read(_unpack(library, version, files, root))
                except CompatcheckError as error:
                    progress(f"{library.subject} {version}: left out: {error}")
                    continue
                (root / "surface").write_bytes(gzip.compress(json.dumps(encode(surface)).encode(), 1))
                (root / "surface").replace(saved)
            progress(f"{library.subject} {version}")
        if surface:
            yield version, surface


def _chosen(library: Library) -> dict[Version, list[ReleaseFile]]:
    if library.subject == "python":
        return {Version(python): [] for python in PYTHONS if find_python(python)}
    files = defaultdict(list)
    for file in files_in(ask_pip(library.name)):
        if file.version >= Version(library.since):
            files[file.version].append(file)
    # Within a series, a release with a wheel outranks one without.
    ranked = sorted(files, key=lambda version: (any(file.tags for file in files[version]), version))
    last = {library.series(version): version for version in ranked}
    return {version: files[version] for version in sorted(last.values())}


def _install(root: Path, *arguments: str) -> None:
    options = ["--quiet", "--no-cache", "--python", sys.executable, "--target", str(root / "site")]
    variables = {"MACOSX_DEPLOYMENT_TARGET": "15.0", "TMPDIR": str(root)}
    done = run_uv("pip", "install", *options, *arguments, seconds=1200, variables=variables)
    if not done.succeeded:
        raise CompatcheckError(" ".join(done.output.split())[-300:])


def _unpack(library: Library, version: Version, files: list[ReleaseFile], root: Path) -> Path:
    pin = f"{library.name}=={version}"
    if library.built_with:
        (root / "constraints.txt").write_text(library.built_with)
        _install(root, "--no-deps", "--build-constraints", str(root / "constraints.txt"), pin)
        return root / "site"
    for pattern, platform in _PLATFORMS.items():
        for python in reversed(PYTHONS):
            for file in files:
                tags = [tag for tag in file.tags if re.fullmatch(pattern, tag.platform)]
                interpreters = ("py3", f"cp{python.replace('.', '')}")
                if f"{python}.0" in file.pythons and any(tag.interpreter in interpreters for tag in tags):
                    target = ["--python-platform", platform, "--python-version", python]
                    _install(root, "--no-deps", "--no-build", *target, pin)
                    return root / "site"
    raise CompatcheckError("it has no wheel")


def _run(library: Library, version: Version, files: list[ReleaseFile], root: Path, earlier: Surface) -> Surface:
    if library.subject == "python":
        python = str(version)
    else:
        # The oldest Python that takes the release gets dependencies of about its age.
        fitting = [python for python in PYTHONS if any(file.installs_on(python) for file in files)]
        if not fitting:
            raise CompatcheckError("it has no wheel")
        python = fitting[0]
        pins = [f"{library.name}=={version}"]
        pins += [pin for releases, pin in library.beside.items() if version in SpecifierSet(releases)]
        _install(root, "--no-build", "--python-version", f"{python}.99", *pins)
    names = {scope: sorted(names.sure) for scope, names in earlier.items() if scope.startswith("module ")}
    (root / "task").write_text(json.dumps({"root": str(root / "site"), "modules": library.modules, "earlier": names}))
    command = [find_python(python) or python, "-I", "-S", str(Path(__file__).with_name("walk.py")), "task", "found"]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1200)
    if done.returncode:
        raise CompatcheckError(" ".join(done.stderr.split())[-300:])
    return decode(json.loads((root / "found").read_text()))
