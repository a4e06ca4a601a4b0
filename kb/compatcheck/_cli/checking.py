"""What the checking commands do alike: read settings, finish the report, print it and choose the exit status."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import typer

from compatcheck._check import without_ignored
from compatcheck._facts import Facts
from compatcheck._inputs.assume import assuming
from compatcheck._report import VERDICTS, Report, Verdict
from compatcheck._store.read import Index, open_index


@dataclass(frozen=True)
class Checking:
    """The shared options of one run."""

    output: str
    assume: list[str] | None
    ignore: list[str] | None
    fail_on: Verdict | None
    data: list[Path] | None
    keep: list[str] | None = None

    @cached_property
    def index(self) -> Index:
        return open_index(self.data or [])

    def assuming(self, facts: Facts) -> Facts:
        return assuming(facts, self.assume or [], self.index)

    def finish(self, report: Report) -> NoReturn:
        report = without_ignored(report, self.ignore or [])
        print(self._renderer()(report))
        raise typer.Exit(int(VERDICTS.index(report.verdict) <= VERDICTS.index(self.fail_on or "broken")))

    def _renderer(self) -> Callable[[Report], str]:
        from compatcheck._render.json import render_json

        return render_json
