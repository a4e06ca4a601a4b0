"""Answers one event: decides whether it calls for a diagnosis, and brings the comment and the label up to date."""

from __future__ import annotations

import json
from collections.abc import Iterator
from http import HTTPStatus
from pathlib import Path
from typing import Any

from compatcheck._advice.plan import finished
from compatcheck._checks.errors import diagnose_log
from compatcheck._checks.errors.online import diagnose_online
from compatcheck._inputs.logs.log import log_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.report import Report
from compatcheck._outputs.bot.comment import comment_for
from compatcheck._outputs.bot.github import GitHub, GitHubError
from compatcheck._outputs.bot.issue import MARKER, Issue, checked_repository, fetch_issue, login, reason_to_skip
from compatcheck._outputs.bot.options import BotOptions
from compatcheck._outputs.bot.writer import IssueWriter
from compatcheck._system.text import read_text_file

_MOST_READINGS = 3


def report_on_issue(issue: Issue, index: Index, options: BotOptions) -> Report:
    explain = diagnose_online if options.online else diagnose_log
    return finished(explain(log_of(issue.text, index), index), index, options.ignore, options.keep)


def answer_event(path: Path, github: GitHub, index: Index, options: BotOptions) -> Iterator[str]:
    """Yields what was done, for the log. No line holds text from the issue, but for a dry run's comment."""
    try:
        event = json.loads(read_text_file(path))
        if reason := _reason_to_skip_event(event):
            yield f"Nothing to do: {reason}."
            return
        repository, number = checked_repository(event["repository"]["full_name"]), int(event["issue"]["number"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: not the JSON of a GitHub event") from None
    # The event is a snapshot, and another run may be answering a later one. So the issue is read afresh, and again
    # after any write, until nothing is left to do.
    writer = IssueWriter(github, options)
    for reading in range(_MOST_READINGS):
        writes = writer.writes
        done = list(_answer_issue(repository, number, github, index, options, writer))
        if reading == 0 or writer.writes > writes:
            yield from done
        if writer.writes == writes:
            return


def _answer_issue(
    repository: str, number: int, github: GitHub, index: Index, options: BotOptions, writer: IssueWriter
) -> Iterator[str]:
    try:
        issue = fetch_issue(github, repository, number)
    except GitHubError as error:
        if error.status != HTTPStatus.GONE:
            raise
        yield "Nothing to do: the issue was deleted."
        return
    if reason := reason_to_skip(issue.fields):
        yield f"Nothing to do: {reason}."
        return
    report = report_on_issue(issue, index, options)
    if not options.label_only:
        yield writer.update_comment(issue, comment_for(report, ask=options.ask))
    if options.label:
        yield writer.update_label(issue, options.label, bool(report.findings))


def _reason_to_skip_event(event: dict[str, Any]) -> str | None:
    if "issue" not in event:
        return "the event is not about an issue"
    if "comment" in event and login(event["comment"]) != login(event["issue"]):
        return "the comment is not by the issue's author"
    if "comment" in event and (event["comment"].get("body") or "").startswith(MARKER):
        return "the comment is the bot's own"
    if "comment" not in event and event["action"] not in ("opened", "edited", "reopened"):
        return "the issue's text did not change"
    return reason_to_skip(event["issue"])
