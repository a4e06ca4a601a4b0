"""Commands for pip and `uv pip`, which change an environment and no file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from compatcheck._advice.installers.conda import conda_program
from compatcheck._advice.installers.shell import is_active, without_credentials
from compatcheck._advice.order import Order, Wanted
from compatcheck._model.facts import Facts
from compatcheck._model.project import PackageIndex


def pip_arguments(wanted: Sequence[Wanted], facts: Facts) -> list[str]:
    """Arguments for `pip install`: the requirements, then the project's indexes and those of the builds."""
    indexes: list[PackageIndex | None] = []
    if facts.project and wanted:
        indexes += [index for index in facts.project.indexes if index.role != "explicit"]
        indexes += [facts.project.served_by.get(each.name) for each in wanted]
    indexes += [each.index for each in wanted]
    options: dict[str, str] = {}
    for index in indexes:
        if index and index.url and index.role != "channel":
            address = _address(index, facts)
            options.setdefault(address.rstrip("/"), f"{_option(index, options.values())}={address}")
    return [*(each.requirement for each in wanted), *options.values()]


def _option(index: PackageIndex, earlier: Iterable[str]) -> str:
    """pip has one default index, where a project may have several."""
    if index.role == "links":
        return "--find-links"
    if index.role == "default" and not any(option.startswith("--index-url=") for option in earlier):
        return "--index-url"
    return "--extra-index-url"


def _address(index: PackageIndex, facts: Facts) -> str:
    """The index's URL or, for a folder that the project names from its own, a path that holds from anywhere."""
    if "://" not in index.url and facts.project and (folder := facts.project.folder / index.url).is_dir():
        return str(folder)
    return without_credentials(index.url)


def pip_commands(order: Order, facts: Facts) -> list[list[str]]:
    """Nothing is uninstalled until all that is to be installed has been, which shows that it can be."""
    commands = []
    if order.install:
        commands.append(_install([*order.install, *order.hold], facts))
    restore = [_install(order.restore, facts, "--force-reinstall", "--no-deps")] if order.restore else []
    if order.remove:
        commands += [*restore, [*_program("uninstall", facts), *order.remove]]
    return commands + restore


def _install(wanted: Sequence[Wanted], facts: Facts, *options: str) -> list[str]:
    command = [*_program("install", facts), *options, *pip_arguments(wanted, facts)]
    if _uses_uv(facts) and any(each.index for each in wanted):
        command.append("--index-strategy=unsafe-best-match")  # or uv takes every package from the build's index
    return command


def _uses_uv(facts: Facts) -> bool:
    made = facts.installation or facts.project
    return made is not None and made.tool == "uv"


def _program(verb: str, facts: Facts) -> list[str]:
    """The words that begin a command. An environment that is not active is named, so that no other is changed."""
    installation, project = facts.installation, facts.project
    python = installation.python if installation and not is_active(installation) else None
    if _uses_uv(facts):
        return ["uv", "pip", verb, "--python", python] if python else ["uv", "pip", verb]
    if installation and "pip" not in installation.distributions:
        return ["pip", "--python", installation.python, verb]
    if python:
        return [python, "-m", "pip", verb]
    if not installation and project and project.tool == "conda" and project.environment:
        return [conda_program(facts), "run", "--name", project.environment, "python", "-m", "pip", verb]
    return ["pip", verb]
