"""A script that lists its dependencies in a `# /// script` comment (PEP 723)."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from compatcheck._inputs.lockfiles.pyproject import Pyproject, listing_of
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target

OPENING, _CLOSING = "# /// script", "# ///"


def read(source: Source, target: Target) -> Listing:
    """The block has the keys of a `[project]` table, so it is read as one, with each line in its place."""
    lines = [line.rstrip() for line in source.lines]
    if OPENING not in lines:
        raise source.error(f"has no `{OPENING}` block; `compatcheck inspect` checks its code against an environment")
    start = lines.index(OPENING) + 1
    block = list(takewhile(lambda line: line == "#" or line.startswith("# "), lines[start:]))
    if _CLOSING not in block:
        raise source.error(f"the block is not closed with `{_CLOSING}`", start)
    if OPENING in lines[start:]:
        raise source.error(f"has a second `{OPENING}` block", lines.index(OPENING, start) + 1)
    table = [*[""] * (start - 1), "[project]", *(line[2:] for line in block[: block.index(_CLOSING)])]
    project = Pyproject(replace(source, text="\n".join(table)))
    return replace(listing_of(project, target, "script"), tool="pip", medium="script")
