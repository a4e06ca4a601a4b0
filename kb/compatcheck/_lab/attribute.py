"""Finds the one package, or the Python, that makes the difference between a working and a failing environment."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compatcheck._lab.traces import last_traceback, modules_named, signature_of
from compatcheck._lab.trials import Trial, run_trial
from compatcheck._model.aliases import Aliases
from compatcheck._model.bisection import bisect
from compatcheck._model.errors import CompatcheckError
from compatcheck._model.pins import by_name
from compatcheck._model.signature import Searchable

# So many failures may lie on top of one another before the search gives up.
_MOST_STACKED_FAILURES = 3


class NoDraft(CompatcheckError):
    """A failure that discovery could not turn into a draft. The message says how far it got."""


@dataclass(frozen=True)
class Setup:
    """What a trial is made from."""

    pins: tuple[str, ...]
    script: str
    as_of: datetime.date

    def pinned(self, *pins: str) -> Setup:
        return replace(self, pins=tuple(by_name([*self.pins, *pins]).values()))

    def run(self) -> Trial:
        return run_trial(self.pins, self.script, self.as_of)


def signature_in(trial: Trial) -> str:
    return signature_of(trial.error)


def shows(trial: Trial, signatures: Sequence[str]) -> bool:
    return trial.outcome == "fails" and any(map(Searchable(trial.output).shows, signatures))


def version_in(trial: Trial, name: str) -> str | None:
    return trial.python if name == "python" else trial.versions.get(name)


def attribute(setup: Setup, good: Trial, victim: str, core: Sequence[str], aliases: Aliases) -> tuple[str, list[str]]:
    """What to blame for a setup's failure, and the pins that keep other failures behind it out of the way."""
    blamed: list[str] = []
    for _ in range(_MOST_STACKED_FAILURES):
        current = setup.pinned(*_as_in(good, blamed))
        blamed.append(_culprit(current, good, _suspects(current.run(), good, [victim, *blamed], core, aliases)))
        trial = setup.pinned(*_as_in(good, blamed)).run()
        if trial.outcome == "passes":
            return blamed[0], _as_in(good, blamed[1:])
        if trial.outcome != "fails":
            break
    raise NoDraft(f"it does not pass even with {' '.join(_as_in(good, blamed))}")


def _as_in(trial: Trial, names: Sequence[str]) -> list[str]:
    return [f"{name}=={version_in(trial, name)}" for name in names]


def _suspects(bad: Trial, good: Trial, cleared: list[str], core: Sequence[str], aliases: Aliases) -> list[str]:
    """All that differs, likeliest first. Python is last, since moving it moves packages too."""
    named = map(aliases.subject_of_module, modules_named(bad.error))
    subjects = last_traceback(bad.output, aliases).sides(named).suspects
    hinted = [name for subject in subjects for name in aliases.members(subject)]
    names = [name for name in dict.fromkeys([*hinted, *core, *good.versions]) if name in good.versions]
    return [n for n in [*names, "python"] if n not in cleared and version_in(good, n) != version_in(bad, n)]


def _culprit(setup: Setup, good: Trial, suspects: list[str]) -> str:
    """The suspect that ends this failure, as ever more of them are restored to their working versions."""
    signature = signature_in(setup.run())

    def persists(count: int) -> bool:
        trial = setup.pinned(*_as_in(good, suspects[:count])).run()
        if trial.outcome not in ("passes", "fails"):
            raise NoDraft(f"{trial.outcome} with {' '.join(_as_in(good, suspects[:count]))}")
        return shows(trial, [signature])

    if not suspects:
        raise NoDraft("no package differs from the working environment, other than new ones")
    if suspects[-1] == "python" and persists(len(suspects) - 1):
        return "python"
    still_failing, _ = bisect(range(1, len(suspects)), lambda count: not persists(count), _doubling)
    return suspects[still_failing or 0]


def _doubling(before: int | None, untried: Sequence[int], _after: int | None) -> int:
    """The next count to try. The likeliest suspects come first, so it doubles from one until halving is shorter."""
    return min(2 * before if before else 1, untried[(len(untried) - 1) // 2])
