"""The command line. Each command has a module here, which imports what it needs only when it runs."""

from __future__ import annotations

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.inert import inert

_CHECK, _READ, _PUBLISH, _MAINTAIN = "Check", "Look up", "Publish", "For maintainers (may change)"
_CLOSED_PIPE = 141  # what a shell reports for SIGPIPE

# A command's module is named after it, and defines `command`: a function, or a Typer for a group.
_COMMANDS = {
    "env": _CHECK,
    "lock": _CHECK,
    "diagnose": _CHECK,
    "inspect": _CHECK,
    "resolve": _CHECK,
    "constraints": _CHECK,
    "search": _READ,
    "show": _READ,
    "matrix": _READ,
    "update": _READ,
    "site": _PUBLISH,
    "bot": _PUBLISH,
    "lint": _MAINTAIN,
    "new": _MAINTAIN,
    "lab": _MAINTAIN,
}


class _InertStream(io.TextIOBase):
    """Filters all that is written to a stream, so that no progress line or warning need do so itself."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(inert(text))
        self._stream.flush()
        return len(text)


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Filters a usage error, which quotes the arguments, before it is wrapped and its URLs are split."""
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = inert(error.message)
            raise


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"compatcheck {version('compatcheck')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Find the known failures in a machine-learning stack, and their fixes.

    Exit status: 0 passed; 1 the verdict reached --fail-on; 2 could not check.
    """


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """The application. Where the arguments name a command, the others are not loaded, to start faster."""
    app = typer.Typer(cls=_Commands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    named = [name for name in arguments[:1] if name in _COMMANDS]
    for name in named or _COMMANDS:
        command = importlib.import_module(f"{__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, rich_help_panel=_COMMANDS[name])
        else:
            app.command(name, rich_help_panel=_COMMANDS[name])(command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for consoles that are not UTF-8
    with contextlib.redirect_stderr(_InertStream(sys.stderr)):
        _run(arguments)


def _run(arguments: Sequence[str]) -> None:
    try:
        try:
            build_app(arguments)(list(arguments), prog_name="compatcheck")
        except SystemExit as ending:
            # Typer ends with status 1 at a closed pipe, which here would mean a verdict.
            if isinstance(ending.__context__, BrokenPipeError):
                raise ending.__context__ from None
            sys.stdout.flush()
            raise
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        sys.exit(_CLOSED_PIPE)
    except (CompatcheckError, OSError) as error:
        print(f"compatcheck: {error}", file=sys.stderr)
        sys.exit(2)
