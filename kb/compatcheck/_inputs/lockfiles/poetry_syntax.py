"""Poetry's way of writing a dependency, which its lockfile and its part of pyproject.toml share."""

from __future__ import annotations

import re
from collections.abc import Collection

from packaging.specifiers import Specifier, SpecifierSet
from packaging.version import Version

from compatcheck._inputs.lockfiles.graph import Edge
from compatcheck._inputs.lockfiles.source import Shape
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.facts import Fact, any_of

_COMPARISON = re.compile(r"(?:(\^|~=|~|[<>!=]=|[<>=])\s*)?v?([\d*][\w.*+!-]*)")


class Form(Shape):
    version: str = "*"
    extras: tuple[str, ...] = ()
    optional: bool = False
    markers: str = ""
    platform: str = ""
    python: str = ""
    source: str = ""
    git: str = ""
    rev: str = ""
    tag: str = ""
    branch: str = ""
    url: str = ""
    path: str = ""


PoetryDependency = str | Form | list[str | Form]


def constraint(name: str, text: str) -> Fact:
    """The versions allowed. A bare one is exact; `^` and `~` are ranges; `||` joins alternatives."""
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


def forms(value: PoetryDependency) -> list[Form]:
    """A dependency is a version, a table, or a list of either."""
    listed = value if isinstance(value, list) else [value]
    return [Form(version=form) if isinstance(form, str) else form for form in listed]


def applies(form: Form, target: Target, extras: Collection[str]) -> bool:
    return (
        target.applies(form.markers, extras)
        and target.applies(form.platform and f"sys_platform == '{form.platform}'")
        and (not form.python or target.runs_on(constraint("python", form.python)))
    )


def edge_for(name: str, form: Form) -> Edge:
    return Edge(constraint(name, form.version), form.extras)


def marker_of(form: Form) -> str:
    """The form's `markers`, `platform` and `python` as one PEP 508 marker; empty if it has none."""
    parts = [form.markers, form.platform and f"sys_platform == '{form.platform}'", _python_marker(form.python)]
    return " and ".join(f"({part})" if " or " in part else part for part in parts if part)


def _python_marker(text: str) -> str:
    alternatives = []
    for part in re.split(r"\|\|?", text):
        specifiers = SpecifierSet(",".join(filter(None, map(_specifiers, _COMPARISON.findall(part)))))
        alternatives.append(" and ".join(map(_python_comparison, sorted(specifiers, key=str))))
    return " or ".join(filter(None, alternatives))


def _python_comparison(specifier: Specifier) -> str:
    variable = "python_full_version" if specifier.version.count(".") > 1 else "python_version"
    return f"{variable} {specifier.operator} '{specifier.version}'"
