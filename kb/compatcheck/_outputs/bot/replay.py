"""What the bot would have said on a repository's past issues. It only reads."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator

from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.inert import inert
from compatcheck._outputs.bot.answer import report_on_issue
from compatcheck._outputs.bot.comment import comment_for
from compatcheck._outputs.bot.github import GitHub
from compatcheck._outputs.bot.issue import Issue, login, reason_to_skip, with_comments
from compatcheck._outputs.bot.options import BotOptions

_MOST_ERRORS, _MOST_ISSUES, _LONGEST_ERROR = 15, 10, 300
_PATH_OR_NUMBER = re.compile(r"[^\s'\"(]*[/\\][^\s'\")]*|\b\d[\d.]*\b")


def replay(repository: str, count: int, github: GitHub, index: Index, options: BotOptions) -> Iterator[str]:
    """Yields each comment under its issue's number, a count, and the errors that recur and match no record."""
    listed = (fields for fields in github.each(f"/repos/{repository}/issues?state=all") if "pull_request" not in fields)
    read = answered = 0
    unmatched: dict[str, list[Issue]] = defaultdict(list)
    for fields in itertools.islice(listed, count):
        read += 1
        if reason_to_skip(fields):
            continue
        issue = with_comments(github, repository, fields) if fields.get("comments") else Issue(repository, fields, [])
        report = report_on_issue(issue, index, options)
        if body := comment_for(report, ask=options.ask):
            answered += 1
            yield f"Issue {issue.number}:\n{body}\n"
        if report.unexplained:
            errors = (found.error for found in log_of(issue.text, index).tracebacks if ": " in found.error)
            for error in dict.fromkeys(map(_generalized, errors)):
                unmatched[error].append(issue)
    yield f"The bot would have commented on {answered} of the last {read} issues."
    yield from _recurring(unmatched)


def _generalized(error: str) -> str:
    """An error in the form of a signature: without the paths and numbers that differ between reporters."""
    return _PATH_OR_NUMBER.sub("...", inert(" ".join(error.split()))[:_LONGEST_ERROR]).strip()


def _recurring(unmatched: dict[str, list[Issue]]) -> Iterator[str]:
    """The commonest errors. A message is quoted only if two people met it word for word, so it is nobody's secret."""
    frequent = [error for error, issues in unmatched.items() if len(issues) > 1]
    if frequent:
        yield "\nErrors that recur and match no record, as leads for `compatcheck new`:"
    for error in sorted(frequent, key=lambda error: -len(unmatched[error]))[:_MOST_ERRORS]:
        issues = unmatched[error]
        authors = {login(issue.fields) for issue in issues}
        shown = error if len(authors) > 1 else "an error that only one person reports"
        numbers = ", ".join(str(issue.number) for issue in issues[:_MOST_ISSUES])
        yield f"  {len(issues)} times: {shown}\n    in issues {numbers}"
