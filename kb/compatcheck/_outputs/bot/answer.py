"""Answers one event: decides whether it calls for a diagnosis, and brings the comment and the label up to date."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from compatcheck._checks.errors import diagnose_text
from compatcheck._checks.records import without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.report import Report
from compatcheck._outputs.bot.comment import WITHDRAWAL, comment_for
from compatcheck._outputs.bot.github import GitHub, GitHubError
from compatcheck._outputs.bot.issue import MARKER, Issue, checked_repository, fetch_issue, login, reason_to_skip
from compatcheck._system.text import read_text_file

_SETTLE_SECONDS, _MOST_POSTS = 5, 2


@dataclass(frozen=True)
class Manner:
    """How the bot behaves. `login` is the account that its token acts as, where GitHub will not say."""

    dry_run: bool = False
    label: str | None = None
    label_only: bool = False
    ask: bool = False
    ignore: tuple[str, ...] = ()
    login: str = ""


def report_on_issue(issue: Issue, index: Index, manner: Manner) -> Report:
    return without_ignored(diagnose_text(issue.text, index), manner.ignore)


def answer_event(path: Path, github: GitHub, index: Index, manner: Manner) -> Iterator[str]:
    """Yields what was done, for the log. No line holds text from the issue, but for a dry run's redacted comment."""
    try:
        event = json.loads(read_text_file(path))
        if reason := _reason_to_skip_event(event):
            yield f"Nothing to do: {reason}."
            return
        repository, number = checked_repository(event["repository"]["full_name"]), int(event["issue"]["number"])
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{path}: not the JSON of a GitHub event") from None
    try:
        issue = fetch_issue(github, repository, number)  # the event is a snapshot, and may be stale
    except GitHubError as error:
        if error.status != 410:
            raise
        yield "Nothing to do: the issue was deleted."
        return
    if reason := reason_to_skip(issue.fields):
        yield f"Nothing to do: {reason}."
        return
    report = report_on_issue(issue, index, manner)
    if not manner.label_only:
        yield _update_comment(issue, comment_for(report, ask=manner.ask), github, manner)
    if manner.label:
        yield _update_label(issue, manner.label, bool(report.findings), github, manner)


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


def _own_comments(comments: list[dict[str, Any]], github: GitHub, manner: Manner) -> list[dict[str, Any]]:
    """Anyone can paste the marker, so the author counts too. Only a personal token can ask who it is."""
    marked = [comment for comment in comments if (comment.get("body") or "").startswith(MARKER)]
    own = manner.login
    if any(login(comment) != own for comment in marked):
        try:
            own = github.call("GET", "/user")["login"]
        except GitHubError as error:
            if error.may_have_happened:
                raise
    return [comment for comment in marked if login(comment) == own]


def _update_comment(issue: Issue, body: str | None, github: GitHub, manner: Manner) -> str:
    earlier = next(iter(_own_comments(issue.comments, github, manner)), None)
    if body is None and earlier is None:
        return "No finding, so no comment."
    body = body or WITHDRAWAL
    if earlier and earlier["body"].replace("\r\n", "\n").strip() == body:
        return "The comment is up to date."
    if manner.dry_run:
        return f"Would {'edit the comment to' if earlier else 'comment'}:\n{body}"
    if earlier:
        github.call("PATCH", _comment_path(issue, earlier), {"body": body})
        return "Edited the comment."
    _post_once(issue, body, github, manner)
    return "Commented."


def _comment_path(issue: Issue, comment: dict[str, Any]) -> str:
    return f"/repos/{issue.repository}/issues/comments/{int(comment['id'])}"


def _post_once(issue: Issue, body: str, github: GitHub, manner: Manner) -> None:
    """A write that got no answer may have landed, or may land late; so look before, and after, trying again."""
    for attempt in range(1, _MOST_POSTS + 1):
        failure = None
        try:
            github.call("POST", f"{issue.path}/comments", {"body": body})
            if attempt == 1:
                return
        except GitHubError as error:
            if not error.may_have_happened:
                raise
            failure = error
        time.sleep(_SETTLE_SECONDS)
        landed = _own_comments(list(github.each(f"{issue.path}/comments")), github, manner)
        for duplicate in landed[1:]:
            github.call("DELETE", _comment_path(issue, duplicate))
        if landed or not failure:
            return
        if attempt == _MOST_POSTS:
            raise failure


def _update_label(issue: Issue, label: str, wanted: bool, github: GitHub, manner: Manner) -> str:
    if (label.lower() in issue.labels) == wanted:
        return "The label is up to date."
    if manner.dry_run:
        return f"Would {'add' if wanted else 'remove'} the label."
    if wanted:
        github.call("POST", f"{issue.path}/labels", {"labels": [label]})
    else:
        github.call("DELETE", f"{issue.path}/labels/{quote(label, safe='')}")
    return f"{'Added' if wanted else 'Removed'} the label."
