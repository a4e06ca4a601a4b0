"""poetry.lock. From 2.1 each entry has its groups and markers; before, they are on the edges from pyproject.toml."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import partial

from compatcheck._inputs.lockfiles.graph import Edge, Node, merged, walk
from compatcheck._inputs.lockfiles.poetry_syntax import PoetryDependency, applies, constraint, edge_for, forms
from compatcheck._inputs.lockfiles.pyproject import project_beside
from compatcheck._inputs.lockfiles.source import Shape, Source, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import PackageIndex

_NAME_AND_EXTRAS = re.compile(r"([\w.-]+)(?:\[(.*?)\])?")


class _Origin(Shape):
    type: str = ""
    url: str = ""
    reference: str = ""


class _Package(Shape):
    name: str
    version: str
    python_versions: str = "*"
    groups: tuple[str, ...] | None = None
    category: str = "main"
    optional: bool = False
    markers: str | Mapping[str, str] = ""
    dependencies: Mapping[str, PoetryDependency] = {}
    extras: Mapping[str, tuple[str, ...]] = {}
    source: _Origin | None = None


class _Metadata(Shape):
    lock_version: str = "1"
    python_versions: str = "*"


class _Lock(Shape):
    metadata: _Metadata
    package: tuple[_Package, ...] = ()
    extras: Mapping[str, object] = {}


Entry = tuple[_Package, Fact]


def read(source: Source, target: Target) -> Listing:
    metadata = source.shaped(_Metadata, source.toml.get("metadata", {}))
    source.require_version("poetry.lock", metadata.lock_version, [1, 2])
    lock = source.shaped(_Lock, source.toml)
    target.allow_python(constraint("python", metadata.python_versions))
    entries = [
        (package, source.place(Fact.exact(package.name, package.version), line))
        for package, line in zip(lock.package, source.version_lines("package", lock.package), strict=True)
    ]
    project, notes = project_beside(source), []
    if all(package.groups is not None for package in lock.package):
        groups = {group for package in lock.package for group in package.groups or ()}
        target.offer("extra", lock.extras)
        target.offer_groups(groups, project.default_groups("poetry") if project else groups)
        facts = merged(fact for package, fact in entries if _is_selected(package, target))
    elif project:
        roots = project.edges(target, "poetry")
        nodes = [Node(fact, partial(_edges, package, target)) for package, fact in _for_python(entries, target)]
        facts = walk(roots, nodes, source, whole=False)
    else:
        target.offer_groups({package.category for package in lock.package}, ["dev"])
        taken = {"main", *target.groups}
        required = [(package, fact) for package, fact in entries if package.category in taken and not package.optional]
        facts = merged(fact for _, fact in _for_python(required, target))
        notes.append("With no pyproject.toml beside this lock, packages for every platform were read.")

    declared = project.declared(target) if project else Declared()
    chosen = {(fact.subject, fact.line) for fact in facts}
    origins = {fact.subject: p.source for p, fact in entries if p.source and (fact.subject, fact.line) in chosen}
    named = {index.name: index for index in declared.indexes}
    served_by = {
        name: named.get(origin.reference, PackageIndex(without_user(origin.url), origin.reference, "explicit"))
        for name, origin in origins.items()
        if origin.type == "legacy"
    }
    return Listing(
        "poetry.lock",
        facts,
        complete=not notes,
        tool="poetry",
        notes=notes,
        declared=declared,
        served_by=served_by,
        direct=origins.keys() - served_by.keys(),
    )


def _is_selected(package: _Package, target: Target) -> bool:
    markers = package.markers
    return any(
        target.applies(markers if isinstance(markers, str) else markers.get(group), target.extras)
        for group in package.groups or ()
        if group == "main" or normalize(group) in target.groups
    )


def _for_python(entries: list[Entry], target: Target) -> list[Entry]:
    """Of several entries for one name, those that run on the Python."""
    fitting = [target.runs_on(constraint("python", package.python_versions)) for package, _ in entries]
    served = {fact.subject for (_, fact), fits in zip(entries, fitting, strict=True) if fits}
    return [entry for entry, fits in zip(entries, fitting, strict=True) if fits or entry[1].subject not in served]


def _edges(package: _Package, target: Target, extra: str) -> Iterator[Edge]:
    listed = [text for name, texts in package.extras.items() if normalize(name) == extra for text in texts]
    asked = {normalize(found[1]): found[2] for found in map(_NAME_AND_EXTRAS.match, listed) if found}
    if own := asked.get(normalize(package.name)):
        yield Edge(Fact.exact(package.name, package.version), tuple(own.split(",")))
    for name, value in package.dependencies.items():
        for form in forms(value):
            wanted = normalize(name) in asked if extra else not form.optional
            if applies(form, target, [extra]) and wanted:
                yield edge_for(name, form)
