"""An issue and its comments, and the part of them that is its author's report."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from compatcheck._model.errors import InputError
from compatcheck._outputs.bot.github import PUBLIC_API, GitHub

MARKER = "<!-- compatcheck -->"
_REPOSITORY = r"\w[\w.-]*/(?!\.+(?:/|$))[\w.-]+"


@dataclass(frozen=True)
class Issue:
    """`fields` and each of `comments` are as GitHub gives them."""

    repository: str
    fields: dict[str, Any]
    comments: list[dict[str, Any]]

    @property
    def number(self) -> int:
        return int(self.fields["number"])

    @property
    def path(self) -> str:
        return f"/repos/{self.repository}/issues/{self.number}"

    def comment_path(self, comment: dict[str, Any]) -> str:
        return f"/repos/{self.repository}/issues/comments/{int(comment['id'])}"

    @property
    def labels(self) -> set[str]:
        listed = self.fields.get("labels") or ()
        return {(label if isinstance(label, str) else label.get("name", "")).lower() for label in listed}

    @property
    def text(self) -> str:
        """All that the author wrote, and then the repository's name, which signatures need and reporters omit."""
        author = login(self.fields)
        bodies = [comment.get("body") or "" for comment in self.comments if author and login(comment) == author]
        parts = [self.fields.get("title") or "", self.fields.get("body") or ""]
        parts += [_unquoted(body) for body in bodies if not body.startswith(MARKER)]
        return "\n\n".join([*parts, f"Filed in {self.repository}"])


def _unquoted(body: str) -> str:
    """A reply without its quotation of the bot, whose versions would be read back as the author's."""
    return re.sub(r"(?m)^>.*$", "", body) if "compatcheck" in body else body


def login(item: dict[str, Any]) -> str | None:
    return (item.get("user") or {}).get("login")


def reason_to_skip(fields: dict[str, Any]) -> str | None:
    if "pull_request" in fields:
        return "it is a pull request"
    if fields.get("locked"):
        return "it is locked"
    return "a bot opened it" if (fields.get("user") or {}).get("type") == "Bot" else None


def checked_repository(name: str) -> str:
    if not re.fullmatch(_REPOSITORY, name, re.ASCII):
        raise InputError(f"{name!r} is not a repository; write OWNER/REPO")
    return name


def with_comments(github: GitHub, repository: str, fields: dict[str, Any]) -> Issue:
    issue = Issue(repository, fields, [])
    issue.comments.extend(github.each(f"{issue.path}/comments"))
    return issue


def fetch_issue(github: GitHub, repository: str, number: int) -> Issue:
    """An issue with its comments; under its new repository and number, if it was transferred."""
    fields = github.call("GET", f"/repos/{repository}/issues/{number}")
    moved = re.search(rf"/repos/({_REPOSITORY})$", fields.get("repository_url") or "")
    return with_comments(github, moved[1] if moved else repository, fields)


def fetch_issue_at(address: str) -> Issue:
    url = urlsplit(address)
    found = re.fullmatch(rf"/({_REPOSITORY})/issues/(\d+)/?", url.path)
    if not found:
        raise InputError(f"{address}: not an issue; write https://github.com/OWNER/REPO/issues/NUMBER, or save the log")
    github, host = GitHub.configured(), url.netloc.lower().rpartition("@")[2]
    if github.api.netloc.decode() not in (host, f"api.{host.removeprefix('www.')}"):
        if host not in ("github.com", "www.github.com"):
            raise InputError(f"{address}: for a host other than github.com, set GITHUB_API_URL to its API")
        github = GitHub(PUBLIC_API, None)
    return fetch_issue(github, found[1], int(found[2]))
