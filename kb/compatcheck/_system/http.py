"""The one way to the network: with a time-out, bounded retries, and the proxy that the environment names."""

from __future__ import annotations

from urllib.request import getproxies, proxy_bypass

import httpx
from httpx_retries import Retry, RetryTransport

from compatcheck._model.errors import CompatcheckError

DOWNLOAD_RETRY = Retry(total=3, backoff_factor=0.5, max_backoff_wait=30)
DOWNLOAD_SECONDS = 60.0
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def client_for(url: httpx.URL, retry: Retry, timeout: float) -> httpx.Client:
    """A client that retries, through the proxy for this address.

    httpx disregards HTTPS_PROXY and NO_PROXY once it is given a transport, as retrying requires.
    """
    proxy = None if url.host in _THIS_MACHINE or proxy_bypass(url.host) else getproxies().get(url.scheme)
    try:
        transport = httpx.HTTPTransport(proxy=proxy if not proxy or "://" in proxy else f"http://{proxy}")
    except (ValueError, ImportError, httpx.InvalidURL):
        raise CompatcheckError(f"{url.scheme.upper()}_PROXY: should be such as http://proxy.example.org:3128") from None
    return httpx.Client(timeout=timeout, transport=RetryTransport(transport, retry))


def download(address: str, limit: int) -> bytes:
    """The body at an address, of at most `limit` bytes."""
    data = bytearray()
    try:
        with (
            client_for(httpx.URL(address), DOWNLOAD_RETRY, DOWNLOAD_SECONDS) as client,
            client.stream("GET", address, headers={"Accept-Encoding": "gzip"}, follow_redirects=True) as response,
        ):
            if not response.is_success:
                raise CompatcheckError(f"{address}: {response.status_code} {response.reason_phrase}")
            if response.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity"):
                # Each further layer multiplies what one chunk unpacks to, before the limit can be checked.
                raise CompatcheckError(f"{address}: is compressed in a way that was not asked for")
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > limit:
                    raise CompatcheckError(f"{address}: larger than the limit of {limit // 2**20} MB")
    except (httpx.InvalidURL, UnicodeError):
        # httpx would quote the part that it could not parse, which may be a password.
        hint = "in a password, write `/`, `?` and `#` as %2F, %3F and %23"
        raise CompatcheckError(f"{address}: not a valid address; {hint}") from None
    except httpx.HTTPError as error:
        raise CompatcheckError(f"{address}: could not be fetched ({type(error).__name__}: {error})") from None
    return bytes(data)
