"""Finds the one package, or the Python, that makes the difference between a working and a failing environment."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace

from compatcheck._lab.bench import Trial, run_trial
from compatcheck._lab.traces import modules_named, packages_in, signature_of
from compatcheck._model.aliases import Aliases
from compatcheck._model.errors import CompatcheckError
from compatcheck._model.pins import by_name
from compatcheck._model.signature import Searchable

# So many failures may lie on top of one another before the search gives up.
_LAYERS = 3


class Unexplained(CompatcheckError):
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
    for _ in range(_LAYERS):
        current = setup.pinned(*_as_in(good, blamed))
        blamed.append(_culprit(current, good, _suspects(current.run(), good, [victim, *blamed], core, aliases)))
        trial = setup.pinned(*_as_in(good, blamed)).run()
        if trial.outcome == "passes":
            return blamed[0], _as_in(good, blamed[1:])
        if trial.outcome != "fails":
            break
    raise Unexplained(f"it does not pass even with {' '.join(_as_in(good, blamed))}")


def _as_in(trial: Trial, names: Sequence[str]) -> list[str]:
    return [f"{name}=={version_in(trial, name)}" for name in names]


def _suspects(bad: Trial, good: Trial, cleared: list[str], core: Sequence[str], aliases: Aliases) -> list[str]:
    """All that differs, likeliest first. Python is last, since moving it moves packages too."""
    subjects = [*map(aliases.subject_of_module, modules_named(bad.error)), *packages_in(bad.output, aliases)]
    hinted = [name for subject in subjects for name in aliases.members(subject)]
    names = [name for name in dict.fromkeys([*hinted, *core, *good.versions]) if name in good.versions]
    return [n for n in [*names, "python"] if n not in cleared and version_in(good, n) != version_in(bad, n)]


def _culprit(setup: Setup, good: Trial, suspects: list[str]) -> str:
    """Restore ever more suspects to their working versions; the one that ends this failure is to blame."""
    signature = signature_in(setup.run())

    def persists(count: int) -> bool:
        trial = setup.pinned(*_as_in(good, suspects[:count])).run()
        if trial.outcome not in ("passes", "fails"):
            raise Unexplained(f"{trial.outcome} with {' '.join(_as_in(good, suspects[:count]))}")
        return shows(trial, [signature])

    if not suspects:
        raise Unexplained("no package differs from the working environment, other than new ones")
    if suspects[-1] == "python" and persists(len(suspects) - 1):
        return "python"
    low, high = 0, len(suspects)
    while high - low > 1:
        middle = min(2 * low or 1, (low + high) // 2)
        low, high = (middle, high) if persists(middle) else (low, middle)
    return suspects[low]
