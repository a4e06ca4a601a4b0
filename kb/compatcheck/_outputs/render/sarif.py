"""A lockfile's report as SARIF 2.1.0, within what GitHub's code scanning accepts."""

from __future__ import annotations

import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from compatcheck._model.report import Finding, Report
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fixes import finding_fixes

_LEVELS = {"broken": "error", "at-risk": "warning", "undecided": "note"}
_LONGEST_DESCRIPTION = 1024


def render_sarif(report: Report) -> str:
    listed = [finding for finding in report.findings + report.leads if finding.severity in _LEVELS]
    driver = {
        "name": "compatcheck",
        "version": version("compatcheck"),
        "rules": [_rule(each, report) for each in listed],
    }
    run = {"tool": {"driver": driver}, "results": [_result(each, report) for each in listed]}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _fixes(finding: Finding, report: Report) -> str:
    return " Or: ".join(" ".join(filter(None, steps)) for steps in finding_fixes(finding, report))


def _rule(finding: Finding, report: Report) -> dict[str, Any]:
    return {
        "id": finding.id,
        "shortDescription": {"text": finding.title[:_LONGEST_DESCRIPTION]},
        "fullDescription": {"text": finding.cause[:_LONGEST_DESCRIPTION]},
        "help": {"text": f"{finding.cause}\nFix: {_fixes(finding, report)}\nEvidence: {words.evidence(finding)}"},
        **({"helpUri": quote(finding.sources[0], safe=":/?#&=%+@")} if finding.sources else {}),
    }


def _result(finding: Finding, report: Report) -> dict[str, Any]:
    """Placed at the line of the first subject that the file names."""
    candidates = [*map(report.facts.about, finding.subjects), *report.facts.known.values()]
    fact = next(fact for fact in candidates if fact.file)
    line = fact.line or 1
    location = {
        "artifactLocation": {"uri": quote(Path(os.path.relpath(fact.file or "")).as_posix())},
        "region": {"startLine": line, "startColumn": 1, "endLine": line + 1, "endColumn": 1},
    }
    doubt = f" Unknown: {', '.join(finding.missing)}." * bool(finding.missing)
    text = f"{finding.title}. Seen: {words.seen(finding)}.{doubt} Fix: {_fixes(finding, report)}"
    return {
        "ruleId": finding.id,
        "level": _LEVELS[finding.severity],
        # In a message, square brackets make a link and braces a placeholder.
        "message": {"text": text.translate({ord("["): "\\[", ord("]"): "\\]", ord("{"): "{{", ord("}"): "}}"})},
        "locations": [{"physicalLocation": location}],
    }
