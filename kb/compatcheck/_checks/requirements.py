"""Findings about the requirements that installed distributions declare."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._model.clause import normalize, tightest, version_range
from compatcheck._model.facts import Fact, Facts, Installation
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


@cache
def _parse(text: str) -> Requirement | None:
    try:
        return Requirement(text)
    except InvalidRequirement:
        return None


def declared_requirements(installation: Installation) -> Iterator[tuple[str, Requirement]]:
    """Each installed distribution's name with each requirement that applies to it here. Extras are optional."""
    for distribution in installation.distributions.values():
        for text in distribution.requires:
            marker = text.partition(";")[2]
            if "extra" in marker and " or " not in marker and "!=" not in marker:
                continue  # most requirements belong to an extra, and parsing them would dominate a check
            requirement = _parse(text)
            try:
                if requirement and (not requirement.marker or requirement.marker.evaluate(installation.markers)):
                    yield distribution.name, requirement
            except (UndefinedComparison, UndefinedEnvironmentName):
                continue


def is_unmet(requirement: Requirement, fact: Fact) -> bool:
    if fact.version:
        return not requirement.specifier.contains(fact.version, prereleases=True)
    return fact.versions.is_disjoint(version_range(str(requirement.specifier)))


def unmet_requirements(facts: Facts) -> list[Finding]:
    """What `pip check` reports, as one finding for each package that is required. Such environments often work."""
    if not facts.installation:
        return []
    by_package: dict[str, list[tuple[str, Requirement]]] = defaultdict(list)
    for name, requirement in declared_requirements(facts.installation):
        by_package[normalize(requirement.name)].append((name, requirement))
    findings = []
    for wanted, asked in sorted(by_package.items()):
        if unmet := [(name, requirement) for name, requirement in asked if is_unmet(requirement, facts.about(wanted))]:
            fix = _fix(wanted, [requirement for _, requirement in asked])
            findings.append(_finding(wanted, unmet, fix, facts))
    return findings


def _fix(wanted: str, requirements: list[Requirement]) -> Fix:
    together = tightest(sorted(str(part) for requirement in requirements for part in requirement.specifier))
    if version_range(together).is_empty:
        return Fix(advice=f"No release of {wanted} suits all that require it. Change or remove one of them.")
    return Fix(require=(f"{wanted} {together}".strip(),))


def _finding(wanted: str, unmet: list[tuple[str, Requirement]], fix: Fix, facts: Facts) -> Finding:
    fact = facts.about(wanted)
    names = list(dict.fromkeys(name for name, _ in unmet))
    who_requires = f"{names[0]} requires" if len(names) == 1 else f"{names[0]} and {len(names) - 1} more require"
    if fact.is_absent:
        title = f"{wanted} is missing, though {who_requires} it"
    else:
        title = f"{wanted} {fact.text} is not the version that {who_requires}"
    causes = (f"{name} {facts.about(name).text} requires {wanted}{asked.specifier}." for name, asked in unmet)
    return Finding(
        id=f"requirements/{wanted}",
        title=title,
        cause=" ".join(causes),
        severity="at-risk",
        stage="use",
        feature="whatever relies on this requirement",
        subjects=(wanted, *names),
        seen={name: facts.about(name).text for name in (wanted, *names)},
        fixes=(fix,),
        evidence="derived",
        origin="requirement",
    )
