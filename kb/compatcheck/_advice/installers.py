"""Changes as commands for the tool in use, quoted for the user's shell."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Sequence

from compatcheck._model.clause import name_in
from compatcheck._model.facts import Facts, Installation
from compatcheck._model.project import Tool

_PROJECT_TOOLS: dict[Tool, tuple[str, str, str]] = {
    "uv-project": ("uv", "add", "remove"),
    "poetry": ("poetry", "add", "remove"),
    "pdm": ("pdm", "add", "remove"),
    "pipenv": ("pipenv", "install", "uninstall"),
}
_SYNC: dict[Tool, str] = {
    "uv-project": "uv sync",
    "poetry": "poetry sync",
    "pdm": "pdm sync",
    "pipenv": "pipenv sync",
    "pixi": "pixi install",
}


def _quoted(words: Sequence[str]) -> str:
    """On Windows, double quotes are what both cmd and PowerShell understand."""
    if os.name == "nt":
        return " ".join(word if re.fullmatch(r"[\w.:/\\=+-]+", word) else f'"{word}"' for word in words)
    return shlex.join(words)


def sync_command(facts: Facts) -> str | None:
    return _SYNC.get(facts.tool)


def commands(install: Sequence[str], remove: Sequence[str], facts: Facts) -> Iterator[str]:
    """Packages that conda provides go through conda or pixi, and the rest through the Python installer."""
    for adding, arguments in ((False, remove), (True, install)):
        by_conda = [text for text in arguments if facts.about(name_in(text)).conda]
        if by_conda:
            yield _quoted([*_conda(facts, adding), *(_conda_spec(text, facts) for text in by_conda)])
        if rest := [text for text in arguments if text not in by_conda]:
            if facts.tool in (*_PROJECT_TOOLS, "pixi"):
                rest = [text for text in rest if not text.startswith("--")]  # a project names its own indexes
            elif facts.tool == "uv" and rest[-1].startswith("--"):
                rest.append("--index-strategy=unsafe-best-match")  # or uv takes every package from the extra index
            yield _quoted([*_installer(facts, adding=adding), *rest])


def _installer(facts: Facts, *, adding: bool) -> list[str]:
    """An environment that is not active is named, so that the command cannot change another."""
    verb = "install" if adding else "uninstall"
    if facts.tool in _PROJECT_TOOLS:
        program, add, remove = _PROJECT_TOOLS[facts.tool]
        return [program, add if adding else remove]
    if facts.tool == "pixi":
        return ["pixi", "add" if adding else "remove", "--pypi"]
    python = facts.installation.python if facts.installation and not _is_active(facts.installation) else None
    if facts.tool == "uv":
        return ["uv", "pip", verb, *(["--python", python] if python else [])]
    if facts.installation and "pip" not in facts.installation.distributions:
        return ["pip", "--python", facts.installation.python, verb]
    return [python, "-m", "pip", verb] if python else ["pip", verb]


def _is_active(installation: Installation) -> bool:
    active = os.environ.get("VIRTUAL_ENV") or os.environ.get("CONDA_PREFIX")
    return bool(active) and os.path.realpath(active or "") == os.path.realpath(installation.prefix)


def _conda(facts: Facts, adding: bool) -> list[str]:
    if facts.tool == "pixi":
        return ["pixi", "add" if adding else "remove"]
    elsewhere = ["-p", facts.installation.prefix] if facts.installation and not _is_active(facts.installation) else []
    return ["conda", "install" if adding else "remove", *elsewhere]


def _conda_spec(requirement: str, facts: Facts) -> str:
    name = name_in(requirement)
    return facts.about(name).conda + re.sub(r"^==(.*)\.\*$", r"=\1", requirement.removeprefix(name))
