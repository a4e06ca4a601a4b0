"""pdm.lock. A package repeats for its extras, and has groups and markers only under `inherit_metadata`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from compatcheck._inputs.lockfiles.graph import Edge, Node, merged, requirement_edges, walk
from compatcheck._inputs.lockfiles.pyproject import project_edges
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact, any_of


def read(source: Source, target: Target) -> Listing:
    metadata = source.toml["metadata"]
    source.require_version("pdm.lock", metadata["lock_version"], [3, 4])
    if pythons := [Fact.within("python", each.get("requires_python", "")) for each in metadata.get("targets", ())]:
        target.allow_python(any_of(pythons))
    entries = [(package, source.place(_fact(package), line)) for package, line in source.packages("package")]
    nodes = [Node(fact, partial(_edges, package, target)) for package, fact in entries]
    notes = []
    if all("groups" in package for package, _ in entries):
        groups = {group for package, _ in entries for group in package["groups"]}
        target.offer("extra", groups if target.extras else ())  # PDM locks an extra as a group
        target.offer("group", groups)
        chosen = [
            (package, fact)
            for package, fact in entries
            if {"default", *target.groups, *target.extras} & set(map(normalize, package["groups"]))
            and target.applies(package.get("marker"))
        ]
        facts = merged(fact for _, fact in chosen)
        walk((Edge(fact) for fact in facts), nodes, source, whole=True)
    elif project := source.beside("pyproject.toml"):
        facts = walk(list(project_edges(project, target)), nodes, source, whole=True)
    else:
        facts = walk((Edge(fact) for _, fact in entries), nodes, source, whole=True)
        notes = ["With no pyproject.toml beside this lock, packages for every group and platform were read."]
    return Listing("pdm.lock", facts, complete=not notes, tool="pdm", notes=notes)


def _fact(package: dict[str, Any]) -> Fact:
    return Fact.exact(package["name"], "" if package.get("editable") else package.get("version", ""))


def _edges(package: dict[str, Any], target: Target, extra: str) -> Iterator[Edge]:
    """A local dependency is written as a pip option, which names nothing to follow."""
    if extra in (map(normalize, package["extras"]) if package.get("extras") else [""]):
        listed = package.get("dependencies", ())
        yield from requirement_edges((text for text in listed if not text.startswith("-e")), target)
