"""What the user's code rules out, as records that `constraints` can act on."""

from __future__ import annotations

from dataclasses import replace

from compatcheck._checks.code import with_code
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Record
from compatcheck._model.report import Report


def records_from_code(facts: Facts, index: Index) -> list[Record]:
    """A record for each name that the code uses and that the releases at hand, or later ones, lack."""
    if facts.installation:
        # The next install may move what is there forward, and bring any release of what is not.
        later = (
            Fact.within(name, f">={version.partition('+')[0]}") for name, version in facts.packages.items() if version
        )
        facts = replace(facts.updated(later), installation=None, complete=False)
    report = with_code(Report(facts=facts), index, installed=False)
    return [
        Record(
            id=finding.id,
            title=f"{finding.title}; {finding.file}:{finding.line} uses it",
            cause=finding.cause,
            stage=finding.stage,
            when=finding.when,
            fixes=finding.fixes,
        )
        for finding in report.findings + report.leads
        if finding.when and finding.origin in ("history", "record")
    ]
