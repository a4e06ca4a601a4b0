"""The releases of each package that the records name, and the Pythons that install them without a compiler.

pip's verbose log names every file. `scraped/releases.toml` has what every check needs, and `wheels.toml` what each
release published, which only the check of a pin reads.
"""

from __future__ import annotations

import contextlib
import datetime
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import tomli_w
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.load import load_folder
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._knowledge.shapes.wheels import Published
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import is_package
from compatcheck._model.errors import CompatcheckError
from compatcheck._model.record import subjects_of
from compatcheck._system.files import write_whole
from compatcheck._system.pip import NO_RELEASE, pip

_LINK = re.compile(
    r"(?:Found link|Skipping link: none of the wheel's tags .*?:) \S+/(\S+?\.(?:whl|tar\.gz|zip))\S*"
    r"(?: \(from \S+\))?(?: \(requires-python:(.*?)\))?"
)
_WHEELS_HEADING = """\
# Generated from pip. Each row stands for the `releases` of a package that published alike: their `requires_python`,
# whether there is a `source` archive, whether they hold `compiled` code, and the Pythons that a wheel's tags fit,
# on `linux` x86_64 and on `any_platform`.
"""


@dataclass(frozen=True)
class ReleaseFile:
    version: Version
    pythons: SpecifierSet
    tags: frozenset[Tag]  # none for a source archive

    def allows(self, python: str) -> bool:
        return f"{python}.99" in self.pythons

    def installs_on(self, python: str) -> bool:
        """True for a wheel that this Python, such as 3.11, takes on Linux."""
        return self.allows(python) and any(_fits_linux(tag) and _fits_python(tag, python) for tag in self.tags)


def refresh_releases(data: Path) -> list[str]:
    """Rewrite both files for every package that the data names, and list what is new in Markdown."""
    path = data / "scraped" / "releases.toml"
    table = tomllib.loads(path.read_text(encoding="utf-8")) if path.is_file() else {"packages": {}, "pythons": {}}
    named, news = _named_packages(data), []
    found = {name: list(files_in(ask_pip(name))) for name in named}
    for name, files in found.items():
        if files:
            before = table["packages"].get(name, "").split()
            versions = list(map(str, sorted({file.version for file in files})))
            table["packages"][name], table["pythons"][name] = " ".join(versions), _spans(files)
            if new := [version for version in versions if version not in before]:
                news.append(f"- `{name}`: {', '.join(new) if before else 'newly listed'}")
    tables = {key: {name: table[key][name] for name in named if name in table[key]} for key in ("packages", "pythons")}
    heading = "# Generated from pip. `pythons` gives the first and last release that each Python installs on Linux.\n"
    write_whole(path, heading + tomli_w.dumps({"date": datetime.date.today(), **tables}))
    write_wheels(data, found)
    return ["### New releases", *news] if news else []


def write_wheels(data: Path, found: Mapping[str, list[ReleaseFile]]) -> None:
    rows = {name: _published(files) for name, files in found.items() if files}
    write_whole(data / "wheels.toml", _WHEELS_HEADING + tomli_w.dumps(rows))


def _published(files: list[ReleaseFile]) -> list[Published]:
    """One row for each run of releases that published alike, oldest first."""
    by_version: dict[Version, list[ReleaseFile]] = {}
    for file in sorted(files, key=lambda file: file.version):
        by_version.setdefault(file.version, []).append(file)
    rows: list[Published] = []
    for version, own in by_version.items():
        tags = {tag for file in own for tag in file.tags}
        bounds = {str(file.pythons) for file in own}
        row = Published(
            releases=str(version),
            requires_python=bounds.pop() if len(bounds) == 1 else "",
            source=any(not file.tags for file in own),
            # A release with no wheels is taken to be like the package's others.
            compiled=_is_compiled(own if tags else files),
            linux=_pythons_for({tag for tag in tags if _fits_linux(tag)}),
            any_platform=_pythons_for(tags),
        )
        if rows and {**rows[-1], "releases": ""} == {**row, "releases": ""}:
            rows[-1]["releases"] += f" {version}"
        else:
            rows.append(row)
    return rows


def _is_compiled(files: Iterable[ReleaseFile]) -> bool:
    return any(tag.platform != "any" for file in files for tag in file.tags)


def _pythons_for(tags: set[Tag]) -> str:
    return " ".join(python for python in PYTHONS if any(_fits_python(tag, python) for tag in tags))


def _named_packages(data: Path) -> list[str]:
    """Every package of a condition or a fix. A family is listed under its usual member."""
    contents = load_folder(data)
    aliases = adapter(Aliases).validate_python(contents.documents.get("aliases", {}))
    subjects = {subject for entry in contents.entries for subject in subjects_of(entry)}
    subjects |= {clause.subject for entry in contents.entries for fix in entry.fixes for clause in fix.clauses}
    return sorted({aliases.members(aliases.subject(name))[0] for name in subjects if is_package(name)})


def ask_pip(name: str) -> str:
    log = pip("index", "versions", "-vv", "--ignore-requires-python", name, tolerated=NO_RELEASE)
    if "Fetched page" not in log and "404" not in log:
        raise CompatcheckError(f"pip could not reach an index to list the releases of {name}")
    return log


def files_in(log: str) -> Iterator[ReleaseFile]:
    """Each file once. Where a folder of wheels lists it too, with no `requires-python`, the index's bound counts."""
    bounds: dict[str, str] = {}
    for quoted, requires in _LINK.findall(log):
        bounds[unquote(quoted)] = requires or bounds.get(unquote(quoted), "")
    for name, requires in bounds.items():
        with contextlib.suppress(ValueError):  # a file named before the standards were
            wheel = parse_wheel_filename(name) if name.endswith(".whl") else None
            version = wheel[1] if wheel else parse_sdist_filename(name)[1]
            if not version.is_prerelease and not version.local:
                yield ReleaseFile(version, _pythons(requires), wheel[3] if wheel else frozenset())


def _pythons(requires: str) -> SpecifierSet:
    try:
        return SpecifierSet(requires)
    except InvalidSpecifier:
        return SpecifierSet()  # pip ignores a malformed bound too


def _spans(files: list[ReleaseFile]) -> dict[str, str]:
    compiled = any(tag.abi != "none" for file in files for tag in file.tags)
    spans = {}
    for python in PYTHONS:
        versions = [
            file.version
            for file in files
            if file.installs_on(python) or (file.allows(python) and not file.tags and not compiled)
        ]
        if versions:
            spans[python] = f"{min(versions)} {max(versions)}"
    return spans


def _fits_linux(tag: Tag) -> bool:
    return bool(re.fullmatch(r"any|(many)?linux.*_x86_64", tag.platform))


def _fits_python(tag: Tag, python: str) -> bool:
    minor = Version(python).minor
    if tag.abi == "abi3":
        return tag.interpreter in [f"cp3{number}" for number in range(minor + 1)]
    if tag.abi == "none":
        return tag.interpreter in ("py3", f"cp3{minor}", *(f"py3{number}" for number in range(minor + 1)))
    return tag.abi in (f"cp3{minor}", f"cp3{minor}m")
