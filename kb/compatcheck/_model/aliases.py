"""The names that one library goes by: its distributions, its conda packages and its top-level modules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Strict


@dataclass(frozen=True, kw_only=True)
class Family(Strict):
    """Distributions that are builds of one library. `exclusive` ones install the same files."""

    members: tuple[str, ...]
    exclusive: bool = False


@dataclass(frozen=True, kw_only=True)
class Aliases(Strict):
    """The contents of `aliases.toml`, which explains each table."""

    format: int = 1
    families: Mapping[str, Family] = field(default_factory=dict)
    conda: Mapping[str, str] = field(default_factory=dict)
    modules: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _family_of(self) -> dict[str, str]:
        return {member: name for name, family in self.families.items() for member in family.members}

    def subject(self, distribution: str) -> str:
        """The subject under which records know a distribution: `opencv` for `opencv-python-headless`."""
        return self._family_of.get(distribution, distribution)

    def members(self, subject: str) -> tuple[str, ...]:
        """The distributions that a subject stands for, the usual one first."""
        return self.families[subject].members if subject in self.families else (subject,)

    def subject_of_module(self, module: str) -> str:
        """The subject that provides a dotted module name: `scikit-learn` for `sklearn.utils`."""
        parts = module.split(".")
        return self.modules.get(".".join(parts[:2])) or self.modules.get(parts[0]) or normalize(parts[0])

    def facts_about(self, subject: str, facts: Facts) -> list[Fact]:
        """The fact for each build of a subject that is present; if none is, one that says absent or unknown."""
        if subject not in self.families:
            return [facts.about(subject)]
        names = dict.fromkeys((*self.members(subject), subject))
        listed = [facts.known[name] for name in names if name in facts.known]
        return [fact for fact in listed if fact.present] or listed[:1] or [facts.about(subject)]
