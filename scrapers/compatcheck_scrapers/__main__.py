"""`python -m compatcheck_scrapers`: refresh `data/scraped/`."""

from __future__ import annotations

import sys
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._errors import CompatcheckError
from compatcheck_scrapers._refresh import SOURCES, UPSTREAM, open_client, refresh
from compatcheck_scrapers._tables import ScrapeError
from compatcheck_scrapers.releases import refresh_releases

_NAMES = (*SOURCES, "releases")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    names: Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="Default: all of them.")] = None,
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The data folder.")] = Path("data"),
    base_url: Annotated[str, typer.Option(help="Fetch the pages from this mirror.")] = UPSTREAM,
) -> None:
    """Scrape upstream's compatibility tables, and print what changed as Markdown.

    Exit status: 0 done; 1 some source failed, and kept its last good data.
    """
    if unknown := [name for name in names or () if name not in _NAMES]:
        raise typer.BadParameter(f"no source is called {unknown[0]!r}; choose from {', '.join(_NAMES)}")
    changes, failures = [], []
    with open_client(base_url) as client:
        for name in names or _NAMES:
            try:
                changes += refresh(name, client, data / "scraped") if name in SOURCES else _new_releases(data)
            except (ScrapeError, CompatcheckError) as error:
                print(f"{name}: {error}; its last good data is kept", file=sys.stderr)
                failures.append(name)
    print("\n".join(changes) or "No table changed.")
    if failures:
        print(f"### Failed\nThese sources keep their last good data: {', '.join(failures)}.")
        raise typer.Exit(1)


def _new_releases(data: Path) -> list[str]:
    def listed() -> dict[str, str]:
        path = data / "scraped" / "releases.toml"
        return dict(tomllib.loads(path.read_text("utf-8"))["packages"]) if path.is_file() else {}

    before = listed()
    refresh_releases(data)
    lines = [
        f"- `{name}`: {', '.join(new) if name in before else 'newly listed'}"
        for name, versions in listed().items()
        if (new := [version for version in versions.split() if version not in before.get(name, "").split()])
    ]
    return lines and ["### New releases", *lines]


if __name__ == "__main__":
    app()
