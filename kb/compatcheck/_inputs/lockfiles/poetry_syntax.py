"""Poetry's way of writing a dependency, which its lockfile and its part of pyproject.toml share."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from packaging.version import Version

from compatcheck._inputs.lockfiles.graph import Edge
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.facts import Fact, any_of

_COMPARISON = re.compile(r"(\^|~=|~|[<>!=]=|[<>=])?\s*v?([\d*][\w.*+!-]*)")


def constraint(name: str, text: str) -> Fact:
    """A bare version is exact; `^` and `~` are ranges; `||` joins alternatives."""
    alternatives = (_COMPARISON.findall(part) for part in re.split(r"\|\|?", text))
    return any_of([Fact.within(name, ",".join(filter(None, map(_specifiers, parts)))) for parts in alternatives])


def _specifiers(comparison: tuple[str, str]) -> str:
    operator, version = comparison
    if version == "*":
        return ""
    if operator in ("", "=", "==", "!="):
        return f"{'!=' if operator == '!=' else '=='}{version}"
    release = Version(version := version.removesuffix(".*").partition("+")[0]).release
    if operator not in ("^", "~"):
        return operator + version
    first_not_zero = next((place for place, number in enumerate(release) if number), len(release) - 1)
    moved = first_not_zero if operator == "^" else min(1, len(release) - 1)
    return f">={version},<{'.'.join(map(str, [*release[:moved], release[moved] + 1]))}"


def dependency_edges(name: str, value: Any, target: Target, extra: str = "") -> Iterator[tuple[Edge, bool]]:
    """Each form of a dependency that applies, and whether it is optional. A value can be a list of forms."""
    for form in value if isinstance(value, list) else [value]:
        table = {"version": form} if isinstance(form, str) else form
        platform = f"sys_platform == '{table['platform']}'" if "platform" in table else None
        if (
            target.applies(table.get("markers"), [extra])
            and target.applies(platform)
            and ("python" not in table or target.runs_on(constraint("python", table["python"])))
        ):
            edge = Edge(constraint(name, table.get("version", "*")), tuple(table.get("extras", ())))
            yield edge, bool(table.get("optional"))
