"""Lockfiles and dependency lists as facts, with the project that they belong to."""

from __future__ import annotations

from pathlib import Path

from compatcheck._inputs.lockfiles.formats import read_listing
from compatcheck._inputs.lockfiles.graph import INSTALLERS
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Selection, Target
from compatcheck._inputs.project_files import find_lockfile
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project

__all__ = ["Selection", "read_lockfile"]


def read_lockfile(path: Path | None, index: Index, selection: Selection | None = None) -> Facts:
    """What a file selects. With a folder, or no path, the file is looked for there or in the current project."""
    if path is None or path.is_dir():
        found = find_lockfile(path, lists_too=True)
        if found is None:
            raise InputError(f"{path or Path.cwd()}: holds no lockfile or dependency list; name one")
        path = found
    source = Source.read(path)
    target = Target(selection or Selection(), source, index)
    listing = read_listing(source, target)
    target.refuse_unused(listing.kind)
    if target.unread and not listing.facts:
        raise InputError(f"{target.unread[0]}; name a requirements file or lockfile that holds them")
    if not listing.facts:
        raise source.error(f"lists no packages for {target}")
    facts = Facts(
        f"{path} ({listing.kind})",
        complete=listing.complete,
        project=_project(path, listing, target),
        unread=tuple(dict.fromkeys(target.unread)),
    )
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
    )


def _from_default_index(listing: Listing) -> frozenset[str]:
    """Empty where another index is searched for every package, since it may serve any of them."""
    searched = [index for index in listing.declared.indexes if index.role not in ("explicit", "channel")]
    if listing.installable or any(index.name.lower() != "pypi" for index in searched):
        return frozenset()
    names = frozenset(fact.subject for fact in listing.facts if is_package(fact.subject) and not fact.conda)
    return names.difference(listing.served_by, listing.direct)
