"""The form that every finding about a failed install has."""

from __future__ import annotations

from collections.abc import Iterable

from compatcheck._model.record import Fix, Kind
from compatcheck._model.report import Finding, Verdict


def install_finding(
    name: str,
    title: str,
    cause: str,
    advice: Iterable[str],
    *,
    subjects: Iterable[str] = (),
    kind: Kind = "version",
    severity: Verdict = "broken",
) -> Finding:
    """A finding whose fixes are words only: what must change is the user's requirement or Python, not an install."""
    return Finding(
        id=f"install/{name}",
        title=title,
        cause=cause,
        severity=severity,
        kind=kind,
        stage="install",
        subjects=tuple(dict.fromkeys(filter(None, subjects))),
        fixes=tuple(Fix(advice=text) for text in advice if text),
        evidence="derived",
        origin="error",
    )
