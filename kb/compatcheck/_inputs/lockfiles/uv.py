"""uv.lock: a graph whose edges carry markers. One name can have many entries."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

from compatcheck._inputs.lockfiles.graph import Edge, Node, walk
from compatcheck._inputs.lockfiles.pyproject import project_beside
from compatcheck._inputs.lockfiles.source import Shape, Source, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table


class _Link(Shape):
    name: str
    version: str = ""
    source: Mapping[str, str] | None = None
    extra: tuple[str, ...] = ()
    marker: str = ""


class _Requirement(Shape):
    name: str
    specifier: str = ""
    extras: tuple[str, ...] = ()
    marker: str = ""
    index: str = ""


class _Metadata(Shape):
    requires_dist: tuple[_Requirement, ...] = ()
    requires_dev: Mapping[str, tuple[_Requirement, ...]] = {}


class _Package(Shape):
    name: str
    version: str = ""
    source: Mapping[str, str]
    resolution_markers: tuple[str, ...] = ()
    dependencies: tuple[_Link, ...] = ()
    optional_dependencies: Mapping[str, tuple[_Link, ...]] = {}
    dev_dependencies: Mapping[str, tuple[_Link, ...]] = {}
    metadata: _Metadata = _Metadata()


class _Manifest(Shape):
    """A script has only `requirements`, and a pyproject.toml with no [project] only `dependency_groups`."""

    members: tuple[str, ...] = ()
    requirements: tuple[_Requirement, ...] = ()
    dependency_groups: Mapping[str, tuple[_Requirement, ...]] = {}


class _Lock(Shape):
    version: int
    requires_python: str = ""
    manifest: _Manifest = _Manifest()
    package: tuple[_Package, ...] = ()


def read(source: Source, target: Target) -> Listing:
    source.require_version("uv.lock", source.toml.get("version", 1), [1])
    lock = source.shaped(_Lock, source.toml)
    target.allow_python(Fact.within("python", lock.requires_python))
    manifest = lock.manifest
    roots = [package for package in lock.package if "." in package.source.values()]
    roots = roots or [package for package in lock.package if package.name in manifest.members]
    if not (roots or manifest.requirements or manifest.dependency_groups):
        raise source.error("has no entry for the project itself; the file is cut off")
    is_script = source.path.name.endswith(".py.lock")
    project = None if is_script else project_beside(source)
    groups = [*manifest.dependency_groups, *(name for root in roots for name in root.dev_dependencies)]
    target.offer("extra", [name for root in roots for name in root.optional_dependencies])
    target.offer_groups(groups, project.default_groups("uv-project") if project else ["dev"])

    facts = _selected(source, lock, roots, target)
    declared = project.declared(target) if project else _declared_in(lock, roots)
    chosen = {(fact.subject, fact.line) for fact in facts}
    lines = source.version_lines("package", lock.package)
    origins = {
        normalize(package.name): package.source
        for package, line in zip(lock.package, lines, strict=True)
        if (normalize(package.name), line) in chosen
    }
    registries = {name: origin["registry"] for name, origin in origins.items() if "registry" in origin}
    # uv installs what a project that is no package requires, but not the project itself.
    facts = [fact for fact in facts if "virtual" not in origins[fact.subject]]
    if not registries and any(root.dependencies for root in roots) and len(origins) == len(roots):
        facts = []
    return Listing(
        "uv.lock",
        facts,
        complete=True,
        tool="uv-project",
        declared=declared,
        served_by=served_by(registries, declared.indexes),
        direct=origins.keys() - registries.keys(),
    )


def _selected(source: Source, lock: _Lock, roots: Sequence[_Package], target: Target) -> list[Fact]:
    # How markers name the extras and groups that conflict with each other.
    enabled = frozenset(
        f"{kind}-{len(root.name)}-{root.name}-{name}"
        for root in roots
        for kind, names in (("extra", target.extras), ("group", target.groups))
        for name in names
    )

    def applying(links: Iterable[_Link]) -> Iterator[Edge]:
        for link in links:
            if target.applies(link.marker, enabled):
                yield Edge(Fact.exact(link.name, link.version), link.extra, link.source)

    def edges(package: _Package, extra: str) -> Iterator[Edge]:
        return applying(package.optional_dependencies.get(extra, ()) if extra else package.dependencies)

    nodes = [
        Node(source.place(Fact.exact(package.name, package.version), line), partial(edges, package), package.source)
        for package, line in zip(lock.package, source.version_lines("package", lock.package), strict=True)
    ]
    start = [Edge(Fact.within(root.name), tuple(target.extras), root.source) for root in roots]
    for root in roots:
        for group, links in root.dev_dependencies.items():
            if normalize(group) in target.groups:
                start += applying(links)
    return walk([*start, *_manifest_edges(lock, target, enabled)], nodes, source, whole=True)


def _manifest_edges(lock: _Lock, target: Target, enabled: Collection[str]) -> Iterator[Edge]:
    """A manifest gives ranges. Where a package has several entries, their own markers say which is meant."""
    asked = list(lock.manifest.requirements)
    for group, requirements in lock.manifest.dependency_groups.items():
        if normalize(group) in target.groups:
            asked += requirements
    if not asked:
        return
    forks = {
        package.name: package
        for package in lock.package
        if any(target.applies(marker, enabled) for marker in package.resolution_markers)
    }
    for requirement in asked:
        if not target.applies(requirement.marker, enabled):
            continue
        if fork := forks.get(requirement.name):
            yield Edge(Fact.exact(fork.name, fork.version), requirement.extras, fork.source)
        else:
            yield Edge(Fact.within(requirement.name, requirement.specifier), requirement.extras)


def _declared_in(lock: _Lock, roots: Sequence[_Package]) -> Declared:
    """The lock's own copy of the project's requirements."""
    tables = [(Table(), lock.manifest.requirements), *((Table(), root.metadata.requires_dist) for root in roots)]
    for groups in (lock.manifest.dependency_groups, *(root.metadata.requires_dev for root in roots)):
        tables += [(Table("group", normalize(name)), requirements) for name, requirements in groups.items()]
    dependencies = [_dependency(each, table) for table, requirements in tables for each in requirements]
    return Declared(dependencies, [each.index for each in dependencies if each.index])


def _dependency(requirement: _Requirement, table: Table) -> Dependency:
    extras = f"[{','.join(requirement.extras)}]" if requirement.extras else ""
    text = f"{requirement.name}{extras}{requirement.specifier}"
    if extra := re.search(r"\bextra == '([\w.-]+)'", requirement.marker):
        table = Table("extra", normalize(extra[1]))
    elif requirement.marker:
        text += f"; {requirement.marker}"
    index = PackageIndex(without_user(requirement.index), role="explicit") if requirement.index else None
    return Dependency(normalize(requirement.name), text, table, index)


def served_by(addresses: Mapping[str, str], declared: Sequence[PackageIndex]) -> dict[str, PackageIndex]:
    """The index of each package that did not come from the default one.

    A lock does not mark its default index. Unless the project declares one, it is the most used of the undeclared.
    """
    known = {index.url.rstrip("/"): index for index in declared}
    urls = {name: without_user(address).rstrip("/") for name, address in addresses.items()}
    defaults = {url for url, index in known.items() if index.role == "default"}
    if not defaults:
        undeclared = Counter(url for url in urls.values() if url not in known and url.endswith("/simple"))
        defaults = {url for url, _ in undeclared.most_common(1)}
    return {name: known.get(url, PackageIndex(url)) for name, url in urls.items() if url not in defaults}
