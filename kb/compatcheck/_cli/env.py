from __future__ import annotations

from pathlib import Path
from typing import Annotated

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
    Lock,
    MetadataOnly,
    NoDefaultGroups,
    Online,
    Python,
    ReportFormat,
)
from compatcheck._model.errors import InputError


def command(
    python: Python = None,
    lock: Lock = None,
    no_lock: Annotated[bool, typer.Option("--no-lock", help="Do not read the project's lockfile.")] = False,
    extra: Extra = None,
    group: Group = None,
    no_default_groups: NoDefaultGroups = False,
    environment: Environment = None,
    metadata_only: MetadataOnly = False,
    imports: Annotated[
        bool, typer.Option("--imports", help="Also import the packages, in child processes. Runs their code.")
    ] = False,
    import_timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="With --imports, the time allowed for a package.")
    ] = 180,
    verify_plan: Annotated[
        bool,
        typer.Option(
            "--verify-plan",
            help="Install the plan's result in a throwaway folder and read its code. "
            "Uses the network, and may build source distributions.",
        ),
    ] = False,
    online: Online = False,
    upgrade: Annotated[
        list[str] | None,
        typer.Option(metavar="CLAUSE", help="Report what an upgrade such as 'numpy>=2' would break. Repeatable."),
    ] = None,
    output: ReportFormat = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check an installed environment, the active one by default, with the project's code and lockfile."""
    from dataclasses import replace

    from compatcheck._checks.code import with_code
    from compatcheck._checks.records import check_facts
    from compatcheck._cli.checking import Checking
    from compatcheck._cli.console import counting_files, progress
    from compatcheck._inputs.environment import read_environment
    from compatcheck._inputs.project_files import find_lockfile
    from compatcheck._inputs.settings import read_settings
    from compatcheck._inputs.source.own_code import code_around

    if upgrade and imports:
        raise InputError("--imports runs what is installed, and cannot go with --upgrade; use --verify-plan")
    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on, project=lock))
    installed = read_environment(python, run.index, may_run=imports or verify_plan)
    installed = replace(installed, code=code_around(Path.cwd(), named=False))
    report = by_records = check_facts(run.assuming(installed), run.index)
    if not metadata_only:
        with counting_files() as count:
            report = with_code(report, run.index, progress=count)
        if online:
            from compatcheck._checks.names.online import with_boundaries

            report = with_boundaries(report, run.index, lambda index: with_code(by_records, index), progress)
    if imports:
        from compatcheck._checks.imports import check_imports

        report = check_imports(report, run.index, progress, import_timeout)
    if path := lock or (None if no_lock else find_lockfile()):
        from compatcheck._checks.drift import beside_lock
        from compatcheck._inputs.lockfiles import Selection, read_lockfile

        selection = Selection(None, None, extra or (), group or (), environment, not no_default_groups).suiting(
            installed
        )
        try:
            report = beside_lock(report, read_lockfile(path, run.index, selection), run.index, named=bool(lock))
        except InputError as error:
            if lock:
                raise
            report = replace(report, notes=(*report.notes, f"The project's lockfile was not compared: {error}."))
    run.finish(report, verify_plan=verify_plan, upgrade=upgrade or (), read_code=not metadata_only)
