"""The entry that says which library to look at, and how."""

from __future__ import annotations

from dataclasses import dataclass, field

from packaging.version import Version

from compatcheck._knowledge.shapes.history import Repository


@dataclass(frozen=True)
class Library:
    """One line of `api-libraries.toml`, which explains the keys."""

    subject: str
    modules: list[str]
    repository: Repository | None = None
    since: str = "0"
    distribution: str = ""
    depth: int = 2
    run: bool = False
    shallow: str = ""
    objects: str = ""
    inner: str = ""
    built_with: str = ""
    beside: dict[str, str] = field(default_factory=dict)
    built: dict[str, str] = field(default_factory=dict)
    formerly: str = ""
    every: int = 1
    last_only: str = ""
    assembled_from: str = ""
    unsure: str = ""
    stand_ins: dict[str, str] = field(default_factory=dict)
    unread: str = ""
    borrows: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """What to ask the index for."""
        return self.distribution or self.subject

    def series(self, version: Version) -> tuple[int, ...]:
        return (*version.release, 0, 0)[: self.depth]
