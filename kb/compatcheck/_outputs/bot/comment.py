"""The bot's comment. Anything that came from the issue is redacted and set as code, where it is inert."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._model.report import Finding, Report
from compatcheck._outputs.bot.issue import MARKER
from compatcheck._outputs.bot.redact import redacted
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fixes import finding_fixes
from compatcheck._outputs.render.markdown import code, escaped, link

_MOST_FINDINGS, _MOST_FIXES, _MOST_SOURCES = 2, 3, 2
# With the caps above, this keeps a comment far below GitHub's 65,536 characters, whatever a record holds.
_LONGEST_PROSE = 600
_SIGNED = "<sub>Automatic comment by compatcheck. It follows edits to the issue and comments by its author.</sub>"

WITHDRAWAL = (
    f"{MARKER}\nThe known failure that this comment named does not fit the issue as it now stands.\n\n{_SIGNED}"
)


def comment_for(report: Report, *, ask: bool = False) -> str | None:
    """None where the bot has nothing to say. With `ask`, it asks for the one version that would settle a lead."""
    if report.findings:
        lines = [line for finding in report.findings[:_MOST_FINDINGS] for line in _finding(finding, report)]
    elif ask and report.leads and len(report.leads[0].missing) == 1:
        lead = report.leads[0]
        question = f"Which version of {code(redacted(lead.missing[0]))} do you have? That would settle it."
        lines = [f"This may be a known failure: {_prose(lead.title)}.", "", question, ""]
    else:
        return None
    return "\n".join([MARKER, *lines, _SIGNED])


def _prose(text: str) -> str:
    return escaped(text if len(text) <= _LONGEST_PROSE else text[:_LONGEST_PROSE] + "...")


def _finding(finding: Finding, report: Report) -> Iterator[str]:
    yield from (f"**Known failure: {_prose(finding.title)}**", "")
    seen = [code(redacted(f"{subject} {text}")) for subject, text in finding.seen.items()]
    boundary = f" It applies with {code(redacted(' and '.join(finding.when)))}." * bool(finding.when)
    fields = [
        ("Matched", finding.matched and code(redacted(finding.matched))),
        ("Versions seen", ", ".join(seen[:10]) or "none stated" * (finding.kind == "version")),
        ("Cause", _prose(finding.cause) + boundary),
    ]
    for number, (command, advice) in enumerate(finding_fixes(finding, report)[:_MOST_FIXES]):
        fields.append(
            ("Or" if number else "Fix", f"{command and code(command[:_LONGEST_PROSE])} {_prose(advice)}".strip())
        )
    fields += [("Does not help", _prose(text)) for text in finding.does_not_help[:1]]
    sources = [link(_without_backlink(source)) for source in finding.sources if len(source) <= _LONGEST_PROSE]
    evidence = f"{words.evidence(finding)} ({code(finding.id[:_LONGEST_PROSE])})"
    fields.append(("Evidence", " ".join([evidence, *sources[:_MOST_SOURCES]])))
    yield from (f"- **{name}:** {text}" for name, text in fields if text)
    yield ""


def _without_backlink(source: str) -> str:
    """A plain link to an issue would put a note on that issue for every comment that cites it."""
    return re.sub(r"(?i)^https?://(www\.)?github\.com/", "https://redirect.github.com/", source)
