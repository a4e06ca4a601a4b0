"""`lab screen` and `lab discover`, which look for failures that have no record."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from compatcheck._cli.lab_shared import Out, Shard, progress, say, share_of
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.lab import Survey, SurveyedPackage

command = typer.Typer()

Names = Annotated[list[str] | None, typer.Argument(metavar="PACKAGE...", help="Default: the whole survey.")]
SurveyFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Default: the bundled discover.toml.")]


@command.command()
def screen(
    names: Names = None,
    out: Out = Path("drafts"),
    survey: SurveyFile = None,
    shard: Shard = "1/1",
    read_only: Annotated[bool, typer.Option("--read-only", help="List what reading finds; draft nothing.")] = False,
) -> None:
    """Read past releases of popular packages for names that were since removed, and draft a record for each."""
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._lab.draft_folder import DraftFolder
    from compatcheck._lab.screen.screening import Screening

    listed, chosen = _chosen(names, survey, shard)
    if not listed.pythons:
        raise InputError(f"{survey} gives no `pythons`; docs/lab.md lists the keys")
    index = open_index()
    drafts = DraftFolder(out, index)
    for name, package in chosen:
        progress(name)
        for line in Screening(name, package, listed, index, drafts).run(prove=not read_only):
            say(f"{name} {line}")


@command.command()
def discover(names: Names = None, out: Out = Path("drafts"), survey: SurveyFile = None, shard: Shard = "1/1") -> None:
    """Run past releases of popular packages with newer libraries, and draft a record for each new failure."""
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._lab.discover import Discovery
    from compatcheck._lab.draft_folder import DraftFolder

    listed, chosen = _chosen(names, survey, shard)
    index = open_index()
    drafts = DraftFolder(out, index)
    for name, package in chosen:
        progress(name)
        for line in Discovery(name, package, listed, index.aliases, drafts).run():
            say(f"{name} {line}")


def _chosen(names: list[str] | None, file: Path | None, shard: str) -> tuple[Survey, list[tuple[str, SurveyedPackage]]]:
    """The survey, and this shard of the packages that were asked for."""
    from compatcheck._lab.survey import read_survey
    from compatcheck._system.locate import bundled

    share = share_of(shard)
    path = file or bundled() / "data" / "discover.toml"
    survey = read_survey(path)
    packages = {normalize(name): package for name, package in survey.packages.items()}
    chosen = list(map(normalize, names or packages))
    if unlisted := [name for name in chosen if name not in packages]:
        raise InputError(f"{path} does not list {', '.join(unlisted)}; add a table under [packages]")
    return survey, [(name, packages[name]) for name in chosen[share]]
