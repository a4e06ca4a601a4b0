"""What the checking commands do alike: read settings, finish the report, print it and choose the exit status."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn

import typer

from compatcheck._check import without_ignored
from compatcheck._cli.console import ignored, index_for, terminal
from compatcheck._facts import Facts
from compatcheck._inputs.assume import assuming
from compatcheck._project import Settings, read_settings
from compatcheck._render.json import render_json
from compatcheck._render.text import render_text
from compatcheck._report import VERDICTS, Report, Verdict
from compatcheck._store.read import Index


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
    def settings(self) -> Settings:
        return read_settings()

    @cached_property
    def index(self) -> Index:
        return index_for(self.data)

    def assuming(self, facts: Facts) -> Facts:
        return assuming(facts, self.assume or [], self.index)

    def finish(self, report: Report, *, verify_plan: bool = False) -> NoReturn:
        report = without_ignored(report, ignored(self.ignore))
        if report.findings:
            from compatcheck._plan import with_plan

            report = with_plan(report, self.index, [*self.settings.keep, *(self.keep or [])], verify=verify_plan)
        print(self._rendered(report), flush=True)
        threshold = self.fail_on or self.settings.fail_on
        raise typer.Exit(int(VERDICTS.index(report.verdict) <= VERDICTS.index(threshold)))

    def _rendered(self, report: Report) -> str:
        if self.output == "json":
            return render_json(report)
        if self.output == "markdown":
            from compatcheck._render.markdown import render_markdown

            return render_markdown(report)
        if self.output == "sarif":
            from compatcheck._render.sarif import render_sarif

            return render_sarif(report)
        return render_text(report, terminal())
