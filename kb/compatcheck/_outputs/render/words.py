"""The sentences that every rendering shares."""

from __future__ import annotations

import datetime
from pathlib import Path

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
    return f"1 {noun}" if number == 1 else f"{number} {noun}s"


def is_unexplained(lead: Finding) -> bool:
    """Whether a lead only says that the log holds a crash which nothing explains."""
    return lead.origin == "error" and not lead.subjects


def heading(report: Report) -> str:
    """The verdict, or "not explained" for a crash of which nothing is established."""
    if not report.findings and any(map(is_unexplained, report.leads)):
        return "not explained"
    return report.verdict


def tally(report: Report) -> str:
    """What follows the heading: how many findings and leads there are. Empty if there are none."""
    leads = [lead for lead in report.leads if not is_unexplained(lead)]
    parts = []
    if report.findings:
        parts.append(counted(len(report.findings), "finding"))
    if len(leads) < len(report.leads):
        parts.append("an error whose cause is unknown")
    if leads:
        parts.append(counted(len(leads), "lead"))
    return ", ".join(parts)


def headline(report: Report) -> str:
    return ": ".join(filter(None, [heading(report), tally(report)]))


def lead_label(lead: Finding) -> str:
    return "not explained" if is_unexplained(lead) else "lead"


def file_and_line(finding: Finding) -> str:
    """`file:line`, from the current folder if the file lies below it. Empty for a finding that has no line."""
    if not (finding.file and finding.line):
        return ""
    file = Path(finding.file)
    if file.is_relative_to(Path.cwd()):
        file = file.relative_to(Path.cwd())
    return f"{file}:{finding.line}"


def strikes(stage: Stage, feature: str) -> str:
    return f"only when {feature}" if stage == "use" else f"at {stage}"


def versions_seen(finding: Finding) -> tuple[str, ...]:
    return tuple(f"{subject} {text}" for subject, text in finding.seen.items())


def plan_heading(report: Report) -> str:
    if not report.plan:
        return "Plan"
    cleared, found = len(report.plan.clears), len(report.findings)
    share = "the finding" if found == 1 else "all findings"
    if cleared < found:
        share = f"{cleared} of {found} findings"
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
        age = f"Records of {report.data_date}."
        if datetime.date.today() - report.data_date > STALE_AFTER:
            age += f" That is over {STALE_AFTER.days} days ago: upgrade compatcheck, or run `compatcheck update`."
        lines.append(age)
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
