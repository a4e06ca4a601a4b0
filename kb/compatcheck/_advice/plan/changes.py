"""A change to one package, as a fix asks for it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Change:
    """A package is moved into a range or, with no `specifiers`, removed.

    In a `loose` change only the installer can tell which release of the range will do.
    """

    name: str
    specifiers: str | None
    loose: bool = False

    def __str__(self) -> str:
        return f"{self.name} removed" if self.specifiers is None else self.name + self.specifiers


Changes = Mapping[str, Change]
