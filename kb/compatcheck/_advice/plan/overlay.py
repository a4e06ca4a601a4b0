"""An environment as it would be after an install, made of the new releases and of links to all that stays."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from compatcheck._inputs.environment.conda_meta import site_files
from compatcheck._inputs.environment.record_file import RecordFile
from compatcheck._model.clause import name_in
from compatcheck._model.facts import Distribution, Fact, Facts, Installation
from compatcheck._model.report import Finding, Location


def site_packages(throwaway: Installation) -> Path:
    return next(Path(folder) for folder in throwaway.site_folders if _is_own_site(folder, throwaway))


def _is_own_site(folder: str, throwaway: Installation) -> bool:
    return Path(folder).name == "site-packages" and Path(folder).is_relative_to(Path(throwaway.prefix).resolve())


def placeholder(release: Fact, site: Path, requires: Sequence[str] = ()) -> Distribution:
    """Writes a release's name and version alone. An installer takes it as installed, and the linker as unseen."""
    folder = site / f"{release.subject.replace('-', '_')}-{release.text}.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {release.subject}\nVersion: {release.text}\n")
    return Distribution(release.subject, release.text, str(folder), tuple(requires))


def without_bounds(requires: Sequence[str]) -> tuple[str, ...]:
    """The same requirements for any version: what another release of their package most likely requires."""
    return tuple(name_in(text) + "".join(text.partition(";")[1:]) for text in requires)


def overlaid(facts: Facts, throwaway: Installation, releases: Sequence[Fact], removed: Collection[str]) -> Facts:
    """The facts once these releases are installed. The throwaway environment holds those that are to be read."""
    assert facts.installation
    before, site = facts.installation, site_packages(throwaway)
    moved = {*removed, *(release.subject for release in releases)}
    distributions = {name: each for name, each in before.distributions.items() if name not in moved}
    for release in releases:
        old = before.distributions.get(release.subject)
        new = throwaway.distributions.get(release.subject)
        new = new or placeholder(release, site, without_bounds(old.requires) if old else ())
        distributions[release.subject] = replace(new, requested=bool(old and old.requested))
    gone: dict[str, set[str]] = {}
    for name in moved & before.distributions.keys():
        gone.setdefault(str(Path(before.distributions[name].path).parent), set()).update(_files_of(name, before))
    for folder, files in gone.items():
        touched = {str(parent) for file in files for parent in PurePosixPath(file).parents}
        _link_the_rest(Path(folder), site, "", files, touched)
    folders = [str(site) if folder in gone else folder for folder in before.site_folders]
    staying = [file for file in before.startup_code if Path(file).name not in gone.get(str(Path(file).parent), ())]
    after = replace(
        before,
        site_folders=tuple(dict.fromkeys([*folders, str(site)])),
        distributions=distributions,
        faults=(),
        conda_entries={name: entry for name, entry in before.conda_entries.items() if name not in moved},
        startup_code=(*staying, *(file for file in throwaway.startup_code if Path(file).parent == site)),
    )
    return replace(facts, installation=after).updated([*map(Fact.absent, removed), *releases])


def _files_of(name: str, installation: Installation) -> list[str]:
    recorded = [file.path for file in RecordFile(installation.distributions[name].path).files()]
    if not recorded and name in installation.conda_entries:
        return site_files(installation.conda_entries[name])
    return recorded


def _link_the_rest(source: Path, target: Path, inside: str, gone: Collection[str], touched: Collection[str]) -> None:
    """Links all but the files that are `gone`. A folder that loses or gains files is gone through, and not linked."""
    for entry in os.scandir(source / inside):
        path = f"{inside}{entry.name}"
        if path in gone or entry.name == "__pycache__":
            continue
        if (target / path).is_symlink():
            continue  # an earlier folder's, and a write below it would reach the user's environment
        if entry.is_dir() and (path in touched or (target / path).is_dir()):
            _link_the_rest(source, target, f"{path}/", gone, touched)
        elif not (target / path).exists():
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            (target / path).symlink_to(entry.path, entry.is_dir())


def relocated(finding: Finding, site: Path, folder: Path) -> Finding:
    """The finding with its files named from another folder, since the throwaway one will be gone."""

    def path(file: str) -> str:
        return str(folder / Path(file).relative_to(site)) if Path(file).is_relative_to(site) else file

    def places(locations: Sequence[Location]) -> tuple[Location, ...]:
        return tuple(replace(location, file=path(location.file)) for location in locations)

    file = finding.file and path(finding.file)
    return replace(finding, file=file, chain=places(finding.chain), also=places(finding.also))
