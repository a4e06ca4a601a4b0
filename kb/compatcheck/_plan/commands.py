"""A plan as commands for the tool in use, quoted for the user's shell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from compatcheck._aliases import Aliases
from compatcheck._facts import Facts, Installation, Tool
from compatcheck._shell import quoted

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
_NAME = re.compile(r"[\w.-]+")


def sync_command(facts: Facts) -> str | None:
    return _SYNC.get(facts.tool)


def commands(install: Sequence[str], remove: Sequence[str], facts: Facts, aliases: Aliases) -> Iterator[str]:
    """Packages that conda provides go through conda or pixi, and the rest through the Python installer."""
    for adding, arguments in ((False, remove), (True, install)):
        by_conda = [text for text in arguments if facts.about(_NAME.findall(text)[0]).conda]
        if by_conda:
            yield quoted([*_conda(facts, adding), *(_conda_spec(text, aliases) for text in by_conda)])
        if rest := [text for text in arguments if text not in by_conda]:
            if facts.tool in (*_PROJECT_TOOLS, "pixi"):
                rest = [text for text in rest if not text.startswith("--")]  # a project names its own indexes
            elif facts.tool == "uv" and rest[-1].startswith("--"):
                rest.append("--index-strategy=unsafe-best-match")  # or uv takes every package from the extra index
            yield quoted([*installer(facts, adding=adding), *rest])


def installer(facts: Facts, *, adding: bool) -> list[str]:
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


def _conda_spec(requirement: str, aliases: Aliases) -> str:
    name = _NAME.findall(requirement)[0]
    known_as = min((conda for conda, pypi in aliases.conda.items() if pypi == name), key=len, default=name)
    is_a_part = known_as.startswith(name) and aliases.conda.get(name) != ""  # matplotlib-base of matplotlib
    return (name if is_a_part else known_as) + re.sub(r"^==(.*)\.\*$", r"=\1", requirement.removeprefix(name))
