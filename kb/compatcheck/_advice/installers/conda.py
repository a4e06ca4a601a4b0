"""Commands for conda, mamba and micromamba, and the match specs that pixi takes too."""

from __future__ import annotations

import os
import re
from pathlib import Path

from compatcheck._advice.installers.shell import is_active
from compatcheck._advice.order import Order, Wanted
from compatcheck._model.facts import Facts


def conda_commands(order: Order, facts: Facts) -> list[list[str]]:
    commands = []
    if order.install:
        wanted = [*order.install, *order.hold]
        channels = [word for channel in _channels(facts) for word in ("-c", channel)]
        specs = [match_spec(each, facts, _channel_of(each.name, facts)) for each in wanted]
        commands.append([conda_program(facts), "install", *_environment(facts), *channels, *specs])
    if order.remove:
        names = [facts.about(name).conda for name in order.remove]
        commands.append([conda_program(facts), "remove", *_environment(facts), *names])
    return commands


def conda_program(facts: Facts) -> str:
    """The program that made the environment or, for a file, the one that the user's shell is set up for."""
    if facts.installation:
        return facts.installation.conda_program
    mamba = Path(os.environ.get("MAMBA_EXE", "")).stem
    return mamba if mamba in ("mamba", "micromamba") and "CONDA_EXE" not in os.environ else "conda"


def match_spec(wanted: Wanted, facts: Facts, channel: str) -> str:
    """`channel::name version build`, without the parts that are not known."""
    name = facts.about(wanted.name).conda or wanted.name
    if channel:
        name = f"{channel}::{name}"
    version = re.sub(r"==(?=[^,]*\*)", "", wanted.specifiers)
    if wanted.conda_variant:
        return f"{name} {version or '*'} *{wanted.conda_variant}*"
    return f"{name} {version}" if version[:1].isdigit() else name + version


def _channel_of(name: str, facts: Facts) -> str:
    """The channel that a package came from, or that the project asks it from. Empty if neither is known."""
    declared = [each.index for each in facts.project.dependencies if each.name == name] if facts.project else []
    asked = next((index.url for index in declared if index and index.role == "channel"), "")
    return facts.about(name).conda_channel or asked


def _channels(facts: Facts) -> list[str]:
    """The project's channels in its order or, failing those, the ones in use: a move may need more from each."""
    listed = [index.url for index in facts.project.indexes if index.role == "channel"] if facts.project else []
    in_use = [fact.conda_channel for fact in facts.known.values() if fact.conda_channel]
    # A channel that serves a few packages is there to override the general one, so it comes first.
    channels = listed or sorted(set(in_use), key=lambda channel: (in_use.count(channel), channel))
    return [channel for channel in channels if channel != "nodefaults"]


def _environment(facts: Facts) -> list[str]:
    """The options that name the environment, so that no other is changed."""
    if facts.installation:
        return [] if is_active(facts.installation) else ["-p", facts.installation.prefix]
    return ["-n", facts.project.environment] if facts.project and facts.project.environment else []
