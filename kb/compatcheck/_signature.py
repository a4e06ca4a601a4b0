"""Signatures: literal text, with `...` as the only wildcard, so that matching never backtracks."""

from __future__ import annotations

from compatcheck._record import Entry


def matches(signature: str, line: str) -> bool:
    position = 0
    for part in signature.split("..."):
        position = line.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return True


def matched_line(entry: Entry, text: str) -> str | None:
    """The first line that shows one of the entry's signatures, if all its `context` and none of its `unless` appear."""
    lines = text.splitlines()

    def appears(pattern: str) -> bool:
        return any(matches(pattern.lower(), line.lower()) for line in lines)

    if not all(map(appears, entry.context)) or any(map(appears, entry.unless)):
        return None
    return next((line.strip() for line in lines for signature in entry.signatures if matches(signature, line)), None)
