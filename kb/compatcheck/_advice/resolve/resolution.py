"""What `resolve` gives."""

from __future__ import annotations

from dataclasses import dataclass

from compatcheck._advice.resolve.request import Reason
from compatcheck._advice.resolve.trying import Trial
from compatcheck._model.report import Report


@dataclass(frozen=True)
class Environment:
    """`requirements` are complete pins, which `uv pip install --no-deps` takes with the `install_options`."""

    python: str
    requirements: tuple[str, ...]
    install_options: tuple[str, ...]
    commands: tuple[str, ...]


@dataclass(frozen=True)
class Resolution:
    """The `report` is on the environment or, where there is none, names the requirements that collide."""

    report: Report
    environment: Environment | None
    reasons: tuple[Reason, ...]
    trial: Trial | None = None
