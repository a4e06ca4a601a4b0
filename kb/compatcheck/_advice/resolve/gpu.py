"""Which torch can drive the GPU."""

from __future__ import annotations

from compatcheck._checks.records import check_facts
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import kind_of
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def concerns_gpu(finding: Finding) -> bool:
    return any(kind_of(subject) == "gpu" for subject in finding.subjects)


def nearest_torch(facts: Facts, index: Index) -> Fix | None:
    """The move to the oldest later torch against which nothing is known on this GPU, or else the newest earlier one."""
    current = facts.about("torch").version
    if not current:
        return None
    known = {subject: fact for subject, fact in facts.known.items() if kind_of(subject) in ("gpu", "host")}
    machine = Facts("", known, complete=True)
    listed = Releases(index, machine).listed("torch")
    for version in [each for each in listed if each >= current] + [each for each in reversed(listed) if each < current]:
        report = check_facts(machine.updated([Fact.exact("torch", str(version))]), index)
        if not any(map(concerns_gpu, report.findings)):
            return None if version == current else Fix(require=(f"torch =={version.major}.{version.minor}.*",))
    return None
