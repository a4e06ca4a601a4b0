"""The public names that each release of a library removed, from the history of names."""

from __future__ import annotations

import datetime
import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from packaging.version import Version

from compatcheck._knowledge.history import DATED, listed_name
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_checkout

_KINDS = ("module", "class", "def")
_EXAMPLES = 5
_REMOVAL = re.compile(r"\+\S+ (?:\?(\S+) )?-(\S+)(?=(?:.*? \+(\S+))?)")
"""Among a line's states: where it became unknown, if it did; where it was lacking; where it came back, if it did."""


class _Place(NamedTuple):
    kind: str
    owners: tuple[str, ...]
    back: str


@dataclass(frozen=True)
class Removed:
    """Each of `owners` lost each of `names`. `back` is the release that has them again, if one does.

    A package counts as a `module`, with its submodules among its names.
    """

    kind: str
    owners: tuple[str, ...]
    back: str
    names: list[str]

    def written(self, name: str) -> str:
        """One of the names, as code has it under the owner with the shortest name."""
        owner = min(self.owners, key=len)
        return f"{owner}({name}=)" if self.kind == "def" else f"{owner}.{name}".lstrip(".")


@dataclass(frozen=True)
class Removal:
    """What `last` is the last release known to have, and `first` the first known to lack.

    It `is_exact` if no release between the two went unread.
    """

    last: str
    first: str
    is_exact: bool
    removed: list[Removed]

    @property
    def title(self) -> str:
        return f"In {self.first}" if self.is_exact else f"Between {self.last} and {self.first}"

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")

    @cached_property
    def count(self) -> int:
        return sum(len(each.owners) * len(each.names) for each in self.removed)

    @property
    def examples(self) -> list[str]:
        """A few of the names, those nearest the top of the library first."""
        names = (each.written(name) for each in self.removed for name in each.names)
        return list(itertools.islice(names, _EXAMPLES))


def removals_of(subject: str, index: Index) -> list[Removal]:
    """Newest first. Empty for a subject that has no history."""
    if listed_name(subject) not in index.history.libraries:
        return []
    history = index.history.file(listed_name(subject))
    read = dict(pair.split("=") for pair in history.releases.split())
    places = {series: place for place, series in enumerate(read)}
    labels = [_commit_or_tag(release) if is_checkout(subject) else release for release in read.values()]
    found: dict[tuple[int, int], dict[_Place, set[str]]] = defaultdict(lambda: defaultdict(set))
    for change in history.changes:
        for unknown, lacking, back in _REMOVAL.findall(change.states):
            owners, names = _public(change.owners.split()), _public(change.names.split())
            if change.kind == "def":
                names = tuple(name for name in names if name not in ("self", "cls"))
            if owners and names:
                kind = "module" if change.kind == "package" else change.kind
                place = _Place(kind, owners, labels[places[back]] if back else "")
                found[places[lacking], places[unknown or lacking] - 1][place].update(names)
    starts_as_read = [Version(series) == Version(Version(release).base_version) for series, release in read.items()]
    return [
        Removal(
            labels[last],
            labels[first],
            is_exact=first == last + 1 and starts_as_read[first] and not is_checkout(subject),
            removed=[Removed(*place, sorted(removed[place])) for place in sorted(removed, key=_top_first)],
        )
        for (first, last), removed in sorted(found.items(), key=lambda pair: pair[0], reverse=True)
    ]


def _top_first(place: _Place) -> tuple[int, int, _Place]:
    return _KINDS.index(place.kind), min(owner.count(".") for owner in place.owners), place


def _public(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(name for name in names if not name.startswith("_") and "._" not in name.removesuffix(".__init__"))


def _commit_or_tag(release: str) -> str:
    if release.startswith(DATED):
        return str(datetime.date.fromisoformat(release.removeprefix(DATED)))
    return "the main branch" if Version(release).is_postrelease else f"v{release}"
