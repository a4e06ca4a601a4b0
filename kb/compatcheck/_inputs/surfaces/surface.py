"""What one release offers."""

from __future__ import annotations

import gzip
import json
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Names:
    """The names in one scope. Whether it has those in `perhaps` is unknown; if it is `open`, so is any other."""

    sure: set[str] = field(default_factory=set)
    perhaps: set[str] = field(default_factory=set)
    open: bool = False

    def add(self, other: Names) -> None:
        self.sure |= other.sure
        self.perhaps |= other.perhaps
        self.open |= other.open

    def state(self, name: str) -> str:
        return "+" if name in self.sure else "?" if self.open or name in self.perhaps else "-"


# Keyed by scope: `package a.b` holds submodules, `module a.b` attributes, `class C` members, `def C.f` keywords.
# Errors name a class or function without its module, so those of one name share a scope.
Surface = dict[str, Names]


def agreed(one: Surface, other: Surface) -> Surface:
    """The surface in which whatever these two differ on is unknown."""
    both: Surface = {}
    for scope in one.keys() | other.keys():
        first, second = one.get(scope, Names(open=True)), other.get(scope, Names(open=True))
        disputed = (first.sure ^ second.sure) | first.perhaps | second.perhaps
        both[scope] = Names(first.sure & second.sure, disputed, first.open or second.open)
    return both


def decode(saved: dict[str, Any]) -> Surface:
    return {scope: Names(set(row[0].split()), set(row[1].split()), row[2]) for scope, row in saved.items()}


def packed(surface: Surface) -> bytes:
    rows = {scope: [" ".join(names.sure), " ".join(names.perhaps), names.open] for scope, names in surface.items()}
    return gzip.compress(json.dumps(rows).encode(), 1)


def unpacked(saved: bytes) -> Surface:
    return decode(json.loads(gzip.decompress(saved)))
