"""Finds, among a distribution's published releases, those at which a name comes and goes."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from packaging.version import Version

from compatcheck._checks.names.use import Use
from compatcheck._inputs.surfaces.on_index import PublishedReleases
from compatcheck._inputs.surfaces.surface import Surface
from compatcheck._model.bisection import bisect_releases
from compatcheck._model.facts import Truth

_MOST_PROBES = 14
"""How many releases are tried in search of one that differs from the first. Bisecting then takes a few more."""


def read_boundaries(releases: PublishedReleases, use: Use, in_use: Version | None) -> None:
    """Read releases until one has the name and one has not, and then on both sides of each change between them."""

    def lacks(version: Version) -> Truth:
        surface = releases.surface(version)
        return None if surface is None else not has_name(surface, use)

    answers = set()
    for version in itertools.islice(_probes(releases.versions, in_use), _MOST_PROBES):
        answer = lacks(version)
        if answer is None:
            continue
        answers.add(answer)
        if len(answers) == 2 or (version == in_use and not answer) or not is_provided(releases, use):
            break
    for low, high in itertools.pairwise(sorted(releases.read)):
        if lacks(low) != lacks(high):
            bisect_releases([version for version in releases.versions if low <= version <= high], lacks)


def has_name(surface: Surface, use: Use) -> bool:
    """Whether a release surely has the name. An error may name a method without its class."""
    scopes = [f"{use.kind} {use.owner}"]
    if use.kind == "def" and "." not in use.owner:
        scopes += [scope for scope in surface if scope.startswith("def ") and scope.endswith(f".{use.owner}")]
    return any(use.name in surface[scope].sure for scope in scopes if scope in surface)


def is_provided(releases: PublishedReleases, use: Use) -> bool:
    """False if the name belongs to a module that no wheel so far holds: the distribution only shares its name."""
    tops = {module.partition(".")[0] for module in releases.modules}
    return use.kind in ("class", "def") or use.dotted.partition(".")[0] in tops


def _probes(versions: Sequence[Version], in_use: Version | None) -> Iterator[Version]:
    """The releases to try, each once: the one in use, the newest, older ones in growing steps, and then the gaps."""
    older = [version for version in versions if in_use is None or version <= in_use]
    # Names go with a new series, so the last of each is likeliest to have one. Some libraries have but a few series.
    ends = list({version.release[:2]: version for version in older}.values())
    backwards = [*(ends[-1 - 2**power] for power in range(len(ends).bit_length()) if 2**power < len(ends)), *ends[:1]]
    yield from dict.fromkeys([*older[-1:], *versions[-1:], *backwards, *_halves(versions)])


def _halves(versions: Sequence[Version]) -> Iterator[Version]:
    """The middle, then the quarters, then the eighths, and so on."""
    for level in range(1, len(versions).bit_length() + 1):
        for part in range(1, 2**level, 2):
            yield versions[len(versions) * part // 2**level]
    yield from versions[:1]
