"""The planner's changes as an order for the installer, and as the commands that carry it out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from compatcheck._advice.installers import instructions_for, project_tool
from compatcheck._advice.installers.new_python import new_environment
from compatcheck._advice.installers.projects import ProjectTool
from compatcheck._advice.order import NoCommand, Order, Wanted
from compatcheck._advice.plan.changes import Changes
from compatcheck._advice.plan.stack import Stack
from compatcheck._advice.plan.wheels import with_unknown_wheels
from compatcheck._checks.code.wanted import Wanted as InstalledByChoice
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in
from compatcheck._model.project import Project
from compatcheck._model.report import Drift


@dataclass(frozen=True)
class Procedure:
    """How an order is carried out: the commands or the `refusal` that says why there are none.

    `steps` are edits that the commands leave to the user, and `notes` what they should know of those that are made.
    """

    commands: tuple[str, ...] = ()
    refusal: str = ""
    steps: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Ordering:
    def __init__(self, stack: Stack, index: Index, drift: Sequence[Drift], new_python: str = "") -> None:
        self._stack, self._facts, self._new_python = stack, stack.facts, new_python
        self._conda_variants = index.document("plan")["conda_variants"]
        self._may_lack_wheels = with_unknown_wheels(new_python, stack.facts, index)
        self._tool = self._harmless_tool(drift)

    def order(self, changes: Changes, culprits: Sequence[str]) -> Order:
        moved = [self._stack.wanted(change) for _, change in sorted(changes.items()) if change.specifiers is not None]
        removed = sorted(name for name, change in changes.items() if change.specifiers is None)
        if self._new_python:
            return Order(install=(*moved, *self._asked_for(changes)), culprits=tuple(culprits))
        held = sorted({name for each in moved for name in self._endangered_by(each.name)} - changes.keys())
        return Order(
            install=tuple(map(self._in_its_variant, moved)),
            hold=tuple(self._in_its_variant(wanted) for name in held if (wanted := self._as_it_is(name))),
            remove=tuple(removed),
            restore=tuple(each for each in moved if self._shares_files(each.name, removed)),
            culprits=tuple(culprits),
        )

    def procedure(self, order: Order) -> Procedure:
        project = self._facts.project
        if project and project.medium != "list" and not self._facts.installation:
            return Procedure(refusal=self._edits_by_hand(order, project))
        try:
            if self._new_python:
                instructions = new_environment(self._new_python, order, self._facts)
            else:
                instructions = instructions_for(order, self._facts, self._tool)
        except NoCommand as refusal:
            return Procedure(refusal=str(refusal))
        declarations, rewritten = self._stack.declarations, instructions.rewritten
        overridden = [(wanted, pin) for wanted in order.install for pin in declarations.overridden_by(wanted)]
        made = [pin for wanted, pin in overridden if wanted.name in rewritten and pin.dependency]
        to_make = [(wanted, pin) for wanted, pin in overridden if pin not in made]
        to_drop = [each for name in order.remove if name not in rewritten for each in declarations.of(name)]
        steps, notes = [], list(instructions.notes)
        if self._new_python and (special := self._not_from_an_index()):
            steps.append(f"Install these in the new environment as you did in the old: {', '.join(special)}.")
        if made:
            notes.insert(0, f"The plan overrides what you pinned: {', '.join(map(str, made))}.")
        if to_make:
            edits = "; ".join(f"{pin} to {wanted.requirement}" for wanted, pin in to_make)
            steps.append(f"This overrides what you pinned. Change {edits}.")
        if to_drop:
            steps.append(f"Take out {', '.join(map(str, to_drop))}.")
        return Procedure(instructions.commands, steps=tuple(steps), notes=tuple(notes))

    def _edits_by_hand(self, order: Order, project: Project) -> str:
        """What to change in a Dockerfile, a notebook or a script. An installer would change some other environment."""
        declarations, edits = self._stack.declarations, []
        for wanted in order.install:
            indexed = f" from {wanted.index.url}" if wanted.index else ""
            pins = declarations.overridden_by(wanted) or declarations.of(wanted.name)
            changes = [f"change {pin} to {wanted.requirement}{indexed}" for pin in pins]
            edits += changes or [f"add {wanted.requirement}{indexed} to {project.file}"]
        edits += [f"take out {each}" for name in order.remove for each in declarations.of(name)]
        return f"it is the file that must change: {'; '.join(edits)}"

    def sync(self) -> Procedure | None:
        """How to bring the environment back to its lock; None if no tool does that without harm."""
        try:
            return Procedure((self._tool.line(self._tool.sync()),)) if self._tool else None
        except NoCommand:
            return None

    def _asked_for(self, changes: Changes) -> Iterator[Wanted]:
        """A pin on each package that stays and that a new environment would not get by itself.

        One that may have no wheel for the new Python gets only a floor, so that the installer can find one that has.
        """
        installation = self._facts.installation
        for name in sorted({*InstalledByChoice(installation).names(), *self._large} if installation else ()):
            is_pinned = name not in changes and name != "pip" and name not in self._not_from_an_index()
            if is_pinned and (wanted := self._as_it_is(name)):
                build = self._stack.builds.of(name)
                if name in self._may_lack_wheels and name not in self._large:
                    wanted = Wanted(name, f">={self._may_lack_wheels[name]}")
                yield replace(wanted, index=build.index) if build else wanted

    def _not_from_an_index(self) -> list[str]:
        protected = self._stack.protected
        return [name for name in self._facts.packages if protected.reason_no_index_has(name)]

    @property
    def _large(self) -> list[str]:
        return [name for name in self._facts.packages if self._stack.is_large(name)]

    def _harmless_tool(self, drift: Sequence[Drift]) -> ProjectTool | None:
        """The project's tool, unless its sync would replace something that was put there on purpose."""
        project = self._facts.project
        if project and self._facts.installation:
            if any(each.installed and self._stack.protected.reason_not_to_replace(each.package) for each in drift):
                return None
            for name, fact in self._facts.known.items():
                if fact.version and fact.version.local and self._stack.is_large(name) and not self._is_locked(name):
                    return None
        return project_tool(self._facts)

    def _is_locked(self, name: str) -> bool:
        """True if the project itself says where this build comes from."""
        project = self._facts.project
        assert project
        declared = self._stack.declarations.of(name)
        return name in project.served_by or any(each.index or each.is_direct for each in declared)

    def _endangered_by(self, name: str) -> list[str]:
        """The packages that must stay as they are, and that an installer might replace to suit this one."""
        stack, installation = self._stack, self._facts.installation
        leader = stack.builds.leader_of(name)
        endangered = [leader] if leader else []
        large = self._large
        if self._facts.about(name).conda:
            return [*endangered, *(other for other in large if self._variant(other))]
        if not installation:
            return endangered
        installed = installation.distributions.get(name)
        if installed is None:
            return [*endangered, *filter(stack.protected.reason_not_to_replace, large)]
        for other in map(name_in, installed.requires):
            if stack.protected.reason_not_to_replace(other) or (stack.builds.of(other) and other in large):
                endangered.append(other)
        return endangered

    def _as_it_is(self, name: str) -> Wanted | None:
        """A pin on the release in use, if that is known. An installer that finds it installed needs no index."""
        fact = self._facts.about(name)
        return Wanted(name, f"=={fact.text}", fact.version) if fact.version else None

    def _in_its_variant(self, wanted: Wanted) -> Wanted:
        return replace(wanted, conda_variant=self._variant(wanted.name))

    def _variant(self, name: str) -> str:
        found = re.search(self._conda_variants, self._facts.about(name).conda_build)
        return found[0] if found else ""

    def _shares_files(self, name: str, removed: Sequence[str]) -> bool:
        family = self._stack.aliases.families.get(self._stack.aliases.subject(name))
        return family is not None and family.exclusive and any(other in family.members for other in removed)
