"""`env --imports`: really imports an environment's packages, and explains what fails. See docs/imports.md."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from compatcheck._checks.errors import root_cause
from compatcheck._checks.imports.blame import Blame
from compatcheck._checks.imports.outcomes import Outcome, import_each
from compatcheck._checks.imports.running import Failure
from compatcheck._checks.imports.targets import Target, targets_in
from compatcheck._checks.imports.wording import unexplained, unfinished
from compatcheck._inputs.environment.owners import Owners
from compatcheck._knowledge.index.read import Index
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.report import VERDICTS, Finding, Report


def check_imports(report: Report, index: Index, progress: Callable[[str], None], seconds: float) -> Report:
    """The report on an installed environment, with what importing shows. Each package gets `seconds`."""
    installation = report.facts.installation
    assert installation, "only an installed environment can be imported"
    evaluator, owners = Evaluator(report.facts, index.aliases), Owners(installation)
    blame = Blame(installation, owners, evaluator, index.document("imports"))
    targets = list(targets_in(installation, owners, evaluator, index))
    outcomes = sorted(import_each(targets, blame, seconds, progress), key=lambda outcome: outcome.target.name)
    seen, leads = [], []
    for outcome in outcomes:
        if outcome.failure and outcome.failure.how == "unfinished":
            leads.append(unfinished(outcome.target.name, outcome.failure))
        elif outcome.failure:
            seen.append(_finding(outcome, outcome.failure, report, blame, index))
    imported = [outcome.target for outcome in outcomes if outcome.imported]
    findings = _merged([*seen, *(_softened_if_imported(finding, imported) for finding in report.findings)])
    leads += (lead for lead in report.leads if lead.id not in {finding.id for finding in findings})
    notes = [f"Imported {len(imported)} of {sum(bool(target.top) for target in targets)} packages tried."]
    notes += (
        f"`{statement}` needs what this environment does not have ({excuse})."
        for outcome in outcomes
        for statement, excuse in outcome.excuses.items()
        if statement == outcome.target.top
    )
    return replace(report, findings=findings, leads=tuple(leads), notes=(*report.notes, *notes))


def _finding(outcome: Outcome, failure: Failure, report: Report, blame: Blame, index: Index) -> Finding:
    """The finding for a failed statement. Only the import of the package itself can make it `broken`."""
    importer, other = blame.sides(outcome.target.name, failure)
    known = _from_output(failure, importer, other, report, index) or _from_report(failure, importer, other, report)
    finding = known or unexplained(importer, other, failure, blame.evaluator)
    if failure.statement != outcome.target.top:
        return replace(finding, severity="at-risk", stage="use", feature=f"running `{failure.statement}`")
    return replace(
        finding, severity="broken" if known or outcome.target.listed else "at-risk", stage="import", feature=""
    )


def _from_output(failure: Failure, importer: str, other: str | None, report: Report, index: Index) -> Finding | None:
    """What `diagnose` makes of the output, with a second side where it names only one."""
    finding = root_cause(failure.output, index, report.facts) if failure.output.strip() else None
    if finding and len(finding.subjects) == 1 and finding.kind == "version":
        sides = dict.fromkeys(filter(None, [importer, *finding.subjects, other]))
        return replace(finding, subjects=tuple(sides)[:2])
    return finding


def _from_report(failure: Failure, importer: str, other: str | None, report: Report) -> Finding | None:
    """A finding that was already made about the same packages."""
    for finding in report.findings:
        if _accounts_for(finding, importer, other):
            return replace(finding, matched=failure.summary)
    return None


def _accounts_for(finding: Finding, importer: str, other: str | None) -> bool:
    if finding.origin == "files":
        return importer in finding.subjects or other in finding.subjects
    if finding.origin == "requirement":
        return finding.subjects[0] == other and importer in finding.subjects
    return finding.stage == "import" and importer in finding.subjects and other in (None, *finding.subjects)


def _softened_if_imported(finding: Finding, imported: list[Target]) -> Finding:
    """The finding, lowered to `at-risk` if the import that it expects to fail was seen to pass."""
    if finding.chain:
        passed = [target.name for target in imported if target.top == f"import {finding.chain[0].name}"]
    else:
        passed = [target.name for target in imported if target.name == finding.subjects[0]]
    if finding.severity == "broken" and finding.stage == "import" and passed:
        cause = f"{finding.cause} Yet {passed[0]} did import here, so it may be a patched build."
        return replace(finding, severity="at-risk", cause=cause)
    return finding


def _merged(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One finding for each id, worst first. Many packages may trip over one fault."""
    kept: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: VERDICTS.index(finding.severity)):
        first = kept.setdefault(finding.id, finding)
        kept[finding.id] = replace(
            first,
            subjects=tuple(dict.fromkeys(first.subjects + finding.subjects)),
            seen={**first.seen, **finding.seen},
            matched=first.matched or finding.matched,
        )
        if finding.chain and not first.chain:
            kept[finding.id] = replace(
                kept[finding.id], file=finding.file, line=finding.line, chain=finding.chain, also=finding.also
            )
    return tuple(kept.values())
