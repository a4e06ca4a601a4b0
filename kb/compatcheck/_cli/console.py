"""What every command takes from its surroundings: the terminal, and the project's own records."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from compatcheck._inputs.settings import read_settings
from compatcheck._knowledge.index.read import Index, open_index
from compatcheck._outputs.render.text import Terminal

IMPORT_SECONDS = 180
"""The time that `env --imports` allows a package, unless it is told otherwise."""


def terminal() -> Terminal:
    attached = sys.stdout.isatty()
    colour = attached and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Terminal(max(40, min(os.get_terminal_size().columns or 80, 100)) if attached else 100, colour)


def index_for(data: list[Path] | None) -> Index:
    return open_index(read_settings(data=data).data)


@contextmanager
def counting_files() -> Iterator[Callable[[int], None]]:
    """A function that shows how many files have been read, on a terminal only, in a line that is erased afterwards."""
    width = 0

    def show(count: int) -> None:
        nonlocal width
        if sys.__stderr__ and sys.__stderr__.isatty():
            width = sys.__stderr__.write(f"\rReading code: {count:,} files")
            sys.__stderr__.flush()

    try:
        yield show
    finally:
        if width and sys.__stderr__:
            sys.__stderr__.write(f"\r{' ' * width}\r")
            sys.__stderr__.flush()


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
