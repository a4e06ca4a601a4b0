from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from compatcheck._cli.options import (
    Assume,
    Data,
    Environment,
    Extra,
    FailOn,
    Group,
    Ignore,
    Keep,
    NoDefaultGroups,
    Platform,
    PythonVersion,
)


def command(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="The file, or its folder. Default: the project's.")
    ] = None,
    python_version: PythonVersion = None,
    platform: Platform = None,
    extra: Extra = None,
    group: Group = None,
    no_default_groups: NoDefaultGroups = False,
    environment: Environment = None,
    output: Annotated[
        Literal["text", "json", "markdown", "sarif"], typer.Option("--format", help="How to print the result.")
    ] = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check a lockfile or dependency list."""
    from compatcheck._checks.records import check_facts
    from compatcheck._cli.checking import Checking
    from compatcheck._inputs.lockfiles import Selection, read_lockfile
    from compatcheck._inputs.settings import read_settings

    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on, project=file))
    selection = Selection(python_version, platform, extra or (), group or (), environment, not no_default_groups)
    run.finish(check_facts(run.assuming(read_lockfile(file, run.index, selection)), run.index))
