"""A report as Markdown, for a job summary or a comment. Whatever was inspected stays text."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._model.report import Finding, Report
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fixes import finding_fixes

_SPECIAL = re.compile(r"[\\`*_\[\]<>|~#&!$]")


def escaped(text: str) -> str:
    """Prose in which no markup, mention or link takes effect. What is in backticks stays code."""
    parts = re.split(r"`([^`]+)`", " ".join(text.split()))
    return "".join(code(part) if number % 2 else _inert(part) for number, part in enumerate(parts))


def _inert(text: str) -> str:
    # GitHub finds mentions and addresses after it has undone escapes; a word joiner is what stops it.
    return re.sub(r"(@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH-)", "\\1&#8288;", _SPECIAL.sub(r"\\\g<0>", text))


def code(text: str) -> str:
    """A code span that no run of backticks in the text can close."""
    text = " ".join(text.split())
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"


def render_markdown(report: Report) -> str:
    lines = [f"## compatcheck: {report.verdict}", "", words.headline(report)]
    for finding in report.findings:
        lines += _finding(finding, finding.severity, report)
    for lead in report.leads:
        lines += _finding(lead, "lead", report)
    if report.drift:
        lines += [
            "",
            "### Differences from the lockfile",
            "",
            *(f"- {escaped(words.drifted(d))}" for d in report.drift),
        ]
    steps = [*map(code, report.plan.commands if report.plan else ()), *map(escaped, report.steps + report.collisions)]
    if steps:
        lines += ["", f"### {words.plan_heading(report)}", "", *(f"1. {step}" for step in steps)]
    lines += ["", "---", "", *(f"- {escaped(text)}" for text in (*report.notes, *words.footer(report)))]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


def _finding(finding: Finding, label: str, report: Report) -> Iterator[str]:
    yield from ("", f"### {label}: {escaped(finding.title)}", "", escaped(finding.cause), "")
    fields = [
        ("Error", finding.matched and code(finding.matched)),
        ("Seen", escaped(words.seen(finding))),
        ("Applies if", " and ".join(map(code, finding.when))),
        ("Unknown", ", ".join(map(code, finding.missing))),
        ("Strikes", escaped(words.strikes(finding.stage, finding.feature))),
        ("Where", finding.place and words.PLACES[finding.place]),
    ]
    for number, (command, advice) in enumerate(finding_fixes(finding, report)):
        fields.append(("Or" if number else "Fix", f"{command and code(command)} {escaped(advice)}".strip()))
    fields += [("No help", escaped(text)) for text in finding.does_not_help]
    fields.append(("Evidence", f"{words.evidence(finding)} ({code(finding.id)})"))
    fields += [("Source", link(source)) for source in finding.sources]
    yield from (f"- **{name}:** {text}" for name, text in fields if text)


def link(source: str) -> str:
    return f"<{source}>" if re.fullmatch(r"https?://[^\s<>]+", source) else code(source)
