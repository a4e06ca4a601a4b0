"""The records that list, under `names`, what a user's code writes."""

from __future__ import annotations

from compatcheck._knowledge.index.read import Index
from compatcheck._model.record import Record


def recorded_names(index: Index) -> frozenset[str]:
    """Every key of any record's `names`, found without decoding a record."""
    return index.recorded_names


def records_naming(index: Index, dotted: str) -> list[Record]:
    """The records in force that list exactly this key, such as `numpy.float_` or `httpx.Client(proxies=)`, by id."""
    if dotted not in index.recorded_names:
        return []
    # A user's record may have replaced the one that listed the name.
    records = (entry for entry in index.entries_naming(dotted) if isinstance(entry, Record))
    return [record for record in records if dotted in record.names and not record.withdrawn]
