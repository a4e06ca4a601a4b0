"""pyproject.toml: what a project asks for, in the standard tables, Poetry's, PDM's and uv's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from packaging.requirements import InvalidRequirement

from compatcheck._inputs.lockfiles.graph import Edge, requirement_edges
from compatcheck._inputs.lockfiles.poetry_syntax import constraint, dependency_edges
from compatcheck._inputs.lockfiles.requirements import Requirements
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Tool

_TOOLS: dict[str, Tool] = {"poetry": "poetry", "uv": "uv-project", "pdm": "pdm"}


def read(source: Source, target: Target) -> Listing:
    tools = source.toml.get("tool", {})
    uv = tools.get("uv", {})
    if "dependencies" in source.toml.get("project", {}).get("dynamic", ()) and "poetry" not in tools:
        raise source.error("its dependencies are dynamic; name the requirements file or lockfile that holds them")
    lines = {normalize(name): line for name, line in reversed(source.lines_of(r"\s*[\"']?(\w[\w.-]*)").items())}
    wanted = Requirements(target)
    for edge in list(project_edges(source, target)):
        wanted.require(source.place(edge.wanted, lines.get(edge.wanted.subject)))
    for edge in requirement_edges(uv.get("constraint-dependencies", ()), target):
        wanted.constrain(source.place(edge.wanted, lines.get(edge.wanted.subject)))
    for edge in requirement_edges(uv.get("override-dependencies", ()), target):
        wanted.override(source.place(edge.wanted, lines.get(edge.wanted.subject)))
    indexes = {index.get("name"): index["url"] for index in uv.get("index", ())}
    for name, places in uv.get("sources", {}).items():
        for place in places if isinstance(places, list) else [places]:
            if target.applies(place.get("marker")) and place.get("extra") in (None, *target.extras):
                if "index" not in place:
                    wanted.override(Fact.exact(name, ""))
                elif normalize(name) == "torch":
                    wanted.use_index(indexes.get(place["index"], ""), only=True)
    tool: Tool = next((tool for key, tool in _TOOLS.items() if key in tools), "pip")
    return Listing("pyproject.toml", wanted.facts(), tool=tool)


def project_edges(source: Source, target: Target) -> Iterator[Edge]:
    """The project's own requirements, with those of the chosen extras and groups."""
    project, tools = source.toml.get("project", {}), source.toml.get("tool", {})
    poetry = tools.get("poetry", {})
    if python := project.get("requires-python") or poetry.get("dependencies", {}).get("python"):
        target.allow_python(constraint("python", python))
    extras = _by_name(project.get("optional-dependencies", {}))
    groups = _by_name({**tools.get("pdm", {}).get("dev-dependencies", {}), **source.toml.get("dependency-groups", {})})
    if "dev-dependencies" in tools.get("uv", {}):
        groups["dev"] = [*groups.get("dev", ()), *tools["uv"]["dev-dependencies"]]
    poetry_extras = _by_name(poetry.get("extras", {}))
    poetry_groups = {name: group.get("dependencies", {}) for name, group in _by_name(poetry.get("group", {})).items()}
    if "dev-dependencies" in poetry:
        poetry_groups["dev"] = {**poetry["dev-dependencies"], **poetry_groups.get("dev", {})}
    target.offer("extra", [*extras, *poetry_extras])
    target.offer("group", [*groups, *poetry_groups])

    yield from _standard_edges(source, target, extras, groups)
    asked = {normalize(name) for extra in target.extras for name in poetry_extras.get(extra, ())}
    # Beside project.dependencies, Poetry's table only adds detail to them.
    tables = [{} if "dependencies" in project else poetry.get("dependencies", {})]
    for table in tables + [poetry_groups.get(group, {}) for group in sorted(target.groups)]:
        for name, value in table.items():
            for edge, optional in dependency_edges(name, value, target) if name != "python" else ():
                if not optional or edge.wanted.subject in asked:
                    yield edge


def _by_name(table: dict[str, Any]) -> dict[str, Any]:
    return {normalize(name): value for name, value in table.items()}


def _standard_edges(source: Source, target: Target, extras: dict[str, Any], groups: dict[str, Any]) -> Iterator[Edge]:
    """A group can include another, and an extra can require the project with others. Each list is read once."""
    project = source.toml.get("project", {})
    waiting = list(project.get("dependencies", ()))
    waiting += [item for name in sorted(target.extras) for item in extras.pop(name, ())]
    waiting += [{"include-group": name} for name in sorted(target.groups)]
    for item in waiting:
        if not isinstance(item, str):
            waiting += groups.pop(normalize(item["include-group"]), ())
            continue
        try:
            edges = [] if re.match(r"-e\s", item) else list(requirement_edges([item], target))
        except InvalidRequirement:
            line = next((number for number, text in enumerate(source.lines, 1) if item in text), None)
            raise source.error(f"{item[:80]!r} is not a requirement", line) from None
        for edge in edges:
            if edge.wanted.subject == normalize(project.get("name", "")):
                waiting += [item for name in edge.extras for item in extras.pop(normalize(name), ())]
            else:
                yield edge
