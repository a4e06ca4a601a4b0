"""uv.lock: a graph whose edges carry markers. One name can have many entries."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from compatcheck._inputs.lockfiles.graph import Edge, Node, walk
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact


def read(source: Source, target: Target) -> Listing:
    lock = source.toml
    source.require_version("uv.lock", lock["version"], [1])
    target.allow_python(Fact.within("python", lock.get("requires-python", "")))
    packages = source.packages("package")
    members = lock.get("manifest", {}).get("members", [])
    roots = [package for package, _ in packages if "." in package["source"].values()]
    roots = roots or [package for package, _ in packages if package["name"] in members]
    if not roots:
        raise source.error("has no entry for the project itself; the file is cut off")
    target.offer("extra", [name for root in roots for name in root.get("optional-dependencies", {})])
    target.offer("group", [name for root in roots for name in root.get("dev-dependencies", {})])
    # How markers name the extras and groups that conflict with each other.
    enabled = {
        f"{kind}-{len(root['name'])}-{root['name']}-{name}"
        for root in roots
        for kind, names in (("extra", target.extras), ("group", target.groups))
        for name in names
    }

    def applying(listed: list[dict[str, Any]]) -> Iterator[Edge]:
        for edge in listed:
            if target.applies(edge.get("marker"), enabled):
                wanted = Fact.exact(edge["name"], edge.get("version", ""))
                yield Edge(wanted, tuple(edge.get("extra", ())), edge.get("source"))

    def edges(package: dict[str, Any], extra: str) -> Iterator[Edge]:
        optional = package.get("optional-dependencies", {})
        return applying(optional.get(extra, []) if extra else package.get("dependencies", []))

    nodes = [
        Node(source.place(Fact.exact(p["name"], p.get("version", "")), line), partial(edges, p), p["source"])
        for p, line in packages
    ]
    start = [Edge(Fact.within(root["name"]), tuple(target.extras), root["source"]) for root in roots]
    for root in roots:
        for group, listed in root.get("dev-dependencies", {}).items():
            start += applying(listed) if normalize(group) in target.groups else ()
    facts = walk(start, nodes, source, whole=True)
    if any(root.get("dependencies") for root in roots) and len(facts) == len(roots):
        facts = []
    return Listing("uv.lock", facts, complete=True, tool="uv-project")
