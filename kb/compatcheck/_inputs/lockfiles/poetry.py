"""poetry.lock. From 2.1 each entry has its groups and markers; before, they are on the edges from pyproject.toml."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from compatcheck._inputs.lockfiles.graph import Edge, Node, merged, walk
from compatcheck._inputs.lockfiles.poetry_syntax import constraint, dependency_edges
from compatcheck._inputs.lockfiles.pyproject import project_edges
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

_NAME_AND_EXTRAS = re.compile(r"([\w.-]+)(?:\[(.*?)\])?")


def read(source: Source, target: Target) -> Listing:
    metadata = source.toml["metadata"]
    source.require_version("poetry.lock", metadata.get("lock-version", 1), [1, 2])
    target.allow_python(constraint("python", metadata.get("python-versions", "*")))
    entries = [(p, source.place(Fact.exact(p["name"], p["version"]), line)) for p, line in source.packages("package")]
    notes = []
    if all("groups" in package for package, _ in entries):
        target.offer("extra", source.toml.get("extras", {}))
        target.offer("group", {group for package, _ in entries for group in package["groups"]})
        facts = merged(fact for package, fact in entries if _selected(package, target))
    elif project := source.beside("pyproject.toml"):
        roots = list(project_edges(project, target))
        nodes = [Node(fact, partial(_edges, package, target)) for package, fact in _for_python(entries, target)]
        facts = walk(roots, nodes, source, whole=False)
    else:
        main = [(p, fact) for p, fact in entries if p.get("category", "main") == "main" and not p.get("optional")]
        facts = merged(fact for _, fact in _for_python(main, target))
        notes = ["With no pyproject.toml beside this lock, packages for every platform were read."]
    return Listing("poetry.lock", facts, complete=not notes, tool="poetry", notes=notes)


def _selected(package: dict[str, Any], target: Target) -> bool:
    markers = package.get("markers")
    return any(
        target.applies(markers.get(group) if isinstance(markers, dict) else markers, target.extras)
        for group in package["groups"]
        if normalize(group) in {"main", *target.groups}
    )


def _for_python(entries: list[tuple[dict[str, Any], Fact]], target: Target) -> list[tuple[dict[str, Any], Fact]]:
    """Of several entries for one name, those that run on the Python."""
    fitting = [target.runs_on(constraint("python", package.get("python-versions", "*"))) for package, _ in entries]
    served = {fact.subject for (_, fact), fits in zip(entries, fitting, strict=True) if fits}
    return [entry for entry, fits in zip(entries, fitting, strict=True) if fits or entry[1].subject not in served]


def _edges(package: dict[str, Any], target: Target, extra: str) -> Iterator[Edge]:
    listed = [text for name, texts in package.get("extras", {}).items() if normalize(name) == extra for text in texts]
    asked = {normalize(found[1]): found[2] for found in map(_NAME_AND_EXTRAS.match, listed) if found}
    if own := asked.get(normalize(package["name"])):
        yield Edge(Fact.exact(package["name"], package["version"]), tuple(own.split(",")))
    for name, value in package.get("dependencies", {}).items():
        for edge, optional in dependency_edges(name, value, target, extra):
            if edge.wanted.subject in asked if extra else not optional:
                yield edge
