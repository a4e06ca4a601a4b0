"""What `env --verify-plan` and `lock --online` do with a report. Both use the network."""

from __future__ import annotations

import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from compatcheck._advice.plan import locked
from compatcheck._advice.plan.dry_run import Installer
from compatcheck._advice.plan.planner import Planner
from compatcheck._advice.plan.trial import Trials, is_too_large
from compatcheck._advice.plan.upgrade import Upgrade
from compatcheck._advice.plan.verifying import Verification
from compatcheck._advice.throwaway import CouldNotAsk, NotInstallable, Terms
from compatcheck._checks.records import without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Facts
from compatcheck._model.inert import inert
from compatcheck._model.progress import Progress
from compatcheck._model.report import Report

_MOST_RESOLVED = 3


@dataclass(frozen=True)
class Online:
    index: Index
    ignore: Collection[str]
    keep: Collection[str]
    upgrade: Upgrade
    progress: Progress

    def of_environment(self, report: Report) -> Report:
        """The report with a plan that was tried. The verdict needs no index, so a failure to ask one is a note."""
        assert report.facts.installation
        if self.upgrade.python:
            return self._untried(report, "The plan was not tried, as it is for another Python.")
        # uv finds the settings that the printed command would.
        terms = Terms(report.facts.installation.python, options=(f"--directory={Path.cwd()}",))
        trials = self._trials(report.facts, terms)
        try:
            return self._verified(self._with_upgrade_read(report, trials), trials)
        except (CouldNotAsk, OSError) as error:
            return self._untried(report, f"The plan was not tried: {inert(str(error))}")

    def of_file(self, report: Report) -> Report:
        """The report on what the file installs, with a plan that was tried. Raises `CouldNotAsk`."""
        if reason := locked.reason_not_to_install(report.facts):
            return self._untried(report, f"The file was not installed, as {reason}.")
        terms = locked.terms_for(report.facts, self.index)
        try:
            with locked.installed(report.facts, terms, self.index, self.ignore, self.progress) as result:
                return self._verified(locked.as_the_file_s(result, report), self._trials(result.facts, terms))
        except NotInstallable as failure:
            refused = locked.with_refusal(report, failure.refusal, terms, self._resolving_bounds(report, terms))
            refused = without_ignored(refused, self.ignore)
            return self._untried(refused, "The packages' code was not read, as they could not be installed.")

    def _resolving_bounds(self, report: Report, terms: Terms) -> list[str]:
        """The clauses of the first plan under which the file can be resolved; none if there is no such plan."""
        for candidate in itertools.islice(self._planner(report).candidates(), _MOST_RESOLVED):
            if candidate.plan and locked.resolves_with(candidate.plan, report.facts, terms):
                changes = candidate.state.changes.values()
                return [f"{each.name} {'absent' if each.specifiers is None else each.specifiers}" for each in changes]
        return []

    def _trials(self, facts: Facts, terms: Terms) -> Trials:
        return Trials(facts, Installer(facts, terms), self.index, self.ignore, self.progress)

    def _with_upgrade_read(self, report: Report, trials: Trials) -> Report:
        """The report with what the files of the upgraded packages show."""
        plan = self._planner(report).upgrade_alone()
        if not plan:
            return report
        try:
            releases = trials.releases_after(plan)
            with trials.result(plan, releases) as result:
                read = [each.subject for each in releases if not is_too_large(each.subject, self.index)]
                return self.upgrade.as_read(report, result, read)
        except NotInstallable:
            return report  # the plan's own trial will say why

    def _verified(self, report: Report, trials: Trials) -> Report:
        if not report.findings and not self.upgrade.changes:
            return report
        return Verification(report, trials, self.index, self.ignore, self.keep, self.upgrade).verified()

    def _untried(self, report: Report, note: str) -> Report:
        return self._planner(replace(report, notes=(*report.notes, note))).planned()

    def _planner(self, report: Report) -> Planner:
        return Planner(report, self.index, self.ignore, self.keep, self.upgrade)
