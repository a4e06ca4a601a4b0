"""Reads and checks the text of one `api/LIBRARY.txt`. docs/api-history.md gives the format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from compatcheck._model.errors import InputError

_NUMBER = r"\d{1,9}(?:\.\d{1,9})*"
_HEADING = re.compile(
    rf"releases\t{_NUMBER}={_NUMBER}(?:\.post\d{{1,9}})?(?: {_NUMBER}={_NUMBER}(?:\.post\d{{1,9}})?)*"
)
_KINDS = ("package", "module", "class", "def")


class Change(NamedTuple):
    """One line: under each of `owners`, each of `names` went through `states`. All three are words parted by spaces."""

    kind: str
    owners: str
    states: str
    names: str


@dataclass(frozen=True)
class HistoryFile:
    """`releases` holds `SERIES=RELEASE` for each release that was read. `modules` are the library's top-level ones."""

    modules: Sequence[str]
    releases: str
    changes: Sequence[Change]

    @property
    def text(self) -> str:
        return "\n".join([f"releases\t{self.releases}", *map("\t".join, self.changes), ""])

    @property
    def digest(self) -> str:
        import hashlib

        return hashlib.sha256(self.text.encode()).hexdigest()


def parse_history(text: str, modules: Sequence[str]) -> HistoryFile:
    """The file's contents. InputError names the first line that is malformed."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines or not _HEADING.fullmatch(lines[0][1]):
        raise InputError("should begin with 'releases', a tab, and pairs such as 1.0=1.0.4")
    releases = lines[0][1].partition("\t")[2]
    series = [pair.partition("=")[0] for pair in releases.split()]
    if series != sorted(set(series), key=lambda each: [int(part) for part in each.split(".")]):
        raise InputError(f"line {lines[0][0]}: list each series once, oldest first")
    places = {each: place for place, each in enumerate(series)}
    changes, sound_states = [], set()
    for number, line in lines[1:]:
        fields = line.split("\t")
        if len(fields) != len(Change._fields) or fields[0] not in _KINDS or not all(fields):
            raise InputError(f"line {number}: should be a kind, owners, states and names, parted by tabs")
        change = Change(*fields)
        if change.states not in sound_states and not _are_sound(change.states, places):
            raise InputError(
                f"line {number}: states are such as '+{series[0]} -{series[-1]}', from the first series on"
            )
        sound_states.add(change.states)
        changes.append(change)
    return HistoryFile(modules, releases, changes)


def _are_sound(states: str, places: dict[str, int]) -> bool:
    """True if the states begin at the first series, go forward, and give the name to some release."""
    words = states.split()
    if not all(word[0] in "+-?~" and word[1:] in places for word in words):
        return False
    order = [places[word[1:]] for word in words]
    return order[:1] == [0] and order == sorted(set(order)) and any(word[0] == "+" for word in words)
