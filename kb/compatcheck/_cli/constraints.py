from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import (
    Assume,
    Data,
    Environment,
    Extra,
    Group,
    Ignore,
    NoDefaultGroups,
    Platform,
    Python,
    PythonVersion,
)
from compatcheck._model.errors import InputError


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="What `lock` reads. Default: the active environment."),
    ] = None,
    python: Python = None,
    python_version: PythonVersion = None,
    platform: Platform = None,
    extra: Extra = None,
    group: Group = None,
    no_default_groups: NoDefaultGroups = False,
    environment: Environment = None,
    assume: Assume = None,
    ignore: Ignore = None,
    data: Data = None,
) -> None:
    """Print constraints for pip's or uv's -c that keep the next install out of known failures."""
    from compatcheck._advice.constraints import constraints_for
    from compatcheck._checks.code.bounds import records_from_code
    from compatcheck._inputs.assume import assuming
    from compatcheck._inputs.checkout_around import with_checkout, with_checkout_here
    from compatcheck._inputs.environment import read_environment
    from compatcheck._inputs.lockfiles import Selection, read_lockfiles
    from compatcheck._inputs.settings import read_settings
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._model.inert import inert
    from compatcheck._outputs.render.constraints import render_constraints

    settings = read_settings(ignore=ignore, data=data, project=files[0] if files else None)
    index = open_index(settings.data)
    selection = Selection(python_version, platform, extra or (), group or (), environment, not no_default_groups)
    if not files and selection != Selection():
        raise InputError("--python-version, --platform, --extra, --environment and the options for groups need a FILE")
    if not files:
        facts = with_checkout_here(read_environment(python, index), index)
    else:
        selection = selection.suiting(read_environment(python, index)) if python else selection
        facts = with_checkout(read_lockfiles(files, index, selection), index)
    facts = assuming(facts, assume or [], index)
    constraints = constraints_for(facts, index, settings.ignore, records_from_code(facts, index))
    for cause in facts.unread:
        print(inert(f"Not covered: {cause}."), file=sys.stderr)
    print(inert(render_constraints(constraints, facts, index)))
