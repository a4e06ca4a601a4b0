"""Findings that need no record: declared requirements that are not met, and files that are shared or lost."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize, tightest, version_range
from compatcheck._model.facts import Fact, Facts, FileFault, Installation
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
    wishes: dict[str, list[tuple[str, Requirement]]] = defaultdict(list)
    for name, requirement in declared_requirements(facts.installation) if facts.installation else ():
        wishes[normalize(requirement.name)].append((name, requirement))
    findings = []
    for wanted, asked in sorted(wishes.items()):
        fact = facts.about(wanted)
        unmet = [(name, requirement) for name, requirement in asked if is_unmet(requirement, fact)]
        if not unmet:
            continue
        names = list(dict.fromkeys(name for name, _ in unmet))
        together = tightest(sorted(str(part) for _, requirement in asked for part in requirement.specifier))
        fix = Fix(require=(f"{wanted} {together}".strip(),))
        if version_range(together).is_empty:
            fix = Fix(advice=f"No release of {wanted} suits all that require it. Change or remove one of them.")
        who = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
        state = f"{wanted} is missing" if fact.is_absent else f"{wanted} {fact.text} is not the version"
        findings.append(
            Finding(
                id=f"requirements/{wanted}",
                title=f"{state}{', though' if fact.is_absent else ' that'} {who} require{'s' * (len(names) == 1)}"
                + " it" * fact.is_absent,
                cause=" ".join(f"{n} {facts.about(n).text} requires {wanted}{r.specifier}." for n, r in unmet),
                severity="at-risk",
                stage="use",
                feature="whatever relies on this requirement",
                subjects=(wanted, *names),
                seen={name: facts.about(name).text for name in (wanted, *names)},
                fixes=(fix,),
                evidence="derived",
                origin="requirement",
            )
        )
    return findings


def conflicting_files(facts: Facts, aliases: Aliases) -> list[Finding]:
    """Overlaps are known from the files where there are any, and otherwise from the exclusive families."""
    faults = list(facts.installation.faults) if facts.installation else []
    for family in aliases.families.values():
        names = tuple(name for name in family.members if name in facts.known and facts.known[name].present)
        # Conda's one OpenCV package registers under two names.
        if family.exclusive and len(names) > 1 and not all(facts.known[name].conda for name in names):
            measured = [fault for fault in faults if fault.kind == "overlap" and set(fault.names) <= set(names)]
            faults = [fault for fault in faults if fault not in measured]
            faults.append(
                FileFault("overlap", names, *((measured[0].count, measured[0].example) if measured else (0, "")))
            )
    return [_overlap(fault, facts) if fault.kind == "overlap" else _lost(fault, facts) for fault in faults]


def _overlap(fault: FileFault, facts: Facts) -> Finding:
    shared = f"{fault.count} of the same files, such as {fault.example}" if fault.count else "the same files"
    return Finding(
        id=f"files/overlap/{'+'.join(sorted(fault.names))}",
        title=f"{' and '.join(fault.names)} overwrite each other's files",
        cause=f"They install {shared}. The last one installed wins, and removing either damages the other.",
        severity="at-risk",
        stage="use",
        feature="whatever only the overwritten build provides",
        subjects=fault.names,
        seen={name: facts.about(name).text for name in fault.names},
        fixes=(Fix(advice=f"Uninstall {' and '.join(fault.names)}, then install only the one that you need."),),
        evidence="derived",
        origin="files",
    )


def _lost(fault: FileFault, facts: Facts) -> Finding:
    name = fault.names[0]
    return Finding(
        id=f"files/lost/{name}",
        title=f"{name} has lost files",
        cause=f"Its metadata lists {fault.example}, which is not there. "
        "This happens when a distribution that shared its files is uninstalled.",
        severity="at-risk",
        kind="pitfall",
        stage="use",
        feature=f"importing {fault.example.split('/')[0].removesuffix('.py')}",
        subjects=fault.names,
        seen={name: facts.about(name).text},
        fixes=(Fix(advice=f"Uninstall {name} and install it again."),),
        evidence="derived",
        origin="files",
    )
