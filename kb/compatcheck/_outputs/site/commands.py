"""Commands to copy from a page, for each installer and each build of a library. The installers' adapters write them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from compatcheck._advice.installers import instructions_for, project_tool
from compatcheck._advice.installers.conda import conda_commands
from compatcheck._advice.installers.shell import command_line
from compatcheck._advice.order import Order, Wanted
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import Clause, is_package, parse_clause
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project, Tool
from compatcheck._model.record import Fix

INSTALLERS: dict[Tool, str] = {
    "pip": "pip",
    "uv": "uv pip",
    "uv-project": "uv, in a project",
    "poetry": "Poetry",
    "pdm": "PDM",
    "pipenv": "Pipenv",
    "conda": "conda",
}


@dataclass(frozen=True)
class Choices:
    """For each variant, the command of each installer. A lone variant has no name.

    `question` asks for the variant. With no `usual` one, the page shows no command until the reader has answered.
    """

    commands: Mapping[str, Mapping[Tool, str]]
    question: str = ""
    usual: str = ""


class FixCommands:
    def __init__(self, index: Index) -> None:
        self._aliases, plan = index.aliases, index.document("plan")
        self._conda_names = {name: conda for conda, name in sorted(index.aliases.conda.items(), reverse=True)}
        self._stack = {name for leader, table in plan["leaders"].items() for name in (leader, *table["companions"])}
        self._built_for_a_stack = self._stack | (set(plan["large"]) - set(index.aliases.families))
        self._from_vendors = {name for vendor in plan["vendors"] for name in vendor["packages"]}
        self._known_choices = cache(self._choices)

    def offered(self, fixes: Iterable[Fix]) -> dict[Fix, Choices]:
        """The commands of each fix that has some."""
        return {fix: choices for fix in fixes if (choices := self._known_choices(fix.require))}

    def moves_torch(self, fix: Fix) -> bool:
        return any(clause.subject in self._stack and not clause.absent for clause in fix.clauses)

    def may_replace_a_vendor_s_build(self, fix: Fix) -> bool:
        return any(self._aliases.subject(clause.subject) in self._from_vendors for clause in fix.clauses)

    def _choices(self, required: tuple[str, ...]) -> Choices | None:
        """None where a command that is blind to the reader's stack could harm it, or where no installer can help."""
        clauses = list(map(parse_clause, required))
        families = [clause.subject for clause in clauses if clause.subject in self._aliases.families]
        if not clauses or len(families) > 1 or not all(map(self._is_safe_to_move, clauses)):
            return None
        if not families:
            return Choices({"": self._commands({clause.subject: clause for clause in clauses})})
        variants = {
            member: self._commands({member if each.subject in families else each.subject: each for each in clauses})
            for member in self._aliases.members(families[0])
        }
        return Choices(variants, "The package that you have")

    def _is_safe_to_move(self, clause: Clause) -> bool:
        is_one_range = len(clause.alternatives) == 1 and not clause.absent
        return is_package(clause.subject) and is_one_range and clause.subject not in self._built_for_a_stack

    def _commands(self, clauses: Mapping[str, Clause]) -> dict[Tool, str]:
        order = Order(install=tuple(Wanted(name, clause.alternatives[0]) for name, clause in clauses.items()))
        commands: dict[Tool, str] = {tool: command_for(order, tool) for tool in INSTALLERS if tool != "conda"}
        from_conda = Facts("").updated(Fact(name, "", conda=self._conda_names.get(name, name)) for name in clauses)
        # The adapter names the program that this machine's shell is set up for, which need not be the reader's.
        commands["conda"] = _for_any_shell(command_line(["conda", *conda_commands(order, from_conda)[0][1:]]))
        return commands


def command_for(order: Order, installer: Tool) -> str:
    """The line for the active environment, or for the project in the current folder. Not for conda."""
    facts = Facts("", project=Project(installer, Path(), Path("pyproject.toml")))
    tool = project_tool(facts)
    lines = [*instructions_for(order, facts, tool).commands, *([tool.line(tool.sync())] if tool else [])]
    return _for_any_shell(" && ".join(lines))


def _for_any_shell(line: str) -> str:
    """With double quotes. A page does not know its reader's shell, and to cmd `'numpy>=2'` is a file to overwrite.

    Names, specifiers and the addresses of builds hold nothing that a shell expands between double quotes.
    """
    return line.replace("'", '"')
