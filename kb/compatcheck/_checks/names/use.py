"""A name that some code asks of a library."""

from __future__ import annotations

from dataclasses import dataclass

from compatcheck._knowledge.history import Kind


@dataclass(frozen=True, kw_only=True)
class Use:
    """`name` is wanted of `owner`. `imported` is set if an import statement asks for it."""

    kind: Kind
    owner: str
    name: str
    imported: bool

    @property
    def dotted(self) -> str:
        return f"{self.owner}.{self.name}".lstrip(".")
