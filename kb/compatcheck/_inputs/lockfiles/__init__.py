"""Lockfiles and dependency lists as facts, with the project that they belong to."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from compatcheck._inputs.lockfiles.formats import read_listing
from compatcheck._inputs.lockfiles.graph import INSTALLERS
from compatcheck._inputs.lockfiles.source import STANDARD_INPUT, Source
from compatcheck._inputs.lockfiles.target import Listing, Selection, Target
from compatcheck._inputs.lockfiles.together import together
from compatcheck._inputs.project_files import PACKAGING, dependency_files, find_lockfile
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project

__all__ = ["Selection", "read_lockfile", "read_lockfiles"]

_MOST_NAMED = 8
# The files that say what a lock was made from, or that are read with it as one declaration.
_COVERED_BY = {
    "Pipfile.lock": ("Pipfile",),
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock", *PACKAGING), PACKAGING),
}


def read_lockfile(path: Path | None, index: Index, selection: Selection | None = None) -> Facts:
    """What a file selects. With a folder, or no path, the file is looked for there or in the current project."""
    return _read_together([Source.read(_file_for(path))], index, selection or Selection())


def read_lockfiles(paths: Sequence[Path], index: Index, selection: Selection) -> Facts:
    """What the files of a command line select together. `-` is standard input.

    Where a folder leaves the choice of a file to us, a note names its other files.
    """
    given: list[Path | None] = [*dict.fromkeys(paths)] if paths else [None]
    sources = [Source.from_standard_input() if path == Path("-") else Source.read(_file_for(path)) for path in given]
    facts = _read_together(sources, index, selection)
    chosen = [each.path for each, path in zip(sources, given, strict=True) if each.path not in (path, STANDARD_INPUT)]
    read = {*(source.path for source in sources), *_files_behind(facts)}
    left = [str(other) for path in chosen for other in _others_beside(path) if other not in read]
    if len(left) > _MOST_NAMED:
        left[_MOST_NAMED:] = [f"and {len(left) - _MOST_NAMED} more"]
    return facts.noting(f"Did not read {', '.join(left)}; name a file to check it.") if left else facts


def _file_for(path: Path | None) -> Path:
    if path is not None and not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return path
    found = find_lockfile(path, lists_too=True) or next(iter(dependency_files(path or Path())), None)
    if found is None:
        raise InputError(f"{path or Path.cwd()}: holds no lockfile or dependency list; name one")
    return found


def _files_behind(facts: Facts) -> set[Path]:
    dependencies = facts.project.dependencies if facts.project else ()
    return set(map(Path, {each.file for each in dependencies if each.file}))


def _others_beside(path: Path) -> list[Path]:
    return [other for other in dependency_files(path.parent) if other.name not in _COVERED_BY.get(path.name, ())]


def _read_together(sources: Sequence[Source], index: Index, selection: Selection) -> Facts:
    targets = [Target(selection, source, index) for source in sources]
    listings = [read_listing(target.source, target) for target in targets]
    for option in targets[0].unused_options:
        if all(option in target.unused_options for target in targets):
            raise sources[0].error(f"--{option} does not apply to this {listings[0].kind}")
    parts = list(map(_facts, listings, targets))
    return together(parts) if len(parts) > 1 else parts[0]


def _facts(listing: Listing, target: Target) -> Facts:
    path, unread = target.source.path, tuple(dict.fromkeys(target.unread))
    if unread and not listing.facts:
        raise InputError(f"{unread[0]}; name a requirements file or lockfile that lists the packages")
    if not listing.facts:
        raise target.source.error(f"lists no packages for {target}")
    if len(unread) > _MOST_NAMED:
        unread = (*unread[:_MOST_NAMED], f"{len(unread) - _MOST_NAMED} more")
    project = _project(path, listing, target)
    facts = Facts(f"{path} ({listing.kind})", complete=listing.complete, project=project, unread=unread)
    if listing.complete:
        # Tools leave these out of a lock, and may put them in the environment all the same.
        facts = facts.updated(map(Fact.unknown, INSTALLERS))
    return facts.updated([*listing.facts, *target.facts()]).noting(*target.assumptions(), *listing.notes)


def _project(path: Path, listing: Listing, target: Target) -> Project:
    return Project(
        tool=listing.tool,
        folder=path.parent.resolve(),
        file=path,
        extras=tuple(sorted(target.extras)),
        groups=tuple(sorted(target.groups)),
        environment=listing.environment,
        dependencies=tuple(listing.declared.dependencies),
        indexes=tuple(dict.fromkeys(listing.declared.indexes)),
        served_by=listing.served_by,
        from_default_index=_from_default_index(listing),
        hidden=frozenset(listing.hidden),
        direct=frozenset(listing.direct),
        medium=listing.medium,
        steps=listing.steps,
    )


def _from_default_index(listing: Listing) -> frozenset[str]:
    """Empty where another index is searched for every package, since it may serve any of them."""
    searched = [index for index in listing.declared.indexes if index.role not in ("explicit", "channel")]
    if listing.installable or any(index.name.lower() != "pypi" for index in searched):
        return frozenset()
    names = frozenset(fact.subject for fact in listing.facts if is_package(fact.subject) and not fact.conda)
    return names.difference(listing.served_by, listing.direct)
