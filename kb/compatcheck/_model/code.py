"""The user's own code, as far as it is known before any of it is read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class OwnCode:
    """`root` is the project's top folder. All the code below `folders` is checked, and what `scripts` import.

    It is `named` if the user pointed at it, and not if a command was merely run there.
    """

    root: Path
    folders: tuple[Path, ...] = ()
    scripts: tuple[Path, ...] = ()
    named: bool = True
