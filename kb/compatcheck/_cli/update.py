from __future__ import annotations

import datetime
from typing import Annotated

import typer

from compatcheck._model.errors import InputError
from compatcheck._model.inert import inert


def command(
    address: Annotated[
        str | None,
        typer.Argument(
            metavar="ADDRESS",
            envvar="COMPATCHECK_UPDATE_URL",
            help="A compatcheck site, or a saved copy of its records.json.",
        ),
    ] = None,
    sha256: Annotated[str | None, typer.Option(metavar="DIGEST", help="Accept only the file with this digest.")] = None,
    as_of: Annotated[
        datetime.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Leave out the records added after this day."),
    ] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the bundled records.")] = False,
) -> None:
    """Fetch newer records from a compatcheck site. Nothing else ever does."""
    from compatcheck._inputs.settings import read_settings
    from compatcheck._knowledge.update import drop_update, update

    if reset:
        drop_update()
        print("Now using the bundled records.")
    elif address := address or read_settings().update_url:
        print(inert(update(address, sha256, as_of and as_of.date())))
    else:
        raise InputError("give a site's address, or set `update-url` in [tool.compatcheck] or COMPATCHECK_UPDATE_URL")
