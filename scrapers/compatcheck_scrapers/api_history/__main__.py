"""`python -m compatcheck_scrapers.api_history`: refresh `data/api/`."""

from __future__ import annotations

import gc
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._model.errors import CompatcheckError
from compatcheck._system.locate import cache_folder
from compatcheck_scrapers.api_history import refresh_api_history

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    libraries: Annotated[
        list[str] | None, typer.Argument(metavar="[LIBRARY]...", help="Default: all on an index.")
    ] = None,
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The data folder.")] = Path("data"),
    git: Annotated[Path | None, typer.Option(exists=True, help="A clone of the git:OWNER/REPO that is named.")] = None,
) -> None:
    """Rewrite the history of the names of the libraries in api-libraries.toml.

    Exit status: 0 done; 1 some library failed, and kept its last history.
    """
    gc.set_threshold(200_000)  # millions of small sets, and no cycles
    try:
        refresh_api_history(data, cache_folder() / "api", libraries or (), partial(print, file=sys.stderr), git)
    except CompatcheckError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(1) from None


if __name__ == "__main__":
    app()
