"""Options that several commands share, so that each has one name and one help text."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import typer

from compatcheck._model.report import Verdict

Format = Annotated[Literal["text", "json", "markdown"], typer.Option("--format", help="How to print the result.")]
ReportFormat = Annotated[
    Literal["text", "json", "markdown", "sarif"], typer.Option("--format", help="How to print the result.")
]
MetadataOnly = Annotated[bool, typer.Option("--metadata-only", help="Go by names and versions, and read no code.")]
Online = Annotated[bool, typer.Option("--online", help="Allow the use of your package index, through uv.")]
PlainFormat = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
Assume = Annotated[
    list[str] | None,
    typer.Option(metavar="CLAUSE", help="Take this as fact, such as 'gpu:driver ==550.54.14'. Repeatable."),
]
Ignore = Annotated[list[str] | None, typer.Option(metavar="ID", help="Leave out this finding. Repeatable.")]
FailOn = Annotated[
    Verdict | None,
    typer.Option(metavar="VERDICT", help="Exit with 1 at this verdict or worse: broken (default), at-risk, undecided."),
]
Keep = Annotated[list[str] | None, typer.Option(metavar="NAME", help="The plan must not change this. Repeatable.")]
Data = Annotated[list[Path] | None, typer.Option(metavar="DIR", help="Add your own records. Repeatable.")]
Python = Annotated[
    Path | None, typer.Option(metavar="PATH", help="The environment to read: its interpreter or its folder.")
]
Lock = Annotated[Path | None, typer.Option(metavar="FILE", help="A lockfile or dependency list to read.")]
Folder = Annotated[
    Path | None, typer.Option("--data", metavar="DIR", help="The data folder to work on. Default: the bundled one.")
]
PythonVersion = Annotated[str | None, typer.Option(metavar="X.Y", help="Select packages for this Python.")]
Platform = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Select packages for linux (default), macos, windows or linux-aarch64."),
]
Extra = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Also select this extra. Repeatable.")]
Group = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Also select this group. Repeatable.")]
Environment = Annotated[str | None, typer.Option(metavar="NAME", help="Select this environment of a pixi.lock.")]
NoDefaultGroups = Annotated[
    bool, typer.Option("--no-default-groups", help="Leave out the groups, such as dev, that the tool installs unasked.")
]
