from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Data
from compatcheck._model.errors import InputError
from compatcheck._model.inert import inert


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to build: a new folder, or the last build's.")],
    base_url: Annotated[
        str, typer.Option(metavar="URL", help="Where the site will be served, for the sitemap and the feed.")
    ] = "",
    data: Data = None,
) -> None:
    """Build the static site."""
    from compatcheck._cli.console import index_for, progress
    from compatcheck._outputs.site import build_site

    if base_url and not base_url.startswith(("https://", "http://")):
        raise InputError(f"--base-url {base_url}: write an address such as https://example.org/compatcheck")
    pages = build_site(out, index_for(data), inert(base_url))
    print(inert(f"Built {pages} pages; open {out / 'index.html'}"))
    if not base_url:
        progress("Search engines want whole addresses in the sitemap: give --base-url before you publish.")
