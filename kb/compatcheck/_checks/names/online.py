"""The history of a library that is not bundled, read from the user's index for just the names in question."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from packaging.version import Version

from compatcheck._checks.names.search import has_name, is_provided, read_boundaries
from compatcheck._checks.names.use import Use
from compatcheck._inputs.surfaces.on_index import MEGABYTES, Allowance, LimitReached, PublishedReleases
from compatcheck._inputs.surfaces.states import Sample, changed_names
from compatcheck._inputs.surfaces.surface import Names, Surface
from compatcheck._knowledge.history import library_of
from compatcheck._knowledge.history_file import Change, HistoryFile
from compatcheck._knowledge.history_layer import IndexWithHistories
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Facts
from compatcheck._model.progress import Progress
from compatcheck._model.report import Finding, Report
from compatcheck._system.wheels import IndexUnanswered

_MOST_LIBRARIES = 5
_MOST_NAMES = 8
_DISTRIBUTION = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")


@dataclass(frozen=True)
class Fetched:
    """`index` also holds the histories that were found. `notes` say what was read, and what stays unknown and why."""

    index: Index
    notes: tuple[str, ...]


def fetch_histories(
    index: Index, wanted: Mapping[str, Collection[Use]], facts: Facts, progress: Progress = lambda _: None
) -> Fetched:
    """The index with the history of the names that are `wanted` of each distribution. No failure to read is raised.

    `facts` give the releases in use, at which the search begins. Nothing is asked about a library that has a history,
    or that was installed from a folder or an address: one of its name on the index may be another project.
    """
    asked = {name: list(dict.fromkeys(uses)) for name, uses in wanted.items() if _may_ask(name, index, facts)}
    allowance, histories, notes = Allowance(), {}, []
    for name in list(asked)[:_MOST_LIBRARIES]:
        uses, in_use = asked[name][:_MOST_NAMES], facts.about(name).any_build.version
        releases, note = _searched(index.aliases.members(name)[0], uses, in_use, allowance, progress)
        notes.append(note)
        if releases and (history := _history(releases, uses, index)):
            histories[index.aliases.subject(name)] = history
    if others := list(asked)[_MOST_LIBRARIES:]:
        notes.append(f"One run reads the releases of {_MOST_LIBRARIES} libraries, so not those of {', '.join(others)}.")
    return Fetched(IndexWithHistories(index, histories) if histories else index, tuple(notes))


def with_boundaries(
    report: Report, index: Index, check_again: Callable[[Index], Report], progress: Progress = lambda _: None
) -> Report:
    """A report of the linker, made anew once the releases are read for each of its findings that has no boundary."""
    wanted: dict[str, list[Use]] = {}
    for finding in (*report.findings, *report.leads):
        if _lacks_a_boundary(finding):
            wanted.setdefault(finding.subjects[-1], []).extend(_uses_in(finding))
    fetched = fetch_histories(index, wanted, report.facts, progress)
    if fetched.index is not index:
        report = check_again(fetched.index)
    return replace(report, notes=(*report.notes, *fetched.notes))


def _may_ask(name: str, index: Index, facts: Facts) -> bool:
    installed = facts.installation.distributions.get(name) if facts.installation else None
    if installed and (installed.source or installed.origin):
        return False
    return bool(_DISTRIBUTION.fullmatch(name)) and index.aliases.subject(name) not in index.history.libraries


def _searched(
    distribution: str, uses: list[Use], in_use: Version | None, allowance: Allowance, progress: Progress
) -> tuple[PublishedReleases | None, str]:
    """The releases, as far as they could be read, and a note on how it went."""
    releases = None
    try:
        releases = PublishedReleases(distribution, allowance, progress)
        for use in uses:
            read_boundaries(releases, use, in_use)
    except IndexUnanswered as error:
        # uv's words may hold the address of a private index, so they stay out of the report.
        progress(f"uv: {error}")
        return releases, f"The package index did not answer for {distribution}, so its history is not known in full."
    except LimitReached as error:
        limit = f"Reading {error} would pass the download limit of {MEGABYTES} MB"
        return releases, f"{limit}, so its history is not known in full. What was read is kept for the next run."
    return releases, _outcome(distribution, releases, uses)


def _outcome(distribution: str, releases: PublishedReleases, uses: list[Use]) -> str:
    if not releases.read:
        return f"The package index has no wheel of {distribution} that can be read, so its history is not known."
    if not any(is_provided(releases, use) for use in uses):
        return f"The {distribution} on the package index has no such module, so it is another project."
    span = f"{min(releases.read)} to {max(releases.read)}" if len(releases.read) > 1 else str(*releases.read)
    note = f"Read {len(releases.read)} of the {len(releases.versions)} releases of {distribution} ({span})."
    unseen = [use.name for use in uses if not any(has_name(surface, use) for surface in releases.read.values())]
    return f"{note} None of them shows {', '.join(dict.fromkeys(unseen))}." if unseen else note


def _history(releases: PublishedReleases, uses: list[Use], index: Index) -> HistoryFile | None:
    """The history of these names alone. None if it would explain no use."""
    changing = [use for use in uses if len({has_name(surface, use) for surface in releases.read.values()}) == 2]
    read, changed = changed_names(_samples(releases, {use.name for use in changing}))
    changes = []
    for scope, names in changed.items():
        kind, _, owner = scope.partition(" ")
        changes += [Change(kind, owner or ".", states, name) for name, states in names.items()]
    modules = sorted(module for module in releases.modules if not library_of(index, module))
    return HistoryFile(modules, " ".join(read), changes) if changes else None


def _samples(releases: PublishedReleases, names: set[str]) -> Iterator[Sample]:
    after_last = None
    for version in sorted(releases.read):
        start = version if after_last is None else releases.versions[after_last]
        yield Sample(start, version, _only(names, releases.read[version]))
        after_last = releases.versions.index(version) + 1


def _only(names: set[str], surface: Surface) -> Surface:
    return {scope: Names(each.sure & names, each.perhaps & names, each.open) for scope, each in surface.items()}


def _lacks_a_boundary(finding: Finding) -> bool:
    """True for a name that one library's files were seen to lack. The id of such a finding begins with that library."""
    return finding.origin == "code" and not finding.when and finding.id.startswith(f"code/{finding.subjects[-1]}/")


def _uses_in(finding: Finding) -> Iterator[Use]:
    """What a finding of the linker lacks: the name in its error, and that at each of its other places."""
    error = finding.matched or ""
    quoted = re.findall(r"'([\w.]+)'", error)
    if error.startswith("TypeError"):
        first = f"{error.split()[1].removesuffix('()')}({quoted[0]}=)"
    else:
        first = ".".join(reversed(quoted) if error.startswith("ImportError") else quoted)
    for lacking in (first, *(place.name for place in finding.also)):
        if call := re.fullmatch(r"(?:[\w.]+\.)?(\w+)\((\w+)=\)", lacking):
            callee = f"{call[1]}.__init__" if call[1][0].isupper() else call[1]
            yield Use(kind="def", owner=callee, name=call[2], imported=False)
        elif "." in lacking:
            # A module's names include its submodules.
            owner, _, name = lacking.rpartition(".")
            yield Use(kind="module", owner=owner, name=name, imported=True)
