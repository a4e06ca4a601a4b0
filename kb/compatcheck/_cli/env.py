from __future__ import annotations

from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Data, FailOn, Format, Ignore, Keep, Lock, Python


def command(
    python: Python = None,
    lock: Lock = None,
    no_lock: Annotated[bool, typer.Option("--no-lock", help="Do not read the project's lockfile.")] = False,
    output: Format = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check an installed environment, the active one by default, and its lockfile beside it."""
    from compatcheck._check import check_facts
    from compatcheck._cli.checking import Checking
    from compatcheck._inputs.environment import read_environment

    run = Checking(output, assume, ignore, fail_on, data, keep)
    report = check_facts(run.assuming(read_environment(python, run.index)), run.index)
    run.finish(report)
