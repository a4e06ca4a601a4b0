"""Brings the bot's comment and label on an issue up to date, and leaves alone what people did."""

from __future__ import annotations

import time
from functools import cached_property
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from compatcheck._outputs.bot.comment import WITHDRAWAL
from compatcheck._outputs.bot.github import GitHub, GitHubError
from compatcheck._outputs.bot.issue import MARKER, Issue
from compatcheck._outputs.bot.options import BotOptions

_SETTLE_SECONDS, _MOST_POSTS = 5, 2


class IssueWriter:
    """The writes of one run. Each `update` method returns what it did, in words; `writes` counts the changes made."""

    def __init__(self, github: GitHub, options: BotOptions) -> None:
        self._github, self._options = github, options
        self._has_posted = False
        self.writes = 0

    def update_comment(self, issue: Issue, body: str | None) -> str:
        """Leave one comment with this body, or with a withdrawal. Every run keeps the oldest, so two runs agree."""
        own = self._own_comments(issue.comments)
        if not own:
            return self._first_comment(issue, body)
        oldest, *duplicates = own
        body = body or WITHDRAWAL
        is_current = oldest["body"].replace("\r\n", "\n").strip() == body
        if is_current and not duplicates:
            return "The comment is up to date."
        if self._options.dry_run:
            return "Would remove a duplicate comment." if is_current else f"Would edit the comment to:\n{body}"
        self.writes += 1
        for duplicate in duplicates:
            self._github.delete(issue.comment_path(duplicate))
        if is_current:
            return "Removed a duplicate comment."
        self._github.call("PATCH", issue.comment_path(oldest), {"body": body})
        return "Edited the comment."

    def update_label(self, issue: Issue, label: str, wanted: bool) -> str:
        """Add or remove the label, unless someone else was the last to do either."""
        if (label.lower() in issue.labels) == wanted:
            return "The label is up to date."
        change = self._last_change(issue, label)
        by_the_bot = change is not None and self._is_own(change["actor"])
        if not wanted and not by_the_bot:
            return "Left the label, which someone else set."
        if wanted and change is not None and not by_the_bot:
            return "Left the label off, since someone else removed it."
        if self._options.dry_run:
            return f"Would {'add' if wanted else 'remove'} the label."
        self.writes += 1
        if wanted:
            self._github.call("POST", f"{issue.path}/labels", {"labels": [label]})
            return "Added the label."
        self._github.delete(f"{issue.path}/labels/{quote(label, safe='')}")
        return "Removed the label."

    def _first_comment(self, issue: Issue, body: str | None) -> str:
        if body is None:
            return "No finding, so no comment."
        if self._options.dry_run:
            return f"Would comment:\n{body}"
        if not self._has_posted:  # or it is not listed yet, or `login` is wrong; a second would mend neither
            self._has_posted = True
            self.writes += 1
            self._post(issue, body)
        return "Commented."

    def _post(self, issue: Issue, body: str) -> None:
        """Post a comment. A write that got no answer may have landed, or may land late, so each is looked for."""
        for attempt in range(1, _MOST_POSTS + 1):
            try:
                self._github.call("POST", f"{issue.path}/comments", {"body": body})
            except GitHubError as error:
                if not error.may_have_happened:
                    raise
                time.sleep(_SETTLE_SECONDS)
                if self._own_comments(list(self._github.each(f"{issue.path}/comments"))):
                    return
                if attempt == _MOST_POSTS:
                    raise
            else:
                if attempt > 1:
                    time.sleep(_SETTLE_SECONDS)  # so that the next reading shows the first, if it does land
                return

    def _own_comments(self, comments: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The bot's comments, oldest first. Anyone can paste the marker, so the author counts too."""
        marked = [comment for comment in comments if (comment.get("body") or "").startswith(MARKER)]
        return [comment for comment in marked if self._is_own(comment.get("user"))]

    def _last_change(self, issue: Issue, label: str) -> dict[str, Any] | None:
        """The last event in which this label was added or removed; None if the server knows of none."""
        try:
            events = list(self._github.each(f"{issue.path}/events"))
        except GitHubError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise
            return None
        changes = [
            event
            for event in events
            if event["event"] in ("labeled", "unlabeled") and event["label"]["name"].lower() == label.lower()
        ]
        return max(changes, key=lambda event: int(event["id"]), default=None)

    def _is_own(self, account: dict[str, Any] | None) -> bool:
        return account is not None and account["login"] == self._login

    @cached_property
    def _login(self) -> str:
        """The account that the token acts as. Only a personal token can ask."""
        try:
            return str(self._github.call("GET", "/user")["login"])
        except GitHubError as error:
            if error.may_have_happened:
                raise
            return self._options.login
