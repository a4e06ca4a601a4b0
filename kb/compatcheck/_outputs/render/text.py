"""A report for the terminal."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from compatcheck._model.report import Finding, Report
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fixes import finding_fixes

_COLOURS = {"broken": "1;31", "at-risk": "1;33", "undecided": "1;36", "no-known-issues": "1;32"}
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LABEL = 11
_MOST_LEADS, _MOST_DRIFT, _MOST_SOURCES = 6, 10, 2


@dataclass(frozen=True)
class Terminal:
    """Lays out text. Inspected text can hold escape codes, so control characters are never passed on."""

    width: int = 100
    colour: bool = False

    def styled(self, text: str, style: str = "") -> str:
        text = _CONTROL.sub("?", text)
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style else text

    def wrapped(self, text: str, first: str = "", style: str = "") -> Iterator[str]:
        lines = textwrap.wrap(text, self.width - len(first), break_long_words=False, break_on_hyphens=False)
        for number, line in enumerate(lines):
            yield (" " * len(first) if number else first) + self.styled(line, style)

    def field(self, label: str, text: str) -> Iterator[str]:
        return self.wrapped(text, f"  {label:<{_LABEL - 2}} ")

    def command(self, label: str, command: str) -> str:
        """Never wrapped, so that it can be pasted."""
        return f"  {label:<{_LABEL - 2}} {self.styled(command, '1')}"

    def fixes(self, fixes: Sequence[tuple[str, str]]) -> Iterator[str]:
        for number, (command, advice) in enumerate(fixes):
            label = "or" if number else "fix"
            if command:
                yield self.command(label, command)
            yield from self.field("" if command else label, advice)

    def each(self, label: str, texts: Iterable[str]) -> Iterator[str]:
        for text in texts:
            yield from self.field(label, text)


def render_text(report: Report, terminal: Terminal) -> str:
    verdict = terminal.styled(
        report.verdict.replace("no-known-issues", "no known issues").upper(), _COLOURS[report.verdict]
    )
    blocks: list[Iterable[str]] = [[": ".join(filter(None, [verdict, words.headline(report)]))]]
    blocks += [_finding(finding, terminal, report) for finding in report.findings]
    blocks += [_lead(lead, terminal, report) for lead in report.leads[:_MOST_LEADS]]
    if rest := [lead.id for lead in report.leads[_MOST_LEADS:]]:
        blocks.append(terminal.wrapped(f"More leads, which `compatcheck show ID` explains: {', '.join(rest)}"))
    if report.drift:
        blocks.append(_drift(report, terminal))
    if report.plan or report.steps or report.collisions:
        blocks.append(_plan(report, terminal))
    blocks.append(line for note in report.notes for line in terminal.wrapped(note, "Note: "))
    blocks.append(line for text in words.footer(report) for line in terminal.wrapped(text, style="2"))
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _finding(finding: Finding, terminal: Terminal, report: Report) -> Iterator[str]:
    yield from terminal.wrapped(f"[{finding.severity}] {finding.title}", style=_COLOURS[finding.severity])
    yield from terminal.field("error", finding.matched or "")
    yield from terminal.field("seen", words.seen(finding))
    if finding.origin not in ("requirement", "files"):
        yield from terminal.field("strikes", words.strikes(finding.stage, finding.feature))
    yield from terminal.field("why", finding.cause)
    yield from terminal.field("where", words.PLACES[finding.place] if finding.place else "")
    yield from terminal.fixes(finding_fixes(finding, report))
    yield from terminal.each("no help", finding.does_not_help)
    yield from terminal.field("evidence", f"{words.evidence(finding)} ({finding.id})")
    yield from terminal.each("source", finding.sources[:_MOST_SOURCES])


def _lead(lead: Finding, terminal: Terminal, report: Report) -> Iterator[str]:
    yield from terminal.wrapped(f"[lead] {lead.title}", style=_COLOURS["undecided"])
    yield from terminal.field("error", lead.matched or "")
    yield from terminal.field("seen", words.seen(lead))
    yield from terminal.field("why", lead.cause if lead.matched else "")
    yield from terminal.field("applies", " and ".join(lead.when) and f"if {' and '.join(lead.when)}")
    yield from terminal.field("unknown", ", ".join(lead.missing))
    if lead.matched or not (pins := words.preventing_pins(lead)):
        yield from terminal.fixes(finding_fixes(lead, report))
    else:
        yield terminal.command("pin", "  or  ".join(pins))
    yield from terminal.field("evidence", f"{words.evidence(lead)} ({lead.id})")


def _drift(report: Report, terminal: Terminal) -> Iterator[str]:
    yield terminal.styled(
        f"The environment differs from the lockfile in {words.counted(len(report.drift), 'package')}", "1"
    )
    involved = {subject for finding in report.findings for subject in finding.subjects}
    ordered = sorted(
        report.drift, key=lambda drift: (drift.package not in involved, drift.package not in report.covered)
    )
    yield from (f"  {terminal.styled(words.drifted(drift))}" for drift in ordered[:_MOST_DRIFT])
    if len(ordered) > _MOST_DRIFT:
        yield f"  and {len(ordered) - _MOST_DRIFT} more, which --format json lists"


def _plan(report: Report, terminal: Terminal) -> Iterator[str]:
    yield terminal.styled(words.plan_heading(report), "1")
    for command in report.plan.commands if report.plan else ():
        yield terminal.command("run", command)
    yield from terminal.each("by hand", report.steps)
    yield from terminal.each("stuck", report.collisions)
