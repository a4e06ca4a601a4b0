"""The bot's comment. Of the issue it repeats only a signature's own words, and parsed names and versions, as code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from compatcheck._model.inert import inert
from compatcheck._model.report import Finding, Report
from compatcheck._outputs.bot.issue import MARKER
from compatcheck._outputs.render.fields import Field, Label, at_most, fields_of
from compatcheck._outputs.render.markdown import code, escaped, list_item

# These keep a comment short, and below GitHub's 65,536 characters whatever a record holds.
_MOST_FINDINGS, _MOST_QUOTES, _LONGEST_TEXT = 2, 10, 600
_MOST_FIELDS: dict[Label, int] = {"at": 0, "strikes": 0, "or": 2, "no help": 1, "source": 2}
_SIGNED = "<sub>Automatic comment by compatcheck. It follows edits to the issue and comments by its author.</sub>"

WITHDRAWAL = (
    f"{MARKER}\nThe known failure that this comment named does not fit the issue as it now stands.\n\n{_SIGNED}"
)


def comment_for(report: Report, *, ask: bool = False) -> str | None:
    """The comment, or None where the bot has nothing to say. `ask` asks for a version that would settle a lead."""
    lead = next(iter(report.leads), None)
    if report.findings:
        lines = [line for finding in report.findings[:_MOST_FINDINGS] for line in _finding(finding, report)]
    elif ask and lead and len(lead.missing) == 1:
        question = f"Which version of {code(_cut(lead.missing[0]))} do you have? That would settle it."
        lines = [f"This may be a known failure: {escaped(_cut(lead.title))}.", "", question, ""]
    else:
        return None
    return "\n".join([MARKER, *lines, _SIGNED])


def _finding(finding: Finding, report: Report) -> Iterator[str]:
    yield from (f"**Known failure: {escaped(_cut(finding.title))}**", "")
    fields = [field for field in fields_of(finding, report) if len(field.link) <= _LONGEST_TEXT]
    yield from (list_item(_shortened(field)) for field in at_most(fields, _MOST_FIELDS))
    yield ""


def _shortened(field: Field) -> Field:
    """The field within the limits. A command is left out rather than cut, since part of one may do harm."""
    return replace(
        field,
        command=field.command if len(field.command) <= _LONGEST_TEXT else "",
        prose=_cut(field.prose),
        quotes=tuple(map(_cut, field.quotes[:_MOST_QUOTES])),
        finding_id=_cut(field.finding_id),
        link=_without_backlink(field.link),
    )


def _cut(text: str) -> str:
    text = inert(text)
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."


def _without_backlink(source: str) -> str:
    """A link through GitHub's redirect host. A plain one would put a note on the cited issue for every comment."""
    return re.sub(r"(?i)^https?://(www\.)?github\.com/", "https://redirect.github.com/", source)
