"""The records as one JSON document: what the site publishes and `compatcheck update` takes in."""

from __future__ import annotations

import datetime
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from compatcheck._knowledge.audit import linter_over
from compatcheck._knowledge.codec import adapter, encode
from compatcheck._knowledge.index.build import compile_contents
from compatcheck._knowledge.index.read import Index, is_shared
from compatcheck._knowledge.load import Contents
from compatcheck._knowledge.shapes.shared import shape_of
from compatcheck._model.errors import DataError, InputError
from compatcheck._model.record import Entry, Pairing, Receipt, Record, Strict

PUBLISHED_PATH = "v1/records.json"


@dataclass(frozen=True, kw_only=True)
class Published(Strict):
    schema_version: Literal[1]
    date: datetime.date
    records: tuple[Record, ...]
    pairings: tuple[Pairing, ...] = ()
    receipts: tuple[Receipt, ...] = ()
    documents: dict[str, dict[str, Any]] = field(default_factory=dict)


def publish(index: Index) -> str:
    entries = index.entries()
    return encode(
        Published(
            schema_version=1,
            date=index.date,
            records=tuple(entry for entry in entries if isinstance(entry, Record)),
            pairings=tuple(entry for entry in entries if isinstance(entry, Pairing)),
            receipts=tuple(filter(None, (index.receipt(entry.id) for entry in entries))),
            documents=index.shared_documents(),
        )
    )


def decode(data: bytes, source: str) -> Published:
    try:
        return adapter(Published).validate_json(data)
    except ValidationError as error:
        fault = error.errors()[0]
    other_version = fault["type"] == "literal_error" and fault["loc"][-1] in ("schema_version", "format")
    if other_version or fault["type"] == "unexpected_keyword_argument":
        raise DataError(f"{source}: is in a newer format than this release knows; upgrade compatcheck")
    place = ".".join(map(str, fault["loc"]))
    raise DataError(f"{source}: not the records of a compatcheck site ({f'{place}: ' * bool(place)}{fault['msg']})")


def as_of(published: Published, day: datetime.date) -> Published:
    """Without what was added after a day."""
    records = tuple(record for record in published.records if (record.added or day) <= day)
    pairings = tuple(pairing for pairing in published.pairings if (pairing.added or day) <= day)
    return replace(published, date=min(day, published.date), records=records, pairings=pairings)


def install(published: Published, source: str, bundled: Index, target: Path) -> None:
    """Lint everything first, so that the index in use is replaced whole or not at all."""
    entries: list[Entry] = [*published.records, *published.pairings]
    documents = {name: body for name, body in published.documents.items() if is_shared(name)}
    digests = {record.id: record.digest for record in published.records}
    receipts = {r.record: r for r in published.receipts if digests.get(r.record) == r.digest}
    try:
        for name, body in documents.items():
            adapter(shape_of(name) or dict).validate_python(body)
        linter = linter_over([bundled.shared_documents(), documents])
        faults = [f"{entry.id}: {place}: {message}" for entry in entries for place, message in linter.faults(entry)]
    except (InputError, ValidationError) as error:
        faults = [f"malformed: {error}"]
    faults += [
        f"{e.id}: 'reproduced' with no receipt" for e in entries if e.evidence == "reproduced" and e.id not in receipts
    ]
    faults += [
        f"{p.id}: an empty row" for p in published.pairings if not p.rows or not all(r.when and r.needs for r in p.rows)
    ]
    if len({entry.id for entry in entries}) < len(entries) or not entries:
        faults.append("it holds no records, or one of them twice")
    if faults:
        raise DataError("\n".join([f"{source}: refused, and nothing was changed:", *faults[:20]]))
    target.parent.mkdir(parents=True, exist_ok=True)
    compile_contents(Contents(entries=entries, receipts=receipts, documents=documents), target, published.date)
