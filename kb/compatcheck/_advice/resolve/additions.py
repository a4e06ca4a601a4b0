"""Adds what the code imports and nothing declares. A module becomes a distribution only through bundled data."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from compatcheck._advice.resolve.imported import Code, Import
from compatcheck._advice.resolve.request import Candidate, Request
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts


def with_additions(candidate: Candidate, code: Code, index: Index, own_name: str) -> Request:
    """The candidate's request with all that its solution lacks; the same request if that is nothing."""
    request = candidate.request
    accounted = {*candidate.solution.releases, *request.left_out, *(need.name for need in request.needs), own_name}
    for name, why in (*_imported(code, accounted, index), *_companions(candidate, index)):
        if not _is_among(name, accounted, index):
            request = request.adding(name, why)
            accounted.add(name)
    return request


def without_doubles(candidate: Candidate, index: Index) -> Request:
    """The request without additions of which another build came along: both would install the same files."""
    chosen = candidate.solution.releases.keys()
    needs = tuple(
        need
        for need in candidate.request.needs
        if need.standing != "added" or not _is_among(need.name, chosen - {need.name}, index)
    )
    return replace(candidate.request, needs=needs)


def unmet(code: Code, present: Collection[str]) -> list[Import]:
    """The first import of each top-level module that no present distribution is known to provide."""
    first: dict[str, Import] = {}
    for each in sorted(code.imports, key=lambda each: each.when != "always"):
        if each.when != "optional" and not any(name in present for name in each.providers or [normalize(each.top)]):
            first.setdefault(each.providers[0] if each.providers else each.top, each)
    return list(first.values())


def _imported(code: Code, accounted: set[str], index: Index) -> Iterator[tuple[str, str]]:
    frameworks = index.document("resolve")["frameworks"]
    lacking = [each for each in unmet(code, accounted) if each.providers]
    wanted = [each for each in lacking if each.when == "always"]
    names = {*accounted, *(each.providers[0] for each in wanted)}
    if not any(_is_among(framework, names, index) for framework in frameworks):
        wanted += [each for each in lacking if each.providers[0] in frameworks]
    return ((each.providers[0], f"{each.place} imports {each.top}") for each in wanted)


def _companions(candidate: Candidate, index: Index) -> Iterator[tuple[str, str]]:
    releases = candidate.solution.releases
    facts = Facts("", complete=True).updated(Fact.exact(name, each.version) for name, each in releases.items())
    for companion in index.document("resolve")["companions"]:
        is_served = any(_is_among(other, releases, index) for other in companion["unless"])
        if not is_served and Evaluator(facts, index.aliases).holds_all(companion["when"]):
            yield companion["add"], companion["why"]


def _is_among(name: str, names: Collection[str], index: Index) -> bool:
    """Whether the package or another build of it is."""
    return any(member in names for member in (name, *index.aliases.members(index.aliases.subject(name))))
