"""Chooses among the records that match the same error, and puts the rest in order."""

from __future__ import annotations

from dataclasses import dataclass

from compatcheck._checks.errors.matches import Match


@dataclass(frozen=True)
class _Winner:
    """A match that is kept. `lines` holds its own and those of the matches that it displaced."""

    match: Match
    lines: set[int]

    @property
    def place(self) -> tuple[bool, int]:
        return self.match.only_warned, min(self.lines)


def one_for_each_error(matches: list[Match]) -> list[Match]:
    """The nearest match for each error, in the order of the log, which puts a root cause first. Warnings come last."""
    winners: list[_Winner] = []
    for match in sorted(matches, key=lambda match: (match.distance, match.finding.id)):
        rival = next((winner for winner in winners if _same_failure(winner.match, match)), None)
        if rival:
            rival.lines.update(match.lines)
        if not rival or _stays_beside(match, rival.match):
            winners.append(_Winner(match, set(match.lines)))
    return [winner.match for winner in sorted(winners, key=lambda winner: _place(winner, winners))]


def open_leads(leads: list[Match], established: list[Match]) -> list[Match]:
    """The leads whose error is not explained, or that could make a general answer specific. Likeliest first."""
    kept = []
    for lead in leads:
        rivals = [match for match in established if match.lines & lead.lines]
        if all(rival.distance.general and lead.is_specific for rival in rivals):
            kept.append(lead)
    return sorted(
        kept,
        key=lambda lead: (lead.distance.unconnected, lead.only_warned, min(lead.lines), lead.distance, lead.finding.id),
    )


def _same_failure(nearer: Match, other: Match) -> bool:
    """Whether they explain one line, or the nearer is about the pair, or the warning, that the other found."""
    if nearer.lines & other.lines:
        return True
    return bool(other.caller or other.only_warned) and _covers(nearer, other)


def _stays_beside(match: Match, winner: Match) -> bool:
    """Whether a match is kept though it lost: its versions are proved, and the winner's are not."""
    return not match.distance.unproved and not match.distance.general and winner.distance.unproved


def _covers(match: Match, other: Match) -> bool:
    return match.is_specific and {*other.finding.subjects} <= {*match.finding.subjects}


def _place(winner: _Winner, winners: list[_Winner]) -> tuple[bool, int]:
    """Where a finding stands. A specific one moves up to a general one about the same library."""
    covered = [other for other in winners if other.match.distance.general and _covers(winner.match, other.match)]
    return min(each.place for each in [winner, *covered])
