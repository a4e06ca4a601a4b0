"""The errors in a log that say a name is missing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from compatcheck._checks.names.use import Use
from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._knowledge.history import Kind

_MOST = 50
"""How many errors of one wording are looked at."""

_KINDS: dict[str, Kind] = {"source": "module", "module": "module", "class": "class", "function": "def"}
_CALL = re.compile(r"(?<!\w)([A-Z]\w*)\(")
_SOURCE_WIDTH = 400


@dataclass(frozen=True, kw_only=True)
class Miss(Use):
    """A use that failed in a log. `file` is set if the error names the module's.

    A constructor that the error leaves unnamed is one of `called`.
    """

    position: int
    traceback: Traceback | None
    file: str | None
    called: tuple[str, ...]


def misses_in(log: Log, errors: Mapping[str, Any], explained: Collection[int]) -> list[Miss]:
    """In the order of the log, each once. A title repeats an error, so the copy with a traceback is preferred."""
    found: dict[tuple[str, str, str], Miss] = {}
    settled = set()
    for miss in sorted(_misses(log, errors), key=lambda miss: miss.position):
        if log.line_at(miss.position) in explained:
            settled.add(miss.name)
        known = found.setdefault((miss.kind, miss.owner, miss.name), miss)
        if miss.traceback and not known.traceback:
            found[miss.kind, miss.owner, miss.name] = miss
    return [miss for miss in found.values() if miss.name not in settled]


def _misses(log: Log, errors: Mapping[str, Any]) -> Iterator[Miss]:
    for pattern in errors["patterns"]:
        for match in islice(re.finditer(pattern, log.text, re.ASCII), _MOST):
            # A library that warns of a failed import has carried on without it.
            before = log.searchable.quote(match.start()).partition(match[0])[0]
            if "warn" in before.lower():
                continue
            groups = match.groupdict()
            group = next((group for group in _KINDS if group in groups), "package")
            owner = groups[group] or ""
            traceback = log.traceback_at(match.start())
            line = log.text.rfind("\n", 0, match.start())
            own = traceback and traceback.frames and line < traceback.position <= match.end()
            # Before Python 3.10 the error leaves out the class, and Markdown eats the underscores.
            owner = re.sub(r"(?<!\w)init$", "__init__", owner) if group == "function" else owner
            source = log.text[max(0, line - _SOURCE_WIDTH, traceback.start if traceback else line) : max(0, line)]
            yield Miss(
                kind=_KINDS.get(group, "package"),
                owner=errors["short"].get(owner, owner) if group == "module" else owner,
                name=groups["name"],
                position=match.start(),
                traceback=traceback if own else None,
                imported=group in ("source", "package"),
                file=groups.get("file"),
                called=tuple(_CALL.findall(source)) if owner == "__init__" else (),
            )
