"""What the bot would have said on a repository's past issues. It only reads."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import Index
from compatcheck._outputs.bot.answer import Manner, report_on_issue
from compatcheck._outputs.bot.comment import comment_for
from compatcheck._outputs.bot.github import GitHub
from compatcheck._outputs.bot.issue import Issue, reason_to_skip, with_comments
from compatcheck._outputs.bot.redact import redacted

_MOST_ERRORS = 15


def replay(repository: str, count: int, github: GitHub, index: Index, manner: Manner) -> Iterator[str]:
    listed = (fields for fields in github.each(f"/repos/{repository}/issues?state=all") if "pull_request" not in fields)
    read = answered = 0
    unmatched: dict[str, list[str]] = defaultdict(list)
    for fields in itertools.islice(listed, count):
        read += 1
        if reason_to_skip(fields):
            continue
        issue = with_comments(github, repository, fields) if fields.get("comments") else Issue(repository, fields, [])
        report = report_on_issue(issue, index, manner)
        if body := comment_for(report, ask=manner.ask):
            answered += 1
            yield f"Issue {fields['number']}: {redacted(fields.get('title') or '')}\n{body}\n"
        if not report.findings and not report.leads:
            errors = (found.error for found in log_of(issue.text, index).tracebacks if ": " in found.error)
            for error in dict.fromkeys(map(_generalized, errors)):
                unmatched[error].append(str(fields["number"]))
    yield f"The bot would have commented on {answered} of the last {read} issues."
    frequent = sorted((pair for pair in unmatched.items() if len(pair[1]) > 1), key=lambda pair: -len(pair[1]))
    if frequent:
        yield "\nErrors that recur and match no record, as leads for `compatcheck new`:"
    for error, numbers in frequent[:_MOST_ERRORS]:
        yield f"  {len(numbers)} times: {error}\n    in issues {', '.join(numbers[:10])}"


def _generalized(error: str) -> str:
    """Without the paths and numbers that differ between reporters, in the form of a signature."""
    return re.sub(r"[^\s'\"(]*[/\\][^\s'\")]*|\b\d[\d.]*\b", "...", redacted(error)).strip()
