from __future__ import annotations

import sys
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Data, FailOn, Format, Ignore, Keep, Lock, Online, Python


def command(
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="A log, a bug report, a GitHub issue's address, or - for standard input."),
    ] = "-",
    python: Python = None,
    lock: Lock = None,
    online: Online = False,
    output: Format = "text",
    assume: Assume = None,
    ignore: Ignore = None,
    fail_on: FailOn = None,
    keep: Keep = None,
    data: Data = None,
) -> None:
    """Explain an error log or a bug report."""
    from compatcheck._checks.errors import diagnose_log
    from compatcheck._cli.checking import Checking
    from compatcheck._cli.console import progress
    from compatcheck._inputs.logs.active_environment import traced_environment
    from compatcheck._inputs.logs.log import log_of, read_log
    from compatcheck._inputs.settings import read_settings
    from compatcheck._model.errors import InputError
    from compatcheck._model.facts import Facts
    from compatcheck._model.inert import inert

    run = Checking(output, assume, read_settings(ignore, keep, data, fail_on, project=lock))
    facts = Facts("")
    if lock:
        from compatcheck._inputs.lockfiles import read_lockfile

        facts = read_lockfile(lock, run.index)
    if python:
        from compatcheck._inputs.environment import read_environment

        facts = read_environment(python, run.index)
        facts = facts.noting(f"The environment's versions were used, not those of {lock}.") if lock else facts
    if file == "-":
        if sys.stdin.isatty():
            progress("Paste the error, then press Ctrl-D (Ctrl-Z and Enter on Windows).")
        log = read_log(sys.stdin.buffer, "standard input", run.index)
    elif file.lower().startswith(("https://", "http://")):
        from compatcheck._outputs.bot.issue import fetch_issue_at

        log = log_of(fetch_issue_at(file).text, run.index, file.partition("?")[0])
    else:
        try:
            with Path(file).open("rb") as stream:
                log = read_log(stream, file, run.index)
        except OSError as error:
            raise InputError(f"{file}: {error.strerror}; name a file that holds the error, or pipe it in") from None
    if not python and not lock:
        facts = traced_environment(log, run.index) or facts
    facts = run.assuming(facts)
    if online:
        from compatcheck._checks.errors.online import diagnose_online

        run.finish(diagnose_online(log, run.index, facts, lambda message: progress(inert(message))))
    run.finish(diagnose_log(log, run.index, facts))
