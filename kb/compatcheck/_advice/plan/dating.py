"""Fixes worth a trial where the code shows a failure and no data says which release mends it."""

from __future__ import annotations

import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from packaging.version import Version

from compatcheck._advice.throwaway import Release, Solution, Terms, solve
from compatcheck._model.clause import is_package
from compatcheck._model.facts import Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Report


@dataclass(frozen=True)
class Guess:
    """A fix that moves the package `name`. `reason` is a sentence on where its version comes from.

    It `is_a_leap` if it may pass over changes that the user's code would have to follow.
    """

    name: str
    fix: Fix
    reason: str = ""
    is_a_leap: bool = False


class Dating:
    """Asks the index, and so may raise `CouldNotAsk`. Only wheels count, so that nothing is built to answer."""

    def __init__(self, terms: Terms) -> None:
        self._terms = replace(terms, may_build=False)
        self._release = cache(self._newest)

    def guesses(self, finding: Finding, report: Report) -> Iterator[Guess]:
        """For a failure in a package's code: the library of that package's own time, and a later release of it."""
        if not finding.chain:
            return
        importer, library = finding.subjects[0], finding.subjects[-1]
        version = report.facts.about(importer).version
        if not (version and is_package(importer)) or importer == library:
            return
        if not _moved_by(finding) and (guess := self._of_its_time(library, importer, version, report.facts)):
            yield guess
        if importer in _moved_by(finding) or finding.origin in ("requirement", "files"):
            return
        if any(importer in _moved_by(other) for other in report.findings):
            yield Guess(importer, Fix(require=(f"{importer} >{version.public}",)))
        elif (newest := self._release(importer)) and Version(newest.version) > version:
            fix = Fix(require=(f"{importer} >={Version(newest.version).public}",))
            reason = f"The plan takes {importer}'s newest release; an earlier one may do as well."
            yield Guess(importer, fix, reason, is_a_leap=True)

    def _of_its_time(self, library: str, importer: str, version: Version, facts: Facts) -> Guess | None:
        current, published = facts.about(library).version, self._release(f"{importer}=={version.public}")
        if not (is_package(library) and current and published and published.uploaded):
            return None
        day = published.uploaded
        if then := self._release(library, day):
            reason = f"{library} {then.version} was the newest release on {day}, when {importer} {version} came out."
        elif then := self._release(library, None, "--resolution=lowest"):
            reason = f"{library} {then.version} is the nearest to the time of {importer} {version} that has a wheel."
        else:
            return None
        wanted = Version(then.version).public
        if Version(wanted) == Version(current.public):
            return None
        return Guess(
            library, Fix(require=(f"{library} {'<=' if Version(wanted) < current else '>='}{wanted}",)), reason
        )

    def _newest(self, requirement: str, day: datetime.date | None = None, *options: str) -> Release | None:
        terms = replace(self._terms, as_of=day, options=(*self._terms.options, *options))
        solution = solve([requirement], terms, no_deps=True)
        return next(iter(solution.releases.values()), None) if isinstance(solution, Solution) else None


def _moved_by(finding: Finding) -> set[str]:
    return {clause.subject for fix in finding.fixes if not fix.by_hand for clause in fix.clauses}
