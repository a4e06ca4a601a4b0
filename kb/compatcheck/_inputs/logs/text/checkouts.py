"""Where a checkout stands, by the commit, tag or date that a text gives for it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from compatcheck._inputs.models.checkout import is_tag
from compatcheck._model.facts import Fact, any_of

_HASH = re.compile(r"\b[0-9a-f]{7,40}\b", re.ASCII)

Landmarks = Sequence[Mapping[str, Any]]


def stated_checkouts(text: str, projects: Iterable[Mapping[str, Any]], banners: Mapping[str, str]) -> Iterator[Fact]:
    """A fact for each project that the text places. Of several places, only what they have in common is known."""
    hashes = set(_HASH.findall(text))
    for project in projects:
        subject, landmarks = project["subject"], project.get("landmarks", [])
        places = []
        if subject in banners:
            distinct = {match[0]: match.groupdict("") for match in re.finditer(banners[subject], text, re.ASCII)}
            places += [_banner(subject, landmarks, **groups) for groups in distinct.values()]
        places += [
            _between(subject, mark["name"], landmarks[: number + 1], landmarks[number + 1 :])
            for number, mark in enumerate(landmarks)
            if any(mark["commit"][:length] in hashes for length in range(7, 41))
        ]
        if known := [place for place in places if place]:
            yield Fact(
                subject,
                any_of(known).text,
                reached=frozenset.intersection(*(place.reached for place in known)),
                not_reached=frozenset.intersection(*(place.not_reached for place in known)),
            )


def _banner(subject: str, landmarks: Landmarks, tag: str = "", ahead: str = "", date: str = "") -> Fact | None:
    """The place that a banner states, or None for a tag that is not listed.

    `git describe` gives the last tag and how far `ahead` of it the checkout is. A bare tag may be any such place.
    """
    if date:
        day = "-".join(number.zfill(2) for number in date.split("-"))
        earlier = [mark for mark in landmarks if mark["date"] < day]
        return _between(subject, day, earlier, [mark for mark in landmarks if mark["date"] > day])
    names = [mark["name"] for mark in landmarks]
    position = next((number + 1 for number, name in enumerate(names) if name in (tag, f"v{tag}")), None)
    if position is None:
        return None
    later = list(landmarks[position:])
    while ahead != "0" and later and not is_tag(later[0]):
        del later[0]
    return _between(subject, f"{tag}-{ahead}" if ahead else tag, landmarks[:position], later)


def _between(subject: str, text: str, reached: Landmarks, not_reached: Landmarks) -> Fact:
    return Fact.placed(subject, text, (mark["name"] for mark in reached), (mark["name"] for mark in not_reached))
