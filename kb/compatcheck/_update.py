"""`compatcheck update`: newer records from a published site, or from a saved copy of its JSON."""

from __future__ import annotations

import datetime
import hashlib
from pathlib import Path

import httpx
from httpx_retries import Retry, RetryTransport

from compatcheck._errors import CompatcheckError, InputError
from compatcheck._store import published
from compatcheck._store.locate import updated_index
from compatcheck._store.read import open_index

_MAX_BYTES = 64 * 2**20


def update(address: str, sha256: str | None, day: datetime.date | None) -> str:
    """Returns what was done, in words."""
    source = address if address.lower().endswith(".json") else f"{address.rstrip('/')}/{published.PUBLISHED_PATH}"
    data = _download(source) if source.lower().startswith(("https://", "http://")) else _read(Path(source))
    if len(data) > _MAX_BYTES:
        raise InputError(f"{source}: larger than the limit of {_MAX_BYTES // 2**20} MB")
    digest = hashlib.sha256(data).hexdigest()
    if sha256 and sha256.strip().lower() != digest:
        raise CompatcheckError(f"{source}: its SHA-256 is {digest}, not the pinned one; nothing was changed")
    records = published.decode(data, source)
    records = published.as_of(records, day) if day else records
    bundled = open_index(updates=False)
    if records.date < bundled.date:
        return f"The bundled records, of {bundled.date}, are newer than these, of {records.date}. Nothing was changed."
    published.install(records, source, bundled, updated_index())
    new = {record.id for record in records.records} - {entry.id for entry in bundled.entries()}
    counts = f"{len(records.records)} records of {records.date}, {len(new)} of them not bundled"
    return f"Now using the {counts}.\nSHA-256: {digest}"


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give a site's https:// address, its folder, or its JSON") from None


def _download(address: str) -> bytes:
    data = bytearray()
    client = httpx.Client(
        timeout=60, follow_redirects=True, transport=RetryTransport(retry=Retry(2, backoff_factor=0.5))
    )
    try:
        with client, client.stream("GET", address) as response:
            if not response.is_success:
                raise CompatcheckError(
                    f"{address}: {response.status_code} {response.reason_phrase}; nothing was changed"
                )
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > _MAX_BYTES:
                    break
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CompatcheckError(f"{address}: could not be fetched ({error}); nothing was changed") from None
    return bytes(data)
