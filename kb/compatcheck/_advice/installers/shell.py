"""Words, paths and addresses as they go into a printed command."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from compatcheck._model.facts import Installation

_CREDENTIALS = re.compile(r"(?<=://)[^/]*@|[?#].*")


def command_line(words: Sequence[str]) -> str:
    """The words, quoted for the user's shell. On Windows, both cmd and PowerShell understand double quotes."""
    if os.name == "nt":
        return " ".join(word if re.fullmatch(r"[\w.:/\\=+-]+", word) else _double_quoted(word) for word in words)
    return shlex.join(words)


def _double_quoted(word: str) -> str:
    """A marker's strings may have either kind of quote, and a path has none."""
    return '"' + word.replace('"', "'") + '"'


def without_credentials(url: str) -> str:
    """The address without its user part and its query, either of which may hold a secret."""
    return _CREDENTIALS.sub("", url)


def is_same_folder(one: str | Path, other: str | Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def naming_folder(option: str, folder: Path) -> list[str]:
    """The option with the project's folder; nothing for the current folder."""
    return [] if is_same_folder(folder, ".") else [option, str(folder)]


def active_prefix() -> str | None:
    """The folder of the environment that is activated in the user's shell."""
    return os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")


def is_active(installation: Installation) -> bool:
    active = active_prefix()
    return active is not None and is_same_folder(active, installation.prefix)
