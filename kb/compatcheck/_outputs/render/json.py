"""What `--format json` prints. Every key is always present, and none is ever renamed."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from compatcheck._model.clause import has_prefix
from compatcheck._model.inert import inert
from compatcheck._model.report import Report
from compatcheck._outputs.render import words


def versioned_json(body: dict[str, Any]) -> str:
    return inert_json({"schema_version": 1, **body})


def inert_json(value: object) -> str:
    """Indented JSON, with each string filtered before it is escaped. Dates and paths become strings."""
    return json.dumps(_filtered(value), indent=2)


def _filtered(value: object) -> object:
    if isinstance(value, Mapping):
        return {_filtered(key): _filtered(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filtered(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return inert(str(value))


def render_json(report: Report) -> str:
    facts = report.facts
    present = {subject: fact.text for subject, fact in sorted(facts.known.items()) if fact.present}
    others = {subject: text for subject, text in present.items() if has_prefix(subject)}
    body = {
        "verdict": report.verdict,
        "facts": {
            "source": facts.source,
            "python": facts.python,
            "packages": facts.packages,
            "ranges": {name: present[name] for name, version in facts.packages.items() if version is None},
            "other": others,
        },
        "findings": [asdict(finding) for finding in report.findings],
        "leads": [asdict(lead) for lead in report.leads],
        "plan": asdict(report.plan) if report.plan else None,
        "steps": report.steps,
        "collisions": report.collisions,
        "drift": [asdict(drift) for drift in report.drift],
        "notes": report.notes,
        "ignored": report.ignored,
        "covered": report.covered,
        "data_date": report.data_date,
        "unexplained": asdict(report.unexplained) if report.unexplained else None,
        "headline": words.headline(report),
    }
    return versioned_json(body)
