"""A report that prints as the command line shows it. `Report` itself lies below the code that renders it."""

from __future__ import annotations

from dataclasses import fields

from compatcheck._model.report import Report
from compatcheck._outputs.render.text import Terminal, render_text


class PrintableReport(Report):
    def __repr__(self) -> str:
        """The report as text, which is also what `print` and a notebook show."""
        return render_text(self, Terminal())


def printable(report: Report) -> Report:
    return PrintableReport(**{field.name: getattr(report, field.name) for field in fields(report)})
