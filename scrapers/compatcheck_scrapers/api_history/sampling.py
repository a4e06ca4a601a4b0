"""Which of a library's releases are read."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path

from packaging.specifiers import SpecifierSet

from compatcheck._inputs.surfaces.states import Sample
from compatcheck._inputs.surfaces.surface import Surface, agreed
from compatcheck_scrapers.api_history.changes import loses_a_public_name
from compatcheck_scrapers.api_history.fetching import Fetcher, Release, releases_of
from compatcheck_scrapers.api_history.library import Library


def samples(library: Library, cache: Path, progress: Callable[[str], None]) -> Iterator[Sample]:
    """The first and last release of each series, and those between that it takes to place a removal. Oldest first.

    A run of series that are skipped or unreadable comes as one sample, with what its two neighbours agree on.
    """
    fetcher = Fetcher(library, cache, progress)
    by_series = itertools.groupby(releases_of(library), key=lambda release: library.series(release.version))
    every_series = [list(releases) for _, releases in by_series]
    wanted = _sampled(every_series, library.every)
    earlier: Surface = {}
    skipped: list[list[Release]] = []
    for series in every_series:
        read = _of_series(library, series, earlier, fetcher) if series in wanted else []
        if not read:
            skipped.append(series)
            continue
        if skipped and earlier:
            yield Sample(skipped[0][0].version, skipped[0][-1].version, agreed(earlier, read[0].surface))
        yield from read
        earlier, skipped = read[-1].surface, []


def _sampled(every_series: list[list[Release]], every: int) -> list[list[Release]]:
    """One in `every` of each major version's series, with its first and its last."""
    majors = [list(group) for _, group in itertools.groupby(every_series, key=lambda each: each[0].version.major)]
    return [series for major in majors for series in (*major[::every], major[-1])]


def _of_series(library: Library, series: list[Release], earlier: Surface, fetcher: Fetcher) -> list[Sample]:
    """The samples of one series. `earlier` is the surface of the release before it."""

    def read_one(places: range, before: Surface) -> tuple[int, Surface] | None:
        """The first of these releases that can be read."""
        surfaces = ((place, fetcher.surface(series[place], before)) for place in places)
        return next(((place, surface) for place, surface in surfaces if surface), None)

    def read_between(low: int, high: int) -> None:
        if loses_a_public_name(library, read[low], read[high]):
            middle = (low + high + 1) // 2
            if found := read_one(range(middle, high), read[low]) or read_one(range(low + 1, middle), read[low]):
                read[found[0]] = found[1]
                read_between(low, found[0])
                read_between(found[0], high)

    last_only = library.last_only and series[0].version in SpecifierSet(library.last_only)
    first = None if last_only else read_one(range(len(series)), earlier)
    after_first, before = (first[0], first[1]) if first else (-1, earlier)
    last = read_one(range(len(series) - 1, after_first, -1), before)
    read = dict(each for each in (first, last) if each)
    if first and last:
        read_between(first[0], last[0])
    places = sorted(read)
    starts = [0, *(place + 1 for place in places)]
    return [
        Sample(series[start].version, series[place].version, read[place])
        for start, place in zip(starts, places, strict=False)
    ]
