"""Distributions whose files are overwritten or lost: the one to install afresh, and those to remove."""

from __future__ import annotations

from compatcheck._advice.order import Wanted
from compatcheck._advice.plan.changes import Changes
from compatcheck._advice.plan.stack import Stack
from compatcheck._checks.requirements import declared_requirements, is_unmet
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import normalize
from compatcheck._model.report import Finding


def survivor_of(finding: Finding, changes: Changes, stack: Stack, index: Index) -> Wanted | None:
    """The distribution to keep, at its installed release. None unless it is safe to remove the others.

    It must be one that an index can give again, and whose requirements are met once the changes are made.
    """
    installation = stack.facts.installation
    ranked = _fullest_first(finding.subjects, index)
    if not installation or not ranked or any(name in changes for name in ranked):
        return None
    name, *others = ranked
    fact = stack.facts.about(name)
    if not fact.version or fact.version.local or any(stack.facts.about(each).conda for each in ranked):
        return None
    if any(stack.protected.reason_not_to_replace(each) for each in ranked):
        return None
    releases = Releases(index, stack.facts)
    if fact.version in releases.listed(name) and fact.version not in releases.installable(name):
        return None
    after = stack.after(changes)
    for requirer, requirement in declared_requirements(installation):
        required = normalize(requirement.name)
        if required in others or (requirer == name and is_unmet(requirement, after.about(required))):
            return None
    return Wanted(name, f"=={fact.text}", fact.version)


def _fullest_first(names: tuple[str, ...], index: Index) -> list[str]:
    """The names in the order of `keep_first`; none if that does not say which of them holds the others' features."""
    if len(names) == 1:
        return list(names)
    for order in index.document("plan")["keep_first"]:
        if set(names) <= set(order):
            return sorted(names, key=order.index)
    return []
