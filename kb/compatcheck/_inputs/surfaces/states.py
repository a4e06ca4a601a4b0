"""The states that each name goes through over the releases that were read."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from packaging.version import Version

from compatcheck._inputs.surfaces.surface import Names, Surface

# The states of a scope: from which series on, and its names there. None where the scope does not exist.
_Steps = list[tuple[str, Names | None]]
# A name that could not be seen for a while, and then could again, was there throughout.
_UNSEEN = re.compile(r"(\+\S+)(?: \?\S+ \+\S+)+")


class Sample(NamedTuple):
    """A release that was read. It stands for those from `start` on, which were not read unless that is itself."""

    start: Version
    release: Version
    surface: Surface

    @property
    def series(self) -> str:
        """`start` as a history writes it: 2.1 for 2.1.0."""
        text = self.start.base_version
        return text.removesuffix(".0") if len(self.start.release) > 2 else text


def changed_names(samples: Iterable[Sample]) -> tuple[list[str], dict[str, dict[str, str]]]:
    """`SERIES=RELEASE` for each sample, oldest first, and for each scope the states of the names that changed in it."""
    read: dict[str, Version] = {}
    scopes: dict[str, _Steps] = {}
    for sample in samples:
        for scope in sample.surface.keys() - scopes.keys():
            scopes[scope] = [(next(iter(read)), None)] if read else []
        for scope, steps in scopes.items():
            if not steps or steps[-1][1] != sample.surface.get(scope):
                steps.append((sample.series, sample.surface.get(scope)))
        read[sample.series] = sample.release
    releases = [f"{series}={release}" for series, release in read.items()]
    return releases, {scope: dict(_changed(steps)) for scope, steps in scopes.items()}


def _changed(steps: _Steps) -> Iterator[tuple[str, str]]:
    """Each name with its states, less those that the scope always had, which cannot explain an error."""
    existing = [names.sure for _, names in steps if names]
    for name in sorted(set.union(*existing) - set.intersection(*existing)):
        if not name.startswith("__") or name == "__version__":
            states = [(series, names.state(name) if names else "~") for series, names in steps]
            runs = itertools.groupby(states, key=lambda pair: pair[1])
            marks = _UNSEEN.sub(r"\1", " ".join(state + next(run)[0] for state, run in runs))
            if "-" in marks or "?" in marks:
                yield name, marks
