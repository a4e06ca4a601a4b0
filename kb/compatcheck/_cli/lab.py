from __future__ import annotations

import datetime
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli import lab_measure, lab_proving, lab_search
from compatcheck._cli.lab_shared import Shard, progress, say, share_of
from compatcheck._cli.options import Folder
from compatcheck._model.errors import DataError, InputError

command = typer.Typer(no_args_is_help=True, help="Prove records by running them in throwaway environments.")
command.add_typer(lab_measure.command)
command.add_typer(lab_proving.command)
command.add_typer(lab_search.command)

Pins = Annotated[list[str] | None, typer.Argument(metavar="PIN...", help="Requirements, such as numpy==2.0.0.")]
Script = Annotated[str, typer.Option("--script", "-c", metavar="CODE", help="The Python code to run.")]
PythonVersion = Annotated[str, typer.Option(metavar="X.Y", help="The Python to run it with.")]
AsOf = Annotated[
    datetime.datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Resolve what is not pinned as it stood on this day."),
]
Write = Annotated[
    str, typer.Option(metavar="CODE", help="Python code that first writes --file, in an environment of its own.")
]
WriterPins = Annotated[
    list[str] | None,
    typer.Option("--writer", metavar="PIN", help="A pin for --write, such as python==3.8. Repeatable."),
]
FileName = Annotated[str, typer.Option(metavar="NAME", help="The model file that --write writes.")]


@command.callback()
def _in_the_background() -> None:
    """A lab run takes every core for a long time, so it gives way to other work."""
    if not hasattr(os, "nice"):
        raise InputError("the lab runs on Linux and macOS")
    if not find_spec("pip"):
        raise InputError("the lab needs its extra; install `compatcheck[lab]`")
    os.nice(10)


def _written(name: str, script: str, pins: list[str], python: str, as_of: datetime.date | None) -> Path | None:
    """The folder of the file that --write writes, whose facts are printed. None without those options."""
    from compatcheck._lab.written import write_file

    if not (name or script or pins):
        return None
    if not (name and script):
        raise InputError("to write a file first, give both --write and --file")
    written = write_file(name, [f"python=={python}", *pins], script, as_of)
    for fact in written.facts:
        progress(f"{fact.subject}: {fact.text}")
    return written.folder


@command.command()
def verify(
    ids: Annotated[list[str] | None, typer.Argument(metavar="ID...", help="Ids or patterns. Default: all.")] = None,
    data: Folder = None,
    again: Annotated[bool, typer.Option("--again", help="Also run records whose receipt still counts.")] = False,
    open_ended: Annotated[bool, typer.Option("--open-ended", help="Only records with an open range.")] = False,
    shard: Shard = "1/1",
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print results only, not each run.")] = False,
) -> None:
    """Run reproducers and write a receipt for each record that behaves as written.

    Exit status: 0 all proved; 1 one was disproved; 2 one was inconclusive.
    """
    from fnmatch import fnmatch

    from compatcheck._knowledge.codec import adapter
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._knowledge.load import load_folder
    from compatcheck._lab.verify import Verification, file_result, is_open_ended
    from compatcheck._model.aliases import Aliases
    from compatcheck._system.locate import bundled

    share = share_of(shard)
    folder: Path = data or bundled() / "data"
    if not folder.is_dir():
        raise InputError(f"--data {folder}: not a folder")
    contents = load_folder(folder)
    if contents.faults:
        raise DataError("\n".join(map(str, contents.faults)))
    aliases = open_index([data]).aliases if data else adapter(Aliases).validate_python(contents.documents["aliases"])
    for pattern in ids or ():
        if not any(fnmatch(record.id, pattern) for record in contents.records):
            raise InputError(f"no record in {folder} matches {pattern!r}")
    chosen = [record for record in contents.records if any(fnmatch(record.id, pattern) for pattern in ids or ["*"])]
    chosen = [r for r in chosen if r.reproducer and not r.withdrawn and (is_open_ended(r) or not open_ended)]
    statuses = set()
    for record in chosen[share]:
        if record.id in contents.receipts and not again:
            continue
        verification = Verification(record, contents.entries, aliases, (lambda _: None) if quiet else progress)
        statuses.add(verification.run())
        file_result(verification, folder)
        reasons = verification.disproved + verification.inconclusive
        say(f"{record.id}: {verification.status}", *(f"  - {reason}" for reason in reasons))
    if not statuses:
        print("Nothing to run: these records have a receipt, or no reproducer.")
    raise typer.Exit(1 if "disproved" in statuses else 2 if "inconclusive" in statuses else 0)


@command.command("try")
def try_(
    script: Script,
    pins: Pins = None,
    python_version: PythonVersion = "3.11",
    as_of: AsOf = None,
    write: Write = "",
    writer: WriterPins = None,
    file: FileName = "",
) -> None:
    """Run a script once under some pins, and print the environment and the end of the output."""
    from compatcheck._lab.trials import run_trial

    day = as_of.date() if as_of else None
    files = _written(file, write, writer or [], python_version, day)
    trial = run_trial([f"python=={python_version}", *(pins or [])], script, day, files=files)
    say(" ".join(f"{name}=={version}" for name, version in trial.versions.items() if not name.startswith("nvidia-")))
    say(*trial.output.splitlines()[-25:], trial.outcome)
    raise typer.Exit({"passes": 0, "fails": 1}.get(trial.outcome, 2))


@command.command()
def bisect(
    clause: Annotated[
        str, typer.Argument(metavar="CLAUSE", help="The releases to search, such as 'numpy >=1.24,<2.3'.")
    ],
    script: Script,
    pins: Pins = None,
    signature: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Count only a failure that prints this.")
    ] = None,
    python_version: PythonVersion = "3.11",
    as_of: AsOf = None,
    write: Write = "",
    writer: WriterPins = None,
    file: FileName = "",
) -> None:
    """Find the release at which a script starts or stops failing, and print the clause."""
    from packaging.version import Version

    from compatcheck._lab.tools import releases
    from compatcheck._lab.trials import run_trial
    from compatcheck._model.bisection import bisect_releases
    from compatcheck._model.clause import parse_clause
    from compatcheck._model.signature import Searchable

    within = parse_clause(clause)
    day = as_of.date() if as_of else None
    files = _written(file, write, writer or [], python_version, day)

    def fails(version: Version) -> bool | None:
        moved = [f"python=={python_version}", *(pins or []), f"{within.subject}=={version}"]
        trial = run_trial(moved, script, day, files=files)
        progress(f"{within.subject} {version}: {trial.outcome} {trial.error if trial.outcome != 'passes' else ''}")
        return trial.failed and (not signature or Searchable(trial.output).shows(signature))

    found = bisect_releases([v for v in releases(within.subject, python_version) if v in within.versions], fails)
    progress(f"the change lies between {found.before} and {found.after}")
    if found.untried:
        progress(f"could not run: {', '.join(map(str, found.untried))}")
    say(f"{within.subject} {found.range}")
