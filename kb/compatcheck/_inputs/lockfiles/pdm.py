"""pdm.lock. A package repeats for its extras, and has groups and markers only under `inherit_metadata`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from compatcheck._inputs.lockfiles.graph import Edge, Node, merged, requirement_edges, walk
from compatcheck._inputs.lockfiles.pyproject import project_beside
from compatcheck._inputs.lockfiles.source import Shape, Source
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact, any_of


class _Package(Shape):
    name: str
    version: str = ""
    editable: bool = False
    git: str = ""
    url: str = ""
    path: str = ""
    groups: tuple[str, ...] | None = None
    marker: str = ""
    extras: tuple[str, ...] = ()
    dependencies: tuple[str, ...] = ()


class _LockTarget(Shape):
    requires_python: str = ""


class _Metadata(Shape):
    lock_version: str
    groups: tuple[str, ...] | None = None
    targets: tuple[_LockTarget, ...] = ()


class _Lock(Shape):
    package: tuple[_Package, ...] = ()


def read(source: Source, target: Target) -> Listing:
    metadata = source.shaped(_Metadata, source.toml.get("metadata", {}))
    source.require_version("pdm.lock", metadata.lock_version, [3, 4])
    packages = source.shaped(_Lock, source.toml).package
    if metadata.targets:
        target.allow_python(any_of([Fact.within("python", each.requires_python) for each in metadata.targets]))
    entries = [
        (package, source.place(Fact.exact(package.name, "" if package.editable else package.version), line))
        for package, line in zip(packages, source.version_lines("package", packages), strict=True)
    ]
    nodes = [Node(fact, partial(_edges, package, target)) for package, fact in entries]
    project, notes = project_beside(source), []
    if all(package.groups is not None for package in packages):
        groups = {group for package in packages for group in package.groups or ()}
        target.offer("extra", groups if target.extras else ())  # PDM locks an extra as a group
        target.offer_groups(groups, project.default_groups("pdm") if project else ["dev"])
        taken = {"default", *target.groups, *target.extras}
        facts = merged(
            fact
            for package, fact in entries
            if taken.intersection(map(normalize, package.groups or ())) and target.applies(package.marker)
        )
        walk((Edge(fact) for fact in facts), nodes, source, whole=True)
    elif project:
        locked = None if metadata.groups is None else list(map(normalize, metadata.groups))
        facts = walk(project.edges(target, "pdm", locked), nodes, source, whole=True)
    else:
        facts = walk((Edge(fact) for _, fact in entries), nodes, source, whole=True)
        notes.append("With no pyproject.toml beside this lock, packages for every group and platform were read.")
    declared = project.declared(target) if project else Declared()
    return Listing(
        "pdm.lock",
        facts,
        complete=not notes,
        tool="pdm",
        notes=notes,
        declared=declared,
        served_by={each.name: each.index for each in declared.dependencies if each.index},
        direct={fact.subject for package, fact in entries if package.git or package.url or package.path},
    )


def _edges(package: _Package, target: Target, extra: str) -> Iterator[Edge]:
    """What the entry requires for this extra. A local dependency is a pip option, which names nothing to follow."""
    if extra in (map(normalize, package.extras) if package.extras else [""]):
        yield from requirement_edges((text for text in package.dependencies if not text.startswith("-e")), target)
