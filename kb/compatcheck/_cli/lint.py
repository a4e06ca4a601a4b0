from __future__ import annotations

import json
from typing import Annotated

import typer

from compatcheck._cli.options import Folder
from compatcheck._model.inert import inert


def command(
    data: Folder = None,
    schema: Annotated[bool, typer.Option("--schema", help="Print the JSON Schema of a record instead.")] = False,
) -> None:
    """Check records and pairings, and report every fault by its place."""
    from compatcheck._knowledge.audit import audit_folder, record_schema
    from compatcheck._system.locate import bundled

    if schema:
        print(json.dumps(record_schema(), indent=2))
        return
    contents = audit_folder(data or bundled() / "data")
    for fault in contents.faults:
        print(inert(str(fault)))
    records, reproduced = len(contents.records), len(contents.receipts)
    pairings = len(contents.entries) - records
    print(f"{records} records ({reproduced} reproduced), {pairings} pairings, {len(contents.faults)} faults")
    raise typer.Exit(1 if contents.faults else 0)
