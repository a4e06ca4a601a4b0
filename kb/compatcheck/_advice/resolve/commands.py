"""The commands that build the environment, and the file that `--out` writes."""

from __future__ import annotations

import itertools
import tomllib
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.installers.shell import command_line
from compatcheck._advice.throwaway import CouldNotAsk, Solution, Terms, solve
from compatcheck._model.errors import InputError
from compatcheck._system.files import write_whole
from compatcheck._system.text import read_text_file

_HEADING = "# Written by `compatcheck resolve`"


def building_commands(solution: Solution, direct: list[str], terms: Terms, root: Path, out: Path | None) -> list[str]:
    """Commands that make a new environment in the project's folder. They replace none that exists."""
    names = itertools.chain([".venv", f".venv-{terms.python}"], (f".venv-{number}" for number in itertools.count(2)))
    folder = next(root / name for name in names if not (root / name).exists() and not (root / name).is_symlink())
    # uv would follow the settings of the folder that it runs in, and a repository's can name any index or program.
    here = Path.cwd()
    is_redirected = any(_has_uv_settings(each) for each in (here, *here.parents) if each.is_relative_to(root))
    uv = ["uv", "--directory", root.anchor] if is_redirected else ["uv"]

    def path(file: Path) -> str:
        is_near = file.absolute().is_relative_to(Path.cwd()) and not is_redirected
        near = str(file.absolute().relative_to(Path.cwd())) if is_near else ""
        return near if near and not near.startswith("-") else str(file.absolute())

    commands = [] if terms.interpreter else [[*uv, "python", "install", terms.python]]
    commands.append([*uv, "venv", "--no-project", "--python", terms.interpreter or terms.python, path(folder)])
    if solution.releases:
        if out:
            wanted = [*terms.arguments, "--no-deps", "-r", path(out)]
        elif terms.later and all(release.has_wheel for release in solution.releases.values()):
            wanted = ["--no-deps", *solution.pins]  # shorter than a date for each, and nothing is built
        else:
            wanted = [*terms.arguments, *_fewest_pins(solution, direct, terms)]
        commands.append([*uv, "pip", "install", "--python", path(folder), *wanted])
    return [command_line(command) for command in commands]


def _has_uv_settings(folder: Path) -> bool:
    try:
        return (folder / "uv.toml").exists() or "uv" in _tools(folder / "pyproject.toml")
    except (InputError, OSError, ValueError):
        return True


def _tools(pyproject: Path) -> list[str]:
    tools = tomllib.loads(read_text_file(pyproject)).get("tool") if pyproject.is_file() else None
    return list(tools) if isinstance(tools, dict) else []


def _fewest_pins(solution: Solution, direct: list[str], terms: Terms) -> list[str]:
    """Arguments with which uv installs just this solution: the direct pins and those that the date does not settle."""
    pins = {pin.partition("==")[0]: pin for pin in solution.pins}
    chosen = {pins[name] for name in direct if name in pins}
    from_cache = replace(terms, options=("--offline",))
    for _ in range(2):
        try:
            answer = solve(sorted(chosen), from_cache)
        except CouldNotAsk:
            break
        if not isinstance(answer, Solution):
            break
        if answer.pins == solution.pins:
            return sorted(chosen)
        chosen |= set(solution.pins) - set(answer.pins)
    return ["--no-deps", *solution.pins]


def refuse_to_replace(out: Path) -> None:
    """Raises unless the file is new or was written by `resolve`, and has a name under which uv reads it."""
    if out.suffix == ".toml" and (out.name.split(".")[0] != "pylock" or out.name.count(".") > 2):
        raise InputError(f"--out {out}: a lockfile must be named pylock.toml or pylock.NAME.toml")
    if out.exists() and not (out.is_file() and (not out.stat().st_size or read_text_file(out).startswith(_HEADING))):
        raise InputError(f"--out {out}: this exists, and `resolve` did not write it; choose another name or remove it")


def write_pins(out: Path, solution: Solution, terms: Terms) -> None:
    """Writes a pylock file if the name is one's, and otherwise a requirements file."""
    options = command_line(["--no-deps", *terms.arguments])
    heading = f"{_HEADING} for Python {terms.python}. Install with `uv pip install {options} -r`.\n"
    body = solution.pylock if out.suffix == ".toml" else "".join(f"{pin}\n" for pin in solution.pins)
    write_whole(out, heading + body)
