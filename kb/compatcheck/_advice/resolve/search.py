"""The loop: resolve, check, add the best fix as a bound, and resolve again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from compatcheck._advice.resolve.additions import with_additions, without_doubles
from compatcheck._advice.resolve.concessions import MOST_CONCESSIONS, Concessions
from compatcheck._advice.resolve.gpu import concerns_gpu
from compatcheck._advice.resolve.imported import Code
from compatcheck._advice.resolve.judging import Check, Checked, Judge
from compatcheck._advice.resolve.repairs import Repairs
from compatcheck._advice.resolve.request import Candidate, Request
from compatcheck._advice.resolve.solver import Refusals
from compatcheck._advice.throwaway import NotInstallable
from compatcheck._model.report import Finding, Report

_MOST_ADDING_ROUNDS = 4
_MOST_CHECKS_BY_VERSIONS = 30
_MOST_CHECKS_BY_FILES = 8


class Unresolvable(Exception):
    def __init__(self, request: Request, refusals: Refusals) -> None:
        self.request, self.refusals = request, refusals


@dataclass(frozen=True)
class Search:
    code: Code
    own_name: str
    judge: Judge
    concessions: Concessions
    repairs: Repairs

    def best(self, request: Request, *, read_files: bool) -> Checked:
        """The best candidate that was found, with what is still known against it. Raises `Unresolvable`."""
        checked = self._improved(self.judge.by_versions(self._completed(request)), self.judge.by_versions)
        if not read_files:
            return checked
        return self._improved(self._without_clashes(self._installed(checked.candidate)), self.judge.by_files)

    def settled(self, request: Request, first: str | None = None) -> Candidate:
        outcome = self.concessions.settled(request, first)
        if not isinstance(outcome, Candidate):
            raise Unresolvable(*outcome)
        return outcome

    def _completed(self, request: Request) -> Candidate:
        candidate = self.settled(request)
        for _ in range(_MOST_ADDING_ROUNDS):
            request = with_additions(candidate, self.code, self.judge.index, self.own_name)
            if request == candidate.request:
                break
            candidate = self.settled(request)
        return self.settled(without_doubles(candidate, self.judge.index), candidate.python)

    def _installed(self, candidate: Candidate) -> Checked:
        """The candidate checked by its files, after any package whose source fails to build has given way."""
        for _ in range(MOST_CONCESSIONS):
            try:
                return self.judge.by_files(candidate)
            except NotInstallable as error:
                refusals, pin = Refusals({candidate.python: error.refusal}), error.refusal.unbuildable
            request = self.concessions.past_failed_build(candidate.request, pin, candidate.python) if pin else None
            if not request:
                break
            candidate = self.settled(request, candidate.python)
        raise Unresolvable(candidate.request, refusals)

    def _without_clashes(self, checked: Checked) -> Checked:
        """Takes back an addition whose module another package turns out to install, as a little-known fork may."""
        overlaps = (each for each in checked.report.findings if each.id.startswith(_OVERLAP))
        clashing = {name for each in overlaps for name in each.subjects}
        imported = {each.top for each in self.code.imports}.intersection(checked.modules or ())
        for need in checked.candidate.request.needs:
            if need.standing == "added" and need.name in clashing:
                request = checked.candidate.request
                request = replace(request, needs=tuple(each for each in request.needs if each != need))
                other = self._installed(self.settled(request, checked.candidate.python))
                if imported.issubset(other.modules or ()):
                    checked = other
        return checked

    def _improved(self, checked: Checked, check: Check) -> Checked:
        checks_left = _MOST_CHECKS_BY_VERSIONS if checked.modules is None else _MOST_CHECKS_BY_FILES
        tried: set[str] = set()
        while finding := next((each for each in self._to_mend(checked.report) if each.id not in tried), None):
            tried.add(finding.id)
            for candidate in self._candidates(finding, checked):
                if not checks_left:
                    return checked
                checks_left -= 1
                try:
                    other = check(candidate)
                except NotInstallable:
                    continue
                if self._is_better(other, checked, finding):
                    checked = other
                    break
        return checked

    def _to_mend(self, report: Report) -> list[Finding]:
        """What stops the GPU, what is broken, and then what the main code or a record may run into."""
        findings = (each for each in report.findings if self._is_pressing(each) or each.origin in ("record", "pairing"))
        return sorted(findings, key=lambda finding: (not concerns_gpu(finding), finding.severity != "broken"))

    def _is_pressing(self, finding: Finding) -> bool:
        files = {finding.file, *(place.file for place in finding.chain[:1] + finding.also)}
        is_reached = not files.isdisjoint(self.code.files) and not is_own_missing_import(finding)
        return finding.severity == "broken" or concerns_gpu(finding) or is_reached

    def _candidates(self, finding: Finding, checked: Checked) -> Iterator[Candidate]:
        """A feature that the code may never use is mended only where no pin, date or Python gives way for it."""
        old, facts = checked.candidate, checked.report.facts
        if not self._is_pressing(finding):
            return self.repairs.at_no_cost(finding, old)
        return self.repairs.candidates(
            finding, old, facts, forcing=finding.severity == "broken" or concerns_gpu(finding)
        )

    def _is_better(self, new: Checked, old: Checked, finding: Finding) -> bool:
        """Whether the finding is gone at no greater cost. A package that was missing may bring faults to mend next."""
        now, before = self._to_mend(new.report), self._to_mend(old.report)
        if any(each.id == finding.id for each in now) or _count_gpu(now) > _count_gpu(before):
            return False
        if concerns_gpu(finding) or finding.id.startswith(_MISSING):
            return True
        if finding.severity == "broken":
            return _count_broken(now) <= _count_broken(before)
        return _count_broken(now) <= _count_broken(before) and len(now) < len(before)


_MISSING = "code/missing/"
_OVERLAP = "files/overlap/"


def is_own_missing_import(finding: Finding) -> bool:
    """True for a module that the project's own code may import, as against one that a package does."""
    return finding.id.startswith(_MISSING) and len(finding.subjects) == 1 and finding.severity != "broken"


def _count_broken(findings: list[Finding]) -> int:
    return sum(finding.severity == "broken" for finding in findings)


def _count_gpu(findings: list[Finding]) -> int:
    return sum(map(concerns_gpu, findings))
