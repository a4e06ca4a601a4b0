"""An order as commands for the tools in use. Every command that compatcheck prints for a stack comes from here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from compatcheck._advice.installers.conda import conda_commands
from compatcheck._advice.installers.pdm import Pdm
from compatcheck._advice.installers.pip import pip_commands
from compatcheck._advice.installers.pipenv import Pipenv
from compatcheck._advice.installers.pixi import Pixi
from compatcheck._advice.installers.poetry import Poetry
from compatcheck._advice.installers.projects import ProjectTool
from compatcheck._advice.installers.shell import command_line
from compatcheck._advice.installers.uv import Uv
from compatcheck._advice.order import Instructions, NoCommand, Order
from compatcheck._model.clause import name_in
from compatcheck._model.facts import Facts, Installation
from compatcheck._model.project import Project, Tool

_PROJECT_TOOLS: dict[Tool, Callable[[Project, Facts], ProjectTool]] = {
    "uv-project": Uv,
    "poetry": Poetry,
    "pdm": Pdm,
    "pipenv": Pipenv,
    "pixi": Pixi,
}


def project_tool(facts: Facts) -> ProjectTool | None:
    """The adapter for the tool that manages the project; None where pip or conda install from its files."""
    project = facts.project
    return _PROJECT_TOOLS[project.tool](project, facts) if project and project.tool in _PROJECT_TOOLS else None


def without_foreign_project(facts: Facts) -> Facts:
    """The facts without their project, if its tool would act on another environment than the one that was checked."""
    tool = project_tool(facts)
    if tool and facts.installation and not tool.manages(facts.installation):
        return replace(facts, project=None)
    return facts


def instructions_for(order: Order, facts: Facts, tool: ProjectTool | None) -> Instructions:
    """The commands that carry out an order, through the project's tool if one is given. Raises `NoCommand`."""
    if tool is None:
        return Instructions(_environment_commands(order, facts))
    # What was installed by hand is changed in the environment, and does not become the project's.
    strays = _installed_by_hand(facts.installation, tool.project) if facts.installation else set()
    own, stray = _split(order, lambda name: name not in strays)
    edits = tool.edits(own)
    commands = [*(tool.add(edits) if edits else ()), *tool.removals(own.remove)]
    if facts.installation and commands:
        commands.append(tool.sync())
    # No sync that is printed uninstalls a package, except pixi's.
    leftover = order.remove if facts.installation and tool.project.tool != "pixi" else stray.remove
    rest = replace(stray, remove=leftover, restore=order.restore, hold=order.hold)
    return Instructions(
        commands=(*map(tool.line, commands), *_environment_commands(rest, facts)),
        rewritten=frozenset([*(edit.wanted.name for edit in edits), *own.remove]),
        notes=tuple(tool.notes(edits)),
    )


def _environment_commands(order: Order, facts: Facts) -> tuple[str, ...]:
    """Packages that conda provides go through conda, and the rest through the Python installer."""
    by_conda, by_pip = _split(order, lambda name: bool(facts.about(name).conda))
    if (by_conda.install or by_conda.remove) and facts.installation and facts.installation.tool == "pixi":
        raise NoCommand("pixi manages this environment: name its pixi.lock with --lock")
    # Each installs before either removes.
    commands = [
        *conda_commands(replace(by_conda, remove=()), facts),
        *pip_commands(replace(by_pip, hold=order.hold), facts),
        *conda_commands(replace(by_conda, install=()), facts),
    ]
    return tuple(map(command_line, commands))


def _split(order: Order, is_first: Callable[[str], bool]) -> tuple[Order, Order]:
    """The part of an order whose packages pass the test, and the rest."""

    def part(side: bool) -> Order:
        return replace(
            order,
            install=tuple(each for each in order.install if is_first(each.name) == side),
            hold=tuple(each for each in order.hold if is_first(each.name) == side),
            remove=tuple(name for name in order.remove if is_first(name) == side),
            restore=tuple(each for each in order.restore if is_first(each.name) == side),
        )

    return part(True), part(False)


def _installed_by_hand(installation: Installation, project: Project) -> set[str]:
    """The installed packages that no requirement of the project leads to. Empty if those are not known."""
    if not project.dependencies:
        return set()
    strays = {name for name, each in installation.distributions.items() if each.installer != "conda"}
    waiting, reached = [each.name for each in project.dependencies], set[str]()
    while waiting:
        name = waiting.pop()
        if name not in reached and name in installation.distributions:
            waiting += map(name_in, installation.distributions[name].requires)
        reached.add(name)
    return strays - reached
