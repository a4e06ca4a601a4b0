"""The plan: one change that clears a report's findings and brings no new ones."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from compatcheck._advice.installers import commands, sync_command
from compatcheck._advice.plan.changes import Mover
from compatcheck._advice.plan.obstacles import Obstacle
from compatcheck._advice.plan.search import Search, State
from compatcheck._checks.records import check_facts
from compatcheck._checks.requirements import declared_requirements
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Plan, Report

_MOST_TRIED = 5


def with_plan(report: Report, index: Index, keep: Collection[str] = (), *, verify: bool = False) -> Report:
    """Add the plan, the steps that no installer can take, and why any finding cannot be cleared."""
    keep = set(map(normalize, keep))
    candidates = _candidates(report, index, keep)
    best = next(candidates)
    if not verify or not best.plan:
        return best
    faults: list[str] = []
    for candidate in itertools.islice(itertools.chain([best], candidates), _MOST_TRIED):
        if not candidate.plan or len(candidate.plan.clears) < len(best.plan.clears):
            break
        if not (fault := _fault(candidate.plan, report.facts, index, keep)):
            return replace(candidate, plan=replace(candidate.plan, verified=True), notes=(*report.notes, *faults))
        faults.append(f"Installing {' '.join(candidate.plan.install)} was ruled out by a dry run: {fault}.")
    return replace(best, plan=None, collisions=(*best.collisions, *faults))


def _candidates(report: Report, index: Index, keep: Collection[str]) -> Iterator[Report]:
    findings = [finding for finding in report.findings if finding.place != "lock"]
    mover = Mover(report.facts, index, keep)
    search = Search([finding for finding in findings if finding.origin != "files"], mover, index)
    seen = set()
    for state in search.solutions():
        install = list(mover.arguments(state.changes))
        remove = sorted(name for name, change in state.changes.items() if change.specifiers is None)
        left = {obstacle.id for obstacle in state.left.values()}
        for finding in (finding for finding in findings if finding.origin == "files"):
            survivor = _survivor(finding, report.facts)
            if survivor is None or not {*keep, *state.changes}.isdisjoint(finding.subjects):
                left.add(finding.id)
            else:
                remove += [name for name in finding.subjects if name not in remove]
                install.insert(0, f"{survivor.subject}=={survivor.text}")
        if (tuple(install), tuple(remove)) in seen:
            continue
        seen.add((tuple(install), tuple(remove)))
        cleared = [finding for finding in findings if finding.id not in left]
        by_hand = {finding.id: _by_hand(finding.fixes) for finding in findings if finding.id in left}
        steps = [*state.advice, *((name, step) for name, step in by_hand.items() if step)]
        stuck = {obstacle.id: obstacle for obstacle in state.left.values() if not by_hand[obstacle.id]}
        yield replace(
            report,
            plan=_plan(list(dict.fromkeys(install)), remove, cleared, report.facts),
            steps=tuple(dict.fromkeys(f"{step} ({name})" for name, step in steps)),
            collisions=tuple(_collision(obstacle, state, search) for obstacle in stuck.values()),
        )


def _plan(install: list[str], remove: list[str], cleared: list[Finding], facts: Facts) -> Plan | None:
    if not install and not remove:
        return None
    sync = sync_command(facts) if all(finding.place == "environment" for finding in cleared) else None
    return Plan(
        install=tuple(install),
        remove=tuple(remove),
        commands=(sync,) if sync else tuple(commands(install, remove, facts)),
        clears=tuple(finding.id for finding in cleared),
    )


def _survivor(finding: Finding, facts: Facts) -> Fact | None:
    """Of distributions with damaged files, the one to install again: the build whose name says that it has most.

    None where that would take away a build that something requires, or where the distributions are not one library.
    """
    names = sorted(finding.subjects, key=lambda name: (-len(name.removesuffix("-headless").removesuffix("-cpu")), name))
    installation = facts.installation
    required = {normalize(wish.name) for _, wish in declared_requirements(installation)} if installation else set()
    fullest = facts.about(names[0])
    related = len({name.partition("-")[0] for name in names}) == 1
    direct = installation and (copy := installation.distributions.get(names[0])) and (copy.source or copy.origin)
    replaceable = installation and fullest.version and not fullest.version.local and not direct
    return fullest if related and replaceable and required.isdisjoint(names[1:]) else None


def _by_hand(fixes: Sequence[Fix]) -> str | None:
    """The best fix that no installer can carry out."""
    return next((fix.advice or f"Move to {' and '.join(fix.require)}." for fix in fixes if fix.by_hand), None)


def _collision(obstacle: Obstacle, state: State, search: Search) -> str:
    reasons = []
    for way in obstacle.ways:
        outcome = search.along(state, way)
        if not isinstance(outcome, str):
            clashes = (key if other.origin == "requirement" else other.id for key, other in outcome.open.items())
            outcome = f"it collides with: {'; '.join(dict.fromkeys(clashes))}"
        fix = " ".join(f"{c.name}{' removed' if c.specifiers is None else c.specifiers}" for c in way.changes)
        reasons.append(f"{fix} is ruled out, as {outcome}.")
    return f"No plan clears {obstacle.id}. {' '.join(reasons)}".strip()


def _fault(plan: Plan, facts: Facts, index: Index, keep: Collection[str]) -> str | None:
    """What is wrong with the versions that the installer would choose."""
    from compatcheck._advice.plan.dry_run import Refused, would_install

    assert facts.installation, "only an installed environment's plan is verified"
    try:
        installed = would_install(plan.install, facts, facts.installation) if plan.install else []
    except Refused as refusal:
        return f"the installer says: {refusal}"
    for fact in installed:
        was = facts.about(fact.subject).version
        if was and fact.version and (fact.subject in keep or was.local != fact.version.local):
            return f"it would replace {fact.subject} {was} with {fact.text}"
    moved = {*plan.remove, *(fact.subject for fact in installed)}
    unmoved = {name: each for name, each in facts.installation.distributions.items() if name not in moved}
    after = replace(facts, installation=replace(facts.installation, distributions=unmoved, faults=()))
    after = after.updated([*map(Fact.absent, plan.remove), *installed])
    allowed = {finding.id for finding in check_facts(facts, index).findings} - set(plan.clears)
    new = [finding.id for finding in check_facts(after, index).findings if finding.id not in allowed]
    return f"the result would have {', '.join(new)}" if new else None
