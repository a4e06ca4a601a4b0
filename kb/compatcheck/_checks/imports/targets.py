"""What to import: the distributions that people use directly, and their lazy entry points."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from compatcheck._checks.entry_points import entry_points, is_skipped, main_module
from compatcheck._checks.requirements import declared_requirements
from compatcheck._inputs.environment.owners import Owners
from compatcheck._knowledge.index.read import Index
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


def targets_in(installation: Installation, owners: Owners, evaluator: Evaluator, index: Index) -> Iterator[Target]:
    """Listed packages, and whatever nothing else requires. An editable install is the user's own code."""
    table = index.document("imports")
    required = {normalize(requirement.name) for _, requirement in declared_requirements(installation)}
    taken = set()
    for name, distribution in sorted(installation.distributions.items()):
        subject = evaluator.aliases.subject(name)
        listed = subject in table["packages"] or subject in table["entries"]
        if not listed and (name in required or distribution.source or is_skipped(name, index)):
            continue
        module = main_module(name, owners.roots[name], index)
        target = Target(name, module and f"import {module}", entry_points(name, evaluator, index), listed)
        if owners.roots[name] and target.statements and target.statements not in taken:
            taken.add(target.statements)
            yield target
