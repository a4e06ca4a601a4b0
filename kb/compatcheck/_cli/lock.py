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
    MetadataOnly,
    NoDefaultGroups,
    Platform,
    PythonVersion,
    ReportFormat,
)


def command(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="A file, its folder, or - for standard input. Several are one install. Default: the project's.",
        ),
    ] = None,
    python_version: PythonVersion = None,
    platform: Platform = None,
    extra: Extra = None,
    group: Group = None,
    no_default_groups: NoDefaultGroups = False,
    environment: Environment = None,
    metadata_only: MetadataOnly = False,
    online: Annotated[
        bool,
        typer.Option(
            "--online",
            help="Install the file and its plan in a throwaway folder, and read their code. "
            "Uses your package index, and may build source distributions.",
        ),
    ] = False,
    output: ReportFormat = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Check a lockfile or dependency list, and the code of the project that it belongs to."""
    from compatcheck._checks.code import with_code
    from compatcheck._checks.records import check_facts
    from compatcheck._cli.checking import Checking
    from compatcheck._cli.console import counting_files
    from compatcheck._inputs.checkout_around import with_checkout
    from compatcheck._inputs.lockfiles import Selection, read_lockfiles
    from compatcheck._inputs.settings import read_settings

    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on, project=files[0] if files else None))
    selection = Selection(python_version, platform, extra or (), group or (), environment, not no_default_groups)
    facts = with_checkout(read_lockfiles(files or [], run.index, selection), run.index)
    report = check_facts(run.assuming(facts), run.index)
    if not metadata_only:
        with counting_files() as progress:
            report = with_code(report, run.index, progress=progress)
    run.finish(report, verify_plan=online, read_code=not metadata_only)
