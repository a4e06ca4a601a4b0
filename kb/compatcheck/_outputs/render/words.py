"""The sentences that every rendering shares."""

from __future__ import annotations

import datetime

from compatcheck._model.clause import is_package
from compatcheck._model.record import Evidence, Stage
from compatcheck._model.report import Drift, Finding, Origin, Place, Report

STALE_AFTER = datetime.timedelta(days=90)

EVIDENCE: dict[Evidence, str] = {
    "reproduced": "reproduced in the lab",
    "derived": "derived from released files",
    "confirmed": "confirmed upstream",
    "reported": "reported by users",
}
_BASES: dict[Origin, str] = {
    "history": "the library's released files",
    "code": "the code, read and not run",
    "requirement": "the installed metadata",
    "files": "the installed metadata",
    "releases": "the list of releases",
    "error": "the error's own words",
    "import": "importing it here",
}
PLACES: dict[Place, str] = {
    "both": "in the lockfile too: a sync will not cure it, so change the lock",
    "environment": "not in the lockfile: a sync would cure it",
    "unlocked": "outside what the lockfile pins: a sync may not cure it",
    "lock": "only in the lockfile: a sync would bring it here",
}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def headline(report: Report) -> str:
    """What follows the verdict on the first line."""
    parts = [counted(len(report.findings), "finding")] * bool(report.findings)
    return ", ".join(parts + [counted(len(report.leads), "lead")] * bool(report.leads))


def strikes(stage: Stage, feature: str) -> str:
    return f"only when {feature}" if stage == "use" else f"at {stage}"


def seen(finding: Finding) -> str:
    return ", ".join(f"{subject} {text}" for subject, text in finding.seen.items())


def plan_heading(report: Report) -> str:
    if not report.plan:
        return "Plan"
    cleared, found = len(report.plan.clears), len(report.findings)
    share = f"{cleared} of {found} findings" if cleared < found else "the finding" if found == 1 else "all findings"
    return f"Plan to clear {share} ({'borne out by a dry run' if report.plan.verified else 'not tried'})"


def drifted(drift: Drift) -> str:
    return f"{drift.package}: {drift.installed or 'not'} installed, {drift.locked} locked"


def footer(report: Report) -> list[str]:
    """What was read, how much of it the records cover, and how old they are."""
    facts = report.facts
    python = f"Python {facts.python}, " if facts.python else ""
    read = f"{python}{counted(len(facts.packages), 'package')}, {len(report.covered)} covered by records"
    stop = "" if facts.source.endswith(".") else "."  # one more would name the parent folder
    lines = [f"Read {facts.source}: {read}." if python or facts.packages else f"Read {facts.source}{stop}"]
    if report.ignored:
        lines.append(f"Ignored: {', '.join(report.ignored)}.")
    if report.data_date:
        stale = datetime.date.today() - report.data_date > STALE_AFTER
        warning = f" That is over {STALE_AFTER.days} days ago: upgrade compatcheck, or run `compatcheck update`."
        lines.append(f"Records of {report.data_date}." + warning * stale)
    return lines


def evidence(finding: Finding) -> str:
    return _BASES.get(finding.origin) or EVIDENCE[finding.evidence]


def preventing_pins(lead: Finding) -> list[str]:
    """Lines for a requirements file, any one of which keeps a possible failure out."""
    single = (fix.clauses[0] for fix in lead.fixes if len(fix.require) == 1)
    pins = [
        clause for clause in single if is_package(clause.subject) and not clause.absent and " or " not in clause.range
    ]
    return [clause.subject + clause.range for clause in sorted(pins, key=lambda pin: pin.subject not in lead.missing)]
