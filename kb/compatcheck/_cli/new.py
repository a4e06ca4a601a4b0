from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Assume, Lock, Python


def command(
    name: Annotated[str, typer.Argument(metavar="ID", help="The record's id, such as flask/werkzeug-3.")],
    file: Annotated[Path, typer.Argument(metavar="LOG", help="The error output, or a bug report that holds it.")],
    python: Python = None,
    lock: Lock = None,
    assume: Assume = None,
    data: Annotated[Path, typer.Option(metavar="DIR", help="The data folder to write to.")] = Path("data"),
    script: Annotated[str | None, typer.Option("--script", "-c", metavar="CODE", help="Code that fails.")] = None,
    source: Annotated[list[str] | None, typer.Option(metavar="URL", help="The report. Repeatable.")] = None,
    subject: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A side of the failure, the one that breaks first.")
    ] = None,
    signature: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the last exception.")] = None,
    anyway: Annotated[bool, typer.Option("--anyway", help="Draft even if a record explains the log.")] = False,
) -> None:
    """Draft a record from an error log and the environment that it came from."""
    from compatcheck._checks.errors import diagnose_log
    from compatcheck._inputs.assume import assuming
    from compatcheck._inputs.environment import read_environment
    from compatcheck._inputs.lockfiles import read_lockfile
    from compatcheck._inputs.logs.log import read_log
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._lab.draft import draft_text, place_of, refuse_faults
    from compatcheck._lab.log_draft import LogDraft
    from compatcheck._model.errors import InputError
    from compatcheck._model.evaluate import Evaluator
    from compatcheck._model.facts import Facts
    from compatcheck._model.inert import inert
    from compatcheck._model.record import Record
    from compatcheck._system.locate import bundled

    path = place_of(name, data)
    own = any(data.rglob("*.toml")) and not data.samefile(bundled() / "data")
    index = open_index([data] if own else [])
    facts = read_environment(python, index) if python else read_lockfile(lock, index) if lock else Facts("")
    with file.open("rb") as stream:
        log = read_log(stream, str(file), index)
    report = diagnose_log(log, index, assuming(facts, assume or [], index))
    # A record about any caller's code leaves room for one about this package.
    entries = filter(None, (index.entry(finding.id) for finding in report.findings))
    specific = [entry.id for entry in entries if not (isinstance(entry, Record) and entry.user_code)]
    if specific and not anyway:
        raise InputError(f"{file}: {specific[0]} already explains this; widen that record, or pass --anyway")
    draft = LogDraft(log, Evaluator(report.facts, index.aliases), subject or (), signature, script)
    record = draft.record(name, source or ())
    if not record.reproducer and not record.sources:
        raise InputError(
            "a record needs evidence: give the report with --source, or --script and each side's version"
            " (with --python, --lock or --assume)"
        )
    text = draft_text(record, draft.comments(record))
    refuse_faults(name, text)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    print(inert(f"{text}\nWrote {path}."))
