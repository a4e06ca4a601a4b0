"""Checks a candidate against the records, the pairings and the code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from compatcheck._advice.resolve.request import Candidate
from compatcheck._advice.resolve.solver import Solver
from compatcheck._advice.throwaway import throwaway
from compatcheck._checks.code import with_code
from compatcheck._checks.records import check_facts, without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.progress import Progress
from compatcheck._model.report import Finding, Location, Report


@dataclass(frozen=True)
class Checked:
    """`modules` are the top-level modules that the packages installed, and None if they were not installed."""

    candidate: Candidate
    report: Report
    modules: frozenset[str] | None = None


Check = Callable[[Candidate], Checked]


@dataclass(frozen=True)
class Judge:
    """`surroundings` hold all but the Python and the packages: the machine, the checkout and its code."""

    surroundings: Facts
    index: Index
    solver: Solver
    ignore: Sequence[str]
    progress: Progress

    def facts(self, candidate: Candidate) -> Facts:
        packages = (Fact.exact(name, release.version) for name, release in candidate.solution.releases.items())
        return replace(self.surroundings, complete=True).updated([Fact.series("python", candidate.python), *packages])

    def by_versions(self, candidate: Candidate) -> Checked:
        return Checked(candidate, self._report(self.facts(candidate)))

    def by_files(self, candidate: Candidate) -> Checked:
        """Installs the candidate in a throwaway folder to read its code. Raises `NotInstallable`."""
        terms = self.solver.terms(candidate.request, candidate.python)
        if not terms.interpreter:
            return self.by_versions(candidate)
        patterns = self.index.document("resolve")["without_code"]
        pins = [pin for pin in candidate.solution.pins if not any(fnmatchcase(pin, each) for each in patterns)]
        with throwaway(pins, terms, self.index, no_deps=True, progress=self.progress) as installed:
            assert installed.installation
            report = self._report(replace(self.facts(candidate), installation=installed.installation))
            prefix = installed.installation.prefix
            sites = [Path(each) for each in installed.installation.site_folders if each.startswith(prefix)]
            modules = frozenset(entry.name.partition(".")[0] for site in sites for entry in site.iterdir())
        # A requirement that uv left unmet was overridden, and the explanation says so.
        findings = tuple(_placed(each, sites) for each in report.findings if each.origin != "requirement")
        leads = tuple(_placed(each, sites) for each in report.leads)
        facts = replace(report.facts, installation=None)
        return Checked(candidate, replace(report, facts=facts, findings=findings, leads=leads), modules)

    def _report(self, facts: Facts) -> Report:
        return without_ignored(with_code(check_facts(facts, self.index), self.index), self.ignore)


def _placed(finding: Finding, sites: Sequence[Path]) -> Finding:
    """The finding with files named from site-packages on, since the throwaway folder is gone."""

    def short(file: str) -> str:
        return next((str(Path(file).relative_to(site)) for site in sites if Path(file).is_relative_to(site)), file)

    def moved(places: Sequence[Location]) -> tuple[Location, ...]:
        return tuple(replace(place, file=short(place.file)) for place in places)

    file = finding.file and short(finding.file)
    return replace(finding, file=file, chain=moved(finding.chain), also=moved(finding.also))
