"""The IPython extension, which explains a failing cell and is silent where it has nothing to say."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from compatcheck._model.errors import CompatcheckError
from compatcheck._model.inert import inert
from compatcheck._model.report import Report

_EVENT = "post_run_cell"


@dataclass(frozen=True)
class _Explainer:
    """Equal to any other with the same function, so that IPython can find it again to remove it."""

    diagnose: Callable[[BaseException], Report]

    def __call__(self, result: Any) -> None:
        error = result and result.error_in_exec
        if not isinstance(error, Exception):  # an interrupt or an exit is no failure
            return
        try:
            report = self.diagnose(error)
        except CompatcheckError as fault:
            print(f"compatcheck: {inert(str(fault))}", file=sys.stderr)
            return
        # Other leads would also follow a plain typo.
        if report.findings or any(lead.origin in ("record", "pairing") for lead in report.leads):
            print(f"compatcheck: {report}")


def start_explaining(shell: Any, diagnose: Callable[[BaseException], Report]) -> None:
    shell.events.register(_EVENT, _Explainer(diagnose))


def stop_explaining(shell: Any, diagnose: Callable[[BaseException], Report]) -> None:
    shell.events.unregister(_EVENT, _Explainer(diagnose))
