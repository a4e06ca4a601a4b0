from __future__ import annotations

from typing import Annotated

import typer

from compatcheck._cli.console import IMPORT_SECONDS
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
    ] = IMPORT_SECONDS,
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
    options = dict(locals())
    from compatcheck._cli.env_check import check_environment

    check_environment(**options)
