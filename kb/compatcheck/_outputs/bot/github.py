"""The part of GitHub's REST API that the bot needs. The token is sent to the configured host and no other."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator
from typing import Any

import httpx
from httpx_retries import Retry

from compatcheck._model.errors import CompatcheckError
from compatcheck._system.http import client_for

PUBLIC_API = "https://api.github.com"
_MOST_TRIES, _MOST_PAGES, _LONGEST_WAIT = 6, 200, 900


class GitHubError(CompatcheckError):
    """`status` is None where no answer came."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def may_have_happened(self) -> bool:
        return self.status is None or self.status >= 500


class GitHub:
    def __init__(self, api: str, token: str | None, timeout: float = 30) -> None:
        headers = {
            "Accept": "application/vnd.github+json",
            "User-Agent": "compatcheck",
            "X-GitHub-Api-Version": "2022-11-28",
        }
        if token:
            headers["Authorization"] = f"Bearer {token.strip()}"
        # A POST is never repeated blindly: it may have taken effect.
        retry = Retry(
            3, allowed_methods=["GET", "PATCH", "DELETE"], status_forcelist=[500, 502, 503, 504], backoff_factor=1
        )
        self.api = _api_address(api)
        self._client = client_for(self.api, retry, timeout)
        self._client.headers.update(headers)

    @classmethod
    def configured(cls, timeout: float = 30) -> GitHub:
        return cls(os.environ.get("GITHUB_API_URL") or PUBLIC_API, os.environ.get("GITHUB_TOKEN"), timeout)

    def call(self, method: str, path: str, body: object = None) -> Any:
        return _decoded(self._send(method, httpx.URL(f"{self.api}{path}"), body))

    def delete(self, path: str) -> None:
        """Delete something, unless another run already has."""
        try:
            self.call("DELETE", path)
        except GitHubError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise

    def each(self, path: str) -> Iterator[Any]:
        """Every item of a list, page by page as they are wanted."""
        url = httpx.URL(f"{self.api}{path}").copy_merge_params({"per_page": 100})
        for _ in range(_MOST_PAGES):
            response = self._send("GET", url)
            yield from _decoded(response)
            if "next" not in response.links:
                return
            url = response.url.join(response.links["next"]["url"])
        raise CompatcheckError(f"GitHub: {path} has more than the limit of {_MOST_PAGES} pages")

    def _send(self, method: str, url: httpx.URL, body: object = None) -> httpx.Response:
        """A successful response. Redirects are followed here, since httpx would repeat a POST as a GET."""
        for attempt in range(_MOST_TRIES):
            if (url.scheme, url.netloc) != (self.api.scheme, self.api.netloc):
                raise CompatcheckError(f"GitHub pointed to {url.host}, which is not {self.api.host}; not followed")
            try:
                response = self._client.request(method, url, json=body)
            except httpx.HTTPError as error:
                raise GitHubError(f"GitHub: {method} {url.path} got no answer ({type(error).__name__})") from None
            if response.has_redirect_location:
                url = url.join(response.headers["location"])
            elif (wait := _rate_limit_wait(response, attempt)) is not None:
                if wait > _LONGEST_WAIT:
                    message = (
                        f"GitHub's rate limit is used up for {wait / 60:.0f} minutes; try then, or set GITHUB_TOKEN"
                    )
                    raise GitHubError(message, response.status_code)
                time.sleep(wait)
            elif response.is_success:
                return response
            else:
                break
        hint = "; check that GITHUB_TOKEN has `issues: write`" if response.status_code in (401, 403) else ""
        status = f"{response.status_code} {response.reason_phrase}"
        raise GitHubError(f"GitHub: {method} {url.path} gave {status}{hint}", response.status_code)


def _api_address(text: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL):
        url = httpx.URL(text.rstrip("/"))
        if url.scheme in ("https", "http"):
            return url
    raise CompatcheckError(f"GITHUB_API_URL is {text!r}; it should be an address such as {PUBLIC_API}")


def _rate_limit_wait(response: httpx.Response, attempt: int) -> float | None:
    """Seconds to wait; None for any answer that is no rate limit, such as a plain refusal."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(0, int(headers["x-ratelimit-reset"]) - time.time()) + 1
    return 60.0 * 2**attempt if "secondary rate limit" in response.text.lower() else None


def _decoded(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise GitHubError(f"GitHub: {response.url.path} did not answer in JSON; check GITHUB_API_URL") from None
