"""`env --imports`: really imports an environment's packages, and explains what fails. See docs/imports.md."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import partial

from compatcheck._checks.errors import diagnose_text
from compatcheck._checks.imports.blame import Blame
from compatcheck._checks.imports.running import Failure, first_failure
from compatcheck._checks.imports.targets import Target, targets_in
from compatcheck._checks.imports.wording import unexplained, unfinished
from compatcheck._checks.requirements import declared_requirements
from compatcheck._inputs.environment.owners import Owners
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.report import VERDICTS, Finding, Report
from compatcheck._system.processes import end_all

_MOST_AT_ONCE = 4  # each may take a gigabyte


@dataclass(frozen=True)
class _Outcome:
    """`failure` is the first that counts. `excused` are those before it, for want of an extra or a GPU."""

    target: Target
    failure: Failure | None
    excused: tuple[Failure, ...]

    @property
    def imported(self) -> bool:
        failed = [failure.statement for failure in (*self.excused, self.failure) if failure]
        return bool(self.target.top) and self.target.top not in failed


def check_imports(report: Report, index: Index, progress: Callable[[str], None], seconds: float) -> Report:
    """Add what importing shows to the report on an installed environment. Each package gets `seconds`."""
    installation = report.facts.installation
    assert installation, "only an installed environment can be imported"
    evaluator, owners = Evaluator(report.facts, index.aliases), Owners(installation)
    blame = Blame(installation, owners, evaluator, index.document("imports"))
    targets = list(targets_in(installation, owners, evaluator, blame.table))
    outcomes = sorted(_outcomes(targets, blame, seconds, progress), key=lambda outcome: outcome.target.name)
    seen, leads = list[Finding](), []
    for outcome in outcomes:
        if outcome.failure and outcome.failure.how == "unfinished":
            leads.append(unfinished(outcome.target.name, outcome.failure))
        elif outcome.failure:
            seen += _findings(outcome, outcome.failure, report, blame, index)
    imported = {outcome.target.name for outcome in outcomes if outcome.imported}
    findings = _once([*seen, *(_in_light_of(finding, imported) for finding in report.findings)])
    leads += (lead for lead in report.leads if lead.id not in {finding.id for finding in findings})
    notes = [f"Imported {len(imported)} of {sum(bool(target.top) for target in targets)} packages tried."]
    notes += (
        f"`{failure.statement}` needs what this environment does not have ({failure.error.splitlines()[0]})."
        for outcome in outcomes
        for failure in outcome.excused
        if failure.statement == outcome.target.top
    )
    return replace(report, findings=findings, leads=tuple(leads), notes=(*report.notes, *notes))


def _outcomes(
    targets: list[Target], blame: Blame, seconds: float, progress: Callable[[str], None]
) -> Iterator[_Outcome]:
    progress(f"Importing {', '.join(target.name for target in targets) or 'nothing'}.")
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE))
    try:
        running = [pool.submit(_run, target, blame, seconds) for target in targets]
        for count, done in enumerate(as_completed(running), 1):
            outcome = done.result()
            state = f"`{outcome.failure.statement}` {outcome.failure.how}" if outcome.failure else "done"
            progress(f"[{count}/{len(targets)}] {outcome.target.name}: {state}")
            yield outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # after Ctrl-C, nothing more may start
        end_all()


def _run(target: Target, blame: Blame, seconds: float) -> _Outcome:
    """A failed import leaves modules half loaded, so what follows one gets a new process."""
    run = partial(first_failure, blame.installation.python, variables=blame.table["variables"], seconds=seconds)
    statements, excused = target.statements, list[Failure]()
    while statements and (failure := run(statements)):
        if not _is_excused(target, failure, blame):
            return _Outcome(target, failure, tuple(excused))
        excused.append(failure)
        statements = () if failure.statement == target.top else statements[statements.index(failure.statement) + 1 :]
    return _Outcome(target, None, tuple(excused))


def _is_excused(target: Target, failure: Failure, blame: Blame) -> bool:
    """A machine without a GPU or a screen is no fault, and nor is an optional extra that was left out."""
    if any(text in failure.error for text in blame.table["no_device"]):
        return True
    if not failure.missing or blame.owners.of_module(failure.missing):
        return False
    importer, wanted = blame.sides(target.name, failure)
    if wanted in blame.table["taken_for_granted"] or (target.listed and failure.statement == target.top):
        return False
    askers = {importer, target.name}
    required = {normalize(wish.name) for by, wish in declared_requirements(blame.installation) if by in askers}
    return wanted not in required and any(wanted in blame.wishes(name) for name in askers)


def _findings(outcome: _Outcome, failure: Failure, report: Report, blame: Blame, index: Index) -> Iterator[Finding]:
    """A record or the history of a name is the best explanation, then a finding that was already made."""
    importer, other = blame.sides(outcome.target.name, failure)
    at_top = failure.statement == outcome.target.top
    found = list(diagnose_text(f"{failure.output}\n", index, report.facts).findings) if failure.output.strip() else []
    found = [finding for finding in found if not _is_warning(finding)][:1]
    if found and len(found[0].subjects) == 1 and found[0].kind == "version":
        found = [
            replace(found[0], subjects=tuple(dict.fromkeys([importer, *found[0].subjects, *filter(None, [other])]))[:2])
        ]
    found = found or [
        replace(finding, matched=failure.error.splitlines()[0])
        for finding in report.findings
        if _accounts_for(finding, importer, other)
    ]
    certain = bool(found) or outcome.target.listed
    for finding in found[:1] or [unexplained(importer, other, failure, blame.evaluator)]:
        if at_top:
            yield replace(finding, severity="broken" if certain else "at-risk", stage="import", feature="")
        else:
            yield replace(finding, severity="at-risk", stage="use", feature=f"running `{failure.statement}`")


def _is_warning(finding: Finding) -> bool:
    return "warning" in (finding.matched or "").lower()


def _accounts_for(finding: Finding, importer: str, other: str | None) -> bool:
    if finding.origin == "files":
        return importer in finding.subjects or other in finding.subjects
    if finding.origin == "requirement":
        return finding.subjects[0] == other and importer in finding.subjects
    return finding.stage == "import" and importer in finding.subjects and other in (None, *finding.subjects)


def _in_light_of(finding: Finding, imported: set[str]) -> Finding:
    """What was seen outranks what a record expects."""
    if finding.severity == "broken" and finding.stage == "import" and finding.subjects[0] in imported:
        cause = f"{finding.cause} Yet {finding.subjects[0]} did import here, so it may be a patched build."
        return replace(finding, severity="at-risk", cause=cause)
    return finding


def _once(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Worst first. Many packages may trip over one fault; of its findings, the first of the worst is kept."""
    kept: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: VERDICTS.index(finding.severity)):
        first = kept.setdefault(finding.id, finding)
        kept[finding.id] = replace(
            first,
            subjects=tuple(dict.fromkeys(first.subjects + finding.subjects)),
            seen={**first.seen, **finding.seen},
            matched=first.matched or finding.matched,
        )
    return tuple(kept.values())
