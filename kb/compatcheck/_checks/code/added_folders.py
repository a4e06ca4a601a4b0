"""The folders of a project that one of its files may put on `sys.path`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

_QUOTED = re.compile(r"""["']([^"'\n\0]{1,200})["']""")


def added_folders(file: str, text: str, project_folders: tuple[str, ...]) -> Iterator[str]:
    """The file's own folder and those above it in the project, and below each what its `sys.path` lines spell.

    The expression is not worked out. The folders serve only to find a module that is nowhere else, and so would
    fail to import if they were not meant.
    """
    above = [str(folder) for folder in Path(file).parents if any(map(folder.is_relative_to, project_folders))]
    for line in text.split("\n"):
        if "sys.path" in line and not line.lstrip().startswith("#"):
            parts = [part for quoted in _QUOTED.findall(line) for part in re.split(r"[/\\]", quoted)]
            below = [part for part in parts if part.strip(".")]
            yield from (os.path.join(folder, *below) for folder in above)
