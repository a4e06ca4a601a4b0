"""What every command takes from its surroundings: the terminal, and the project's own records."""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

from compatcheck._inputs.settings import read_settings
from compatcheck._knowledge.index.read import Index, open_index
from compatcheck._outputs.render.text import Terminal


def terminal() -> Terminal:
    attached = sys.stdout.isatty()
    colour = attached and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Terminal(max(40, min(shutil.get_terminal_size().columns, 100)) if attached else 100, colour)


def index_for(data: list[Path] | None) -> Index:
    return open_index(read_settings(data=data).data)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
