from __future__ import annotations

import datetime
import re
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Data, FailOn, Ignore, PlainFormat
from compatcheck._model.errors import InputError


def command(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="PATH", help="A repository, script or dependency file. Default: this folder.", show_default=False
        ),
    ] = Path(),
    python_version: Annotated[
        str | None, typer.Option(metavar="X.Y", help="Use this Python, and try no other.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Take the releases of this day, such as 2022-03-27.")
    ] = None,
    trying: Annotated[
        str | None,
        typer.Option(
            "--try",
            metavar="COMMAND",
            help="Run this in a throwaway environment, mend what its failure shows, and run it again. Runs the code.",
        ),
    ] = None,
    try_timeout: Annotated[int, typer.Option(min=1, metavar="SECONDS", help="The time allowed for --try.")] = 600,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write complete pins: a requirements file, or pylock.toml.")
    ] = None,
    no_build: Annotated[
        bool, typer.Option("--no-build", help="Take only wheels, so that no source distribution's code is run.")
    ] = False,
    metadata_only: Annotated[
        bool, typer.Option("--metadata-only", help="Do not download the chosen packages to read their code.")
    ] = False,
    output: PlainFormat = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    data: Data = None,
) -> None:
    """Find a Python and pins under which a repository runs. Uses your package index, through uv.

    It never runs the repository's code, setup.py included, unless you give --try.
    uv may build source distributions from the index, which runs their code; --no-build forbids that.
    """
    from compatcheck._advice.resolve import Options, resolve
    from compatcheck._cli.console import progress, terminal
    from compatcheck._inputs.settings import read_settings
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._model.report import VERDICTS
    from compatcheck._outputs.render.resolution import resolution_json, resolution_text

    settings = read_settings(ignore, None, data, fail_on, project=path)
    options = Options(
        python=_minor_version(python_version) if python_version is not None else None,
        as_of=_day(as_of) if as_of is not None else None,
        may_build=not no_build,
        read_files=not metadata_only,
        command=trying,
        seconds=try_timeout,
        out=out,
        assume=assume or (),
        ignore=settings.ignore,
    )
    resolution = resolve(path, options, open_index(settings.data), progress)
    print(resolution_json(resolution) if output == "json" else resolution_text(resolution, terminal()), flush=True)
    has_failed = resolution.environment is None or (resolution.trial is not None and resolution.trial.status != 0)
    raise typer.Exit(int(has_failed or VERDICTS.index(resolution.report.verdict) <= VERDICTS.index(settings.fail_on)))


def _minor_version(text: str) -> str:
    found = re.fullmatch(r"(3\.(?:[6-9]|[1-9]\d))(?:\.\d+)?", text.strip(), re.ASCII)
    if not found:
        raise InputError(f"--python-version {text}: write a Python from 3.6 on, such as 3.9")
    return found[1]


def _day(text: str) -> datetime.date:
    try:
        day = datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"--as-of {text}: write a day as year-month-day, such as 2022-03-27") from None
    if day > datetime.date.today():
        raise InputError(f"--as-of {text}: that day is yet to come")
    return day
