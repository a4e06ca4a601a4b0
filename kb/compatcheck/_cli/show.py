from __future__ import annotations

import json
from typing import Annotated

import typer

from compatcheck._cli.options import Data, PlainFormat
from compatcheck._errors import InputError


def command(
    name: Annotated[str, typer.Argument(metavar="ID", help="As a report or `search` prints it.")],
    output: PlainFormat = "text",
    data: Data = None,
) -> None:
    """Print one record or pairing in full, with the lab's runs."""
    import difflib
    from dataclasses import replace

    from compatcheck._cli.console import index_for, terminal
    from compatcheck._evaluate import Evaluator
    from compatcheck._facts import Facts
    from compatcheck._render.entry import render_entry
    from compatcheck._render.json import entry_as_json
    from compatcheck._render.words import derivation

    index = index_for(data)
    entry = index.entry(name.strip().lower())
    if entry is None and (basis := derivation(name)):
        raise InputError(f"{name} is no record: the report worked it out from {basis}, and says all that is known")
    if entry is None:
        close = difflib.get_close_matches(name, [entry.id for entry in index.entries()])
        hint = f"did you mean {' or '.join(close)}?" if close else "`compatcheck search` lists them"
        raise InputError(f"no record has the id {name!r}; {hint}")
    receipt = index.receipt(entry.id)
    if output == "json":
        print(json.dumps({**entry_as_json(entry), "receipt": receipt and entry_as_json(receipt)}, indent=2))
    else:
        installable = tuple(map(Evaluator(Facts(""), index.aliases).localized, entry.fixes))
        print(render_entry(replace(entry, fixes=installable), receipt, terminal()))
