"""The walk from a project's own requirements through the entries of a lock."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._inputs.lockfiles.source import Source, printable
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact, any_of

INSTALLERS = ("pip", "setuptools", "wheel")


@dataclass(frozen=True)
class Edge:
    """A requirement whose marker holds. `origin` tells apart entries that differ only in where they come from."""

    wanted: Fact
    extras: tuple[str, ...] = ()
    origin: object = None


@dataclass(frozen=True, eq=False)
class Node:
    """One entry. `edges` gives what one of its extras requires, or with "" what it always does."""

    fact: Fact
    edges: Callable[[str], Iterable[Edge]]
    origin: object = None


def parse_requirement(text: str) -> Requirement | None:
    """None for text that is no PEP 508 requirement."""
    try:
        return Requirement(text)
    except (InvalidRequirement, RecursionError):
        return None


def requirement_edges(texts: Iterable[str], target: Target) -> Iterator[Edge]:
    for requirement in map(parse_requirement, texts):
        if requirement is None:
            raise target.source.error("a dependency is not a requirement; the file is damaged")
        if target.applies(requirement.marker):
            yield Edge(Fact.within(requirement.name, str(requirement.specifier)), tuple(requirement.extras))


def walk(roots: Iterable[Edge], nodes: Iterable[Node], source: Source, *, whole: bool) -> list[Fact]:
    """The entries that the roots reach. In a `whole` lock, a requirement with no entry shows that it is cut off."""
    by_name: dict[str, list[Node]] = {}
    for node in nodes:
        by_name.setdefault(node.fact.subject, []).append(node)
    reached: dict[tuple[Node, str], None] = {}
    waiting = [(edge, Fact.unknown("the project")) for edge in roots]
    while waiting:
        edge, parent = waiting.pop()
        name = edge.wanted.subject
        named = [node for node in by_name.get(name, ()) if edge.origin in (None, node.origin)]
        if not named and whole and name not in INSTALLERS:
            raise missing_entry(source, parent, name)
        for node in [node for node in named if not node.fact.versions.is_disjoint(edge.wanted.versions)] or named:
            for extra in ("", *map(normalize, edge.extras)):
                if (node, extra) not in reached:
                    reached[node, extra] = None
                    waiting += [(onward, node.fact) for onward in node.edges(extra)]
    return merged(node.fact for node, extra in reached if not extra)


def missing_entry(source: Source, parent: Fact, name: str) -> Exception:
    cause = f"{printable(parent.subject)} depends on {printable(name)}, which has no entry"
    return source.error(f"{cause}; the lock is cut off or out of date", parent.line)


def merged(facts: Iterable[Fact]) -> list[Fact]:
    """Where the selection leaves several versions of a package, it may be any of them."""
    by_name: dict[str, list[Fact]] = {}
    for fact in facts:
        by_name.setdefault(fact.subject, []).append(fact)
    return [any_of(group) for group in by_name.values()]
