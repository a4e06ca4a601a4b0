"""Makes a plan true: tries it, adds what the result calls for, and tries again. This uses the network."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from compatcheck._advice.plan.changes import Change
from compatcheck._advice.plan.dating import Dating, Guess
from compatcheck._advice.plan.planner import Candidate, Planner
from compatcheck._advice.plan.trial import Trials, in_brief, is_too_large
from compatcheck._advice.plan.upgrade import Upgrade
from compatcheck._advice.throwaway import NotInstallable
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.inert import inert
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Report

_MOST_TRIALS, _MOST_ROUNDS, _MOST_OPTIONS = 10, 5, 5


@dataclass(frozen=True)
class _Outcome:
    """How a trial went: its `fault` as a clause, if it has one, and the plan to try next, if there is any.

    `troubles` are the result's findings that the plan should not have left, and `releases` what it installed.
    """

    fault: str = ""
    troubles: tuple[Finding, ...] = ()
    sequel: Candidate | None = None
    releases: tuple[Fact, ...] = ()


class Verification:
    """Raises `CouldNotAsk` where the index or the disk fails."""

    def __init__(
        self,
        report: Report,
        trials: Trials,
        index: Index,
        ignore: Collection[str],
        keep: Collection[str],
        upgrade: Upgrade,
    ) -> None:
        self._report, self._trials, self._index = report, trials, index
        self._ignore, self._keep, self._upgrade = ignore, keep, upgrade
        self._dating = Dating(trials.terms)
        self._guesses: list[Guess] = []
        self._planner = self._guessing_planner(report, upgrade)
        self._outcomes: dict[Candidate, _Outcome] = {}

    def verified(self) -> Report:
        """The report with the first plan whose result is clean, or else with the one that leaves least."""
        candidates = self._planner.candidates()
        best = next(candidates)
        if not best.plan:
            return self._told(best)
        if by_conda := [name for name in best.state.changes if self._report.facts.about(name).conda]:
            note = f"The plan was not tried, as conda provides {', '.join(by_conda)}."
            return self._told(replace(best, notes=(*best.notes, note)))
        for candidate in itertools.islice(itertools.chain([best], candidates), _MOST_OPTIONS):
            if self._is_worth_trying(candidate, best) and (clean := self._followed(candidate)):
                return self._told(self._borne_out(clean))
        if tolerable := [each for each, outcome in self._outcomes.items() if self._is_a_gain(each, outcome)]:
            return self._told(self._borne_out(min(tolerable, key=lambda each: len(self._outcomes[each].troubles))))
        return self._told(self._planner.without_plan((*best.collisions, *self._ruled_out(None))))

    def _is_worth_trying(self, candidate: Candidate, best: Candidate) -> bool:
        return candidate.plan is not None and self._broken_cleared(candidate) >= self._broken_cleared(best)

    def _broken_cleared(self, candidate: Candidate) -> int:
        cleared = candidate.plan.clears if candidate.plan else ()
        return sum(finding.severity == "broken" and finding.id in cleared for finding in self._report.findings)

    def _is_a_gain(self, candidate: Candidate, outcome: _Outcome) -> bool:
        """True for a plan that installs, does what matters most, and leaves only risks."""
        if self._report.facts.project and any(each.origin == "requirement" for each in outcome.troubles):
            return False  # the project could not be installed afresh
        only_risks = bool(outcome.troubles) and all(each.severity != "broken" for each in outcome.troubles)
        return only_risks and bool(self._broken_cleared(candidate) or self._upgrade.changes)

    def _followed(self, first: Candidate) -> Candidate | None:
        """The plan, or one that grew from it, once its result is clean."""
        candidate: Candidate | None = first
        for _ in range(_MOST_ROUNDS):
            if not candidate or candidate in self._outcomes or len(self._outcomes) >= _MOST_TRIALS:
                return None
            outcome = self._outcomes[candidate] = self._tried(candidate)
            if not outcome.fault:
                return candidate
            candidate = outcome.sequel
        return None

    def _tried(self, candidate: Candidate) -> _Outcome:
        assert candidate.plan
        try:
            releases = self._trials.releases_after(candidate.plan)
            if harm := self._harm_in(releases):
                return _Outcome(harm)
            if unpinned := self._planner.against_pins(candidate, releases):
                names = ", ".join(change.name for change in unpinned)
                return _Outcome(f"it would also move {names}", sequel=self._planner.extended(candidate, unpinned))
            with self._trials.result(candidate.plan, releases) as result:
                return replace(self._judged(candidate, result), releases=tuple(releases))
        except NotInstallable as refusal:
            return _Outcome(f"the installer says: {inert(str(refusal)).rstrip('.')}")

    def _harm_in(self, releases: Sequence[Fact]) -> str:
        """Which package that must stay would be replaced, as a clause; empty if none."""
        for fact in releases:
            was = self._trials.facts.about(fact.subject).version
            if was and fact.version and (self._planner.must_stay(fact.subject) or was.local != fact.version.local):
                return f"it would replace {fact.subject} {was} with {fact.text}"
        return ""

    def _judged(self, candidate: Candidate, result: Report) -> _Outcome:
        assert candidate.plan
        left = [finding for finding in self._report.findings if finding.id not in candidate.plan.clears]
        troubles = tuple(
            finding
            for finding in result.findings
            if not any(_is_same(finding, other) for other in left) and not _is_pin(finding, result.facts)
        )
        if not troubles:
            return _Outcome()
        fault = f"the result would have {', '.join(finding.id for finding in troubles)}"
        onward = self._guessing_planner(replace(result, findings=troubles), Upgrade())
        options = (each.state.changes.values() for each in itertools.islice(onward.candidates(), _MOST_OPTIONS))
        all_options = itertools.chain(map(list, options), [self._requirers_moved(troubles, result.facts)])
        sequels = (self._planner.extended(candidate, changes) for changes in all_options if changes)
        return _Outcome(fault, troubles, next((each for each in sequels if each and each not in self._outcomes), None))

    def _requirers_moved(self, troubles: Sequence[Finding], after: Facts) -> list[Change]:
        """For each requirement that the result leaves unmet, a move of its owner the way that the other went."""
        changes = []
        for wanted, *requirers in (finding.subjects for finding in troubles if finding.origin == "requirement"):
            was, now = self._planner.installed(wanted), after.about(wanted).version
            for name in requirers:
                if was and now and was != now and (version := after.about(name).version):
                    changes.append(Change(name, f"{'>' if now > was else '<'}{version.public}", loose=True))
        return changes

    def _guessing_planner(self, report: Report, upgrade: Upgrade) -> Planner:
        findings = []
        for finding in report.findings:
            guesses = list(self._dating.guesses(finding, report))
            self._guesses += guesses
            fixes = [*finding.fixes, *(guess.fix for guess in guesses)]
            findings.append(replace(finding, fixes=tuple(sorted(fixes, key=_is_by_hand) if guesses else fixes)))
        leaps = {guess.fix for guess in self._guesses if guess.is_a_leap}
        return Planner(replace(report, findings=tuple(findings)), self._index, self._ignore, self._keep, upgrade, leaps)

    def _borne_out(self, candidate: Candidate) -> Candidate:
        assert candidate.plan
        outcome = self._outcomes[candidate]
        stays = {finding.id for finding in outcome.troubles}
        clears = tuple(name for name in candidate.plan.clears if name not in stays)
        notes = [
            *candidate.notes,
            *self._ruled_out(candidate),
            *filter(None, (guess.reason for guess in self._taken(candidate))),
        ]
        if named := [
            f"{each.subject} {each.text}" for each in outcome.releases if each.subject in candidate.state.changes
        ]:
            more = f" and {len(outcome.releases) - len(named)} more" if len(outcome.releases) > len(named) else ""
            notes.append(f"In the trial, the installer took {', '.join(named)}{more}.")
        if unread := [each.subject for each in outcome.releases if is_too_large(each.subject, self._index)]:
            notes.append(
                f"Too large to fetch for a trial, and judged by version alone: {in_brief(unread, self._index)}."
            )
        remaining = (f"After the plan there is a risk: {each.title} ({each.id})." for each in outcome.troubles)
        return replace(
            candidate,
            plan=replace(candidate.plan, clears=clears, verified=True),
            collisions=(*candidate.collisions, *remaining),
            notes=tuple(notes),
        )

    def _taken(self, candidate: Candidate) -> list[Guess]:
        """The guesses that a plan carries out."""
        changes = candidate.state.changes
        return [guess for guess in dict.fromkeys(self._guesses) if _carries_out(changes.get(guess.name), guess)]

    def _ruled_out(self, chosen: Candidate | None) -> list[str]:
        return [
            f"Installing {' '.join(each.plan.install)} was ruled out by a trial: {outcome.fault}."
            for each, outcome in self._outcomes.items()
            if each.plan and each != chosen
        ]

    def _told(self, chosen: Candidate) -> Report:
        """The report with this plan. A guess is shown as a fix only where the plan has borne it out."""
        taken = self._taken(chosen) if chosen.plan and chosen.plan.verified else []
        unproved = {guess.fix for guess in self._guesses} - {guess.fix for guess in taken}
        own = {(finding.id, fix) for finding in self._report.findings for fix in finding.fixes}
        refuted = {each.plan.install: outcome.fault for each, outcome in self._outcomes.items() if each.plan}
        if chosen.plan:
            refuted.pop(chosen.plan.install, None)
        report = self._planner.report_with(chosen, refuted)
        findings = (
            replace(each, fixes=tuple(fix for fix in each.fixes if fix not in unproved or (each.id, fix) in own))
            for each in report.findings
        )
        remedies = (each for each in report.remedies if each.fix not in unproved or (each.finding, each.fix) in own)
        return replace(report, findings=tuple(findings), remedies=tuple(remedies))


def _is_by_hand(fix: Fix) -> bool:
    return fix.by_hand


def _carries_out(change: Change | None, guess: Guess) -> bool:
    """True only where the guess is what bounds the package, since a wider range has not been borne out."""
    return change is not None and guess.fix.clauses[0].range in (change.specifiers or "").split(",")


def _is_same(one: Finding, other: Finding) -> bool:
    """A failure in code is named after its first missing name, which another release may change."""
    both_in_code = bool(one.chain and other.chain) and one.severity == other.severity
    return one.id == other.id or (both_in_code and len(one.subjects) > 1 and one.subjects == other.subjects)


def _is_pin(finding: Finding, facts: Facts) -> bool:
    """True for a requirement that only the user's own checkouts state, which a plan may override."""
    distributions = facts.installation.distributions if facts.installation else {}
    return finding.origin == "requirement" and all(distributions[name].source for name in finding.subjects[1:])
