"""`lab measure`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.lab_shared import Out, Shard, say, share_of
from compatcheck._cli.options import Folder
from compatcheck._model.errors import InputError

command = typer.Typer()


@command.command()
def measure(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="MATRIX[/PACKAGE]...", help="Default: every measured matrix.")
    ] = None,
    data: Folder = None,
    status: Annotated[bool, typer.Option("--status", help="Run nothing; print how much is known.")] = False,
    shard: Shard = "1/1",
    torch_wheels: Annotated[
        str | None, typer.Option(metavar="URL|DIR", help="A page or folder of torch's CPU wheels.")
    ] = None,
    torch_python: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="An interpreter with torch, to export with. Repeatable.")
    ] = None,
    out: Out = Path("drafts"),
) -> None:
    """Run each pair of releases that a measured matrix lacks, and draft a record for each new failure."""
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._knowledge.measured import scripts_of
    from compatcheck._lab.measure.drafts import Drafts
    from compatcheck._lab.measure.files import measured_matrices
    from compatcheck._lab.measure.filling import fill
    from compatcheck._lab.measure.ready import ready_torch
    from compatcheck._lab.measure.status import status_of
    from compatcheck._system.locate import bundled

    share = share_of(shard)
    folder = data or bundled() / "data"
    tables = measured_matrices(folder)
    parts = [(matrix, package) for matrix, table in tables.items() for package in scripts_of(table)]
    for name in names or ():
        if not any(_is_named(part, name) for part in parts):
            raise InputError(f"{folder / 'matrices.toml'} measures no {name}; it has {', '.join(tables) or 'none'}")
    if names:
        parts = [part for part in parts if any(_is_named(part, name) for name in names)]
    if not status:
        ready = [ready_torch(interpreter) for interpreter in torch_python or ()]
        drafts = Drafts(open_index(), out)
        for line in fill(parts[share], tables, folder, drafts, torch_wheels=torch_wheels, ready=ready):
            say(line)
    for matrix in dict(parts):
        say(status_of(matrix, tables[matrix], folder))


def _is_named(part: tuple[str, str], name: str) -> bool:
    return name in (part[0], "/".join(part))
