from __future__ import annotations

from dataclasses import asdict, replace
from typing import Annotated

import typer

from compatcheck._cli.options import Data, PlainFormat
from compatcheck._model.errors import InputError


def command(
    name: Annotated[str, typer.Argument(metavar="ID", help="As a report or `search` prints it.")],
    output: PlainFormat = "text",
    data: Data = None,
) -> None:
    """Print one record or pairing in full, with the lab's runs."""
    import difflib

    from compatcheck._cli.console import index_for, terminal
    from compatcheck._model.evaluate import Evaluator
    from compatcheck._model.facts import Facts
    from compatcheck._outputs.render.entry import render_entry
    from compatcheck._outputs.render.json import versioned_json

    index = index_for(data)
    entry = index.entry(name.strip().lower())
    if entry is None:
        close = difflib.get_close_matches(name, [entry.id for entry in index.entries()])
        hint = f"did you mean {' or '.join(close)}?" if close else "`compatcheck search` lists them."
        raise InputError(f"no record has the id {name!r}; {hint} Of any other finding, the report says all.")
    receipt = index.receipt(entry.id)
    if output == "json":
        print(versioned_json({**asdict(entry), "receipt": receipt and asdict(receipt)}))
    else:
        installable = tuple(map(Evaluator(Facts(""), index.aliases).localized, entry.fixes))
        print(render_entry(replace(entry, fixes=installable), receipt, terminal()))
