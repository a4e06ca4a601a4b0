"""What to import: the distributions that people use directly, and their lazy entry points."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from compatcheck._checks.requirements import declared_requirements
from compatcheck._inputs.environment.owners import Owners
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Installation


@dataclass(frozen=True)
class Target:
    """`top` imports the distribution itself; a namespace has none. It is `listed` if `imports.toml` knows it."""

    name: str
    top: str | None
    entries: tuple[str, ...]
    listed: bool

    @property
    def statements(self) -> tuple[str, ...]:
        return (self.top, *self.entries) if self.top else self.entries


def targets_in(
    installation: Installation, owners: Owners, evaluator: Evaluator, table: Mapping[str, Any]
) -> Iterator[Target]:
    """Listed packages, and whatever nothing else requires. An editable install is the user's own code."""
    required = {normalize(requirement.name) for _, requirement in declared_requirements(installation)}
    taken = set()
    for name, distribution in sorted(installation.distributions.items()):
        subject = evaluator.aliases.subject(name)
        listed = subject in table["packages"] or subject in table["entries"]
        skipped = any(fnmatchcase(name, pattern) for pattern in table["skip"])
        if not listed and (name in required or distribution.source or skipped):
            continue
        module = _main_module(subject, owners.roots[name], evaluator.aliases)
        entries = tuple(
            entry["run"] for entry in table["entries"].get(subject, ()) if evaluator.holds_all(entry.get("when", ()))
        )
        target = Target(name, module and f"import {module}", entries, listed)
        if owners.roots[name] and target.statements and target.statements not in taken:
            taken.add(target.statements)
            yield target


def _main_module(subject: str, roots: list[str], aliases: Aliases) -> str | None:
    """The one that bears the distribution's name, or else its only one."""
    named = [root for root in roots if subject in (normalize(root), aliases.modules.get(root))]
    public = [root for root in roots if not root.startswith("_") and root not in ("test", "tests", "setup")]
    return min(named, key=lambda root: normalize(root) != subject) if named else public[0] if len(public) == 1 else None
