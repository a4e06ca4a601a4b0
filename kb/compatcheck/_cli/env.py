from __future__ import annotations

from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Data, Environment, Extra, FailOn, Format, Group, Ignore, Keep, Lock, Python
from compatcheck._model.errors import InputError


def command(
    python: Python = None,
    lock: Lock = None,
    no_lock: Annotated[bool, typer.Option("--no-lock", help="Do not read the project's lockfile.")] = False,
    extra: Extra = None,
    group: Group = None,
    environment: Environment = None,
    imports: Annotated[
        bool, typer.Option("--imports", help="Also import the packages, in child processes. Runs their code.")
    ] = False,
    import_timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="With --imports, the time allowed for a package.")
    ] = 180,
    verify_plan: Annotated[
        bool, typer.Option("--verify-plan", help="Try the plan in a dry run of the installer. Uses the network.")
    ] = False,
    output: Format = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check an installed environment, the active one by default, and its lockfile beside it."""
    from dataclasses import replace

    from compatcheck._checks.records import check_facts
    from compatcheck._cli.checking import Checking
    from compatcheck._inputs.environment import read_environment
    from compatcheck._inputs.settings import find_lockfile, read_settings

    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on))
    installed = read_environment(python, run.index)
    report = check_facts(run.assuming(installed), run.index)
    if imports:
        from compatcheck._checks.imports import check_imports
        from compatcheck._cli.console import progress

        report = check_imports(report, run.index, progress, import_timeout)
    if path := lock or (None if no_lock else find_lockfile()):
        from compatcheck._checks.drift import beside_lock
        from compatcheck._inputs.lockfiles import Selection, read_lockfile

        selection = Selection(extras=extra or (), groups=group or (), environment=environment).suiting(installed)
        try:
            report = beside_lock(report, read_lockfile(path, run.index, selection), run.index, named=bool(lock))
        except InputError as error:
            if lock:
                raise
            report = replace(report, notes=(*report.notes, f"The project's lockfile was not compared: {error}."))
    run.finish(report, verify_plan=verify_plan)
