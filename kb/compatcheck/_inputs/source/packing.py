"""Summaries as bytes, for the cache and for the workers. Only the classes of a summary can come back out."""

from __future__ import annotations

import io
import pickle
import zlib

from compatcheck._inputs.source import steps
from compatcheck._inputs.source.steps import Summary
from compatcheck._inputs.source.summary import summarise
from compatcheck._system.text import text_of


class _SummaryUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        found = getattr(steps, name, None) if module == steps.__name__ else None
        if not (isinstance(found, type) and issubclass(found, tuple)):
            raise pickle.UnpicklingError(f"{module}.{name} is no part of a summary")
        return found


def summary_of(data: bytes, *, whole: bool) -> Summary:
    return summarise(text_of(data), whole=whole)


def packed(summary: Summary) -> bytes:
    try:
        return zlib.compress(pickle.dumps(summary), 1)
    except RecursionError:
        return packed(Summary(unread="size"))


def unpacked(data: bytes) -> Summary | None:
    """None if the bytes are damaged, which zlib's checksum tells."""
    try:
        summary = _SummaryUnpickler(io.BytesIO(zlib.decompress(data))).load()
    except (zlib.error, pickle.UnpicklingError, TypeError):
        return None
    return summary if isinstance(summary, Summary) else None
