"""What `--format json` prints. Every key is always present, and none is ever renamed."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any

from compatcheck._model.clause import is_package
from compatcheck._model.report import Report


def versioned_json(body: dict[str, Any]) -> str:
    return json.dumps({"schema_version": 1, **body}, indent=2, default=str)


def render_json(report: Report) -> str:
    facts = report.facts
    others = {s: fact.text for s, fact in sorted(facts.known.items()) if fact.present and ":" in s}
    ranges = {s: fact.text for s, fact in sorted(facts.known.items()) if is_package(s) and fact.present}
    body = {
        "verdict": report.verdict,
        "facts": {
            "source": facts.source,
            "python": facts.python,
            "packages": facts.packages,
            "ranges": {name: ranges[name] for name, version in facts.packages.items() if version is None},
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
    }
    return versioned_json(body)
