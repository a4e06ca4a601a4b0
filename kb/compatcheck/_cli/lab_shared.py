"""The options and the printing that the lab's commands share."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._model.errors import InputError
from compatcheck._model.inert import inert

Shard = Annotated[str, typer.Option(metavar="I/N", help="Take every Nth, starting with the Ith.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="Where drafts, their receipts and their logs go.")]


def say(*lines: str) -> None:
    print(inert("\n".join(lines)), flush=True)


def progress(message: str) -> None:
    print(inert(f"  {message}"), file=sys.stderr, flush=True)


def share_of(shard: str) -> slice:
    share = re.fullmatch(r"([1-9]\d{0,5})/(\d{1,6})", shard)
    if not share or int(share[1]) > int(share[2]):
        raise InputError(f"--shard {shard}: write I/N with I from 1 to N, such as 2/8")
    return slice(int(share[1]) - 1, None, int(share[2]))
