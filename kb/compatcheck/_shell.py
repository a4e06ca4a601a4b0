"""Commands for the user to paste."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence


def quoted(words: Sequence[str]) -> str:
    """On Windows, double quotes are what both cmd and PowerShell understand."""
    if os.name == "nt":
        return " ".join(word if re.fullmatch(r"[\w.:/\\=+-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)
