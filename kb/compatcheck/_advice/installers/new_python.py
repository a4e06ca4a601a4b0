"""Commands that build an environment anew on another Python. The old one stays as it is."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.installers.pip import pip_commands
from compatcheck._advice.installers.shell import command_line
from compatcheck._advice.order import Instructions, NoCommand, Order
from compatcheck._model.facts import Distribution, Facts
from compatcheck._system.locate import pyenv_pythons


def new_environment(python: str, order: Order, facts: Facts) -> Instructions:
    """The commands that make a virtual environment beside the old one and install the order there."""
    installation = facts.installation
    if not installation or facts.tool not in ("pip", "uv") or not Path(installation.prefix, "pyvenv.cfg").is_file():
        raise NoCommand(f"the environment must be made anew with Python {python}, in the way that it was made")
    prefix = f"{installation.prefix}-py{python}"
    if Path(prefix).exists():
        raise NoCommand(f"{prefix}, where the new environment would go, is taken")
    from_pyenv = [str(each) for each in pyenv_pythons(python)[-1:]]
    if facts.tool == "uv":
        making = ["uv", "venv", "--no-project", "--python", *(from_pyenv or [python]), prefix]
    else:
        by_name = ["py", f"-{python}"] if os.name == "nt" else [f"python{python}"]
        making = [*(from_pyenv or by_name), "-m", "venv", prefix]
    interpreter = Path(prefix, "Scripts/python.exe" if os.name == "nt" else "bin/python")
    with_pip = {"pip": Distribution("pip", "", "")}
    there = replace(installation, prefix=prefix, python=str(interpreter), distributions=with_pip)
    commands = [making, *pip_commands(order, replace(facts, installation=there))]
    note = (
        f"The new environment may get other releases of what these packages require: check it with --python {prefix}."
    )
    return Instructions(tuple(map(command_line, commands)), notes=(note,))
