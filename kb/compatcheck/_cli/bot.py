from __future__ import annotations

import os
from pathlib import Path
from typing import Annotated

import typer

from compatcheck._cli.options import Data, Ignore, Online
from compatcheck._model.errors import InputError

command = typer.Typer()

Ask = Annotated[bool, typer.Option("--ask", help="Also ask for the one version that would settle a lead.")]
Timeout = Annotated[float, typer.Option(min=0.1, metavar="SECONDS", help="How long to wait for each answer.")]


@command.callback(invoke_without_command=True)
def answer(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print what would be done, and write nothing.")] = False,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="Keep this label on issues with a finding.")] = None,
    label_only: Annotated[bool, typer.Option("--label-only", help="Label, and never comment.")] = False,
    ask: Ask = False,
    online: Online = False,
    login: Annotated[
        str, typer.Option(metavar="NAME", help="The account that an app's token acts as.")
    ] = "github-actions[bot]",
    timeout: Timeout = 30,
    ignore: Ignore = None,
    data: Data = None,
) -> None:
    """Answer the GitHub issue event in GITHUB_EVENT_PATH, at GITHUB_API_URL, with GITHUB_TOKEN."""
    if context.invoked_subcommand:
        return
    from compatcheck._inputs.settings import read_settings
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._outputs.bot.answer import answer_event
    from compatcheck._outputs.bot.github import GitHub
    from compatcheck._outputs.bot.options import BotOptions

    if not (event := os.environ.get("GITHUB_EVENT_PATH")):
        raise InputError(
            "GITHUB_EVENT_PATH is not set; outside GitHub Actions, try `compatcheck bot replay OWNER/REPO`"
        )
    if not os.environ.get("GITHUB_TOKEN") and not dry_run:
        raise InputError("GITHUB_TOKEN is not set; pass it to this step through `env:`, or use --dry-run")
    label = label or ("known-failure" if label_only else None)
    settings = read_settings(ignore=ignore, data=data)
    options = BotOptions(
        dry_run=dry_run,
        label=label,
        label_only=label_only,
        ask=ask,
        online=online,
        ignore=settings.ignore,
        keep=settings.keep,
        login=login,
    )
    for line in answer_event(Path(event), GitHub.configured(timeout), open_index(settings.data), options):
        print(line, flush=True)


@command.command()
def replay(
    repository: Annotated[str, typer.Argument(metavar="OWNER/REPO", help="The repository on GitHub.")],
    last: Annotated[int, typer.Option(min=1, metavar="N", help="How many issues to read, newest first.")] = 200,
    ask: Ask = False,
    online: Online = False,
    timeout: Timeout = 30,
    ignore: Ignore = None,
    data: Data = None,
) -> None:
    """Show what the bot would have said on a repository's issues, writing nothing."""
    from compatcheck._inputs.settings import read_settings
    from compatcheck._knowledge.index.read import open_index
    from compatcheck._outputs.bot import replay as past
    from compatcheck._outputs.bot.github import GitHub
    from compatcheck._outputs.bot.issue import checked_repository
    from compatcheck._outputs.bot.options import BotOptions

    settings = read_settings(ignore=ignore, data=data)
    options = BotOptions(ask=ask, online=online, ignore=settings.ignore, keep=settings.keep)
    github, index = GitHub.configured(timeout), open_index(settings.data)
    for text in past.replay(checked_repository(repository), last, github, index, options):
        print(text, flush=True)
