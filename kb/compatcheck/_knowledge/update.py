"""`compatcheck update`: newer records from a published site, or from a saved copy of its JSON."""

from __future__ import annotations

import datetime
import hashlib
from pathlib import Path

from compatcheck._knowledge import published
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.errors import CompatcheckError
from compatcheck._system.http import download
from compatcheck._system.locate import updated_index
from compatcheck._system.text import read_file

_MAX_BYTES = 64 * 2**20


def update(address: str, sha256: str | None, day: datetime.date | None) -> str:
    """Returns what was done, in words."""
    source = address if address.lower().endswith(".json") else f"{address.rstrip('/')}/{published.PUBLISHED_PATH}"
    data = _fetch(source)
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


def _fetch(source: str) -> bytes:
    on_the_web = source.lower().startswith(("https://", "http://"))
    try:
        return download(source, _MAX_BYTES) if on_the_web else read_file(Path(source), _MAX_BYTES)
    except CompatcheckError as error:
        hint = "nothing was changed" if on_the_web else "give a site's https:// address, its folder, or its JSON"
        raise CompatcheckError(f"{error}; {hint}") from None
