from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Data, FailOn, Format, Ignore, Keep, Python


def command(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Checkouts, model folders, .pt, .wts, .onnx or config.json.")
    ],
    python: Python = None,
    output: Format = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check checkouts, weights and exported models against each other, and against an environment."""
    from compatcheck._checks.models import check_stacks, joined
    from compatcheck._cli.checking import Checking
    from compatcheck._inputs.environment import read_environment
    from compatcheck._inputs.models.paths import read_stacks
    from compatcheck._inputs.settings import read_settings

    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on))
    stacks = read_stacks(paths, run.index)
    if python:
        installed = read_environment(python, run.index)
        stacks = [joined(installed, stack) for stack in stacks]
    run.finish(check_stacks([run.assuming(stack) for stack in stacks], run.index))
