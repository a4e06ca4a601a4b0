"""Which releases cannot load a saved model, for when the release that will load it was not given."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from packaging.ranges import VersionRange
from packaging.version import Version

from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import NO_VERSION, is_package
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.listing import first_to_last
from compatcheck._model.record import Entry, Record


def failing_releases(entries: Iterable[Entry], evaluator: Evaluator, releases: Releases) -> Iterator[str]:
    """A note for each package of which nothing is known, and on whose release a record about the model hangs."""
    failing: dict[str, VersionRange] = {}
    for entry in entries:
        if not isinstance(entry, Record) or entry.withdrawn:
            continue
        unknown = evaluator.judge(entry).unknown
        is_about_model = any(evaluator.fact(clause.subject).essential for clause in entry.clauses)
        if is_about_model and len(unknown) == 1 and is_package(name := unknown[0].subject):
            failing[name] = failing.get(name, NO_VERSION) | unknown[0].versions
    model = next((fact.file for fact in evaluator.facts.known.values() if fact.essential and fact.file), "The model")
    for name, versions in failing.items():
        spans = " and ".join(_in_words(releases.listed(name), versions))
        if spans and not evaluator.fact(name).present:
            yield f"{model} is known to fail with {name} {spans}. To check one, pass --python or --assume."


def _in_words(listed: Sequence[Version], versions: VersionRange) -> Iterator[str]:
    for fails, group in groupby(listed, key=versions.__contains__):
        run = list(group)
        if not fails:
            continue
        if run[0] == listed[0]:
            yield f"up to {run[-1]}"
        elif run[-1] == listed[-1]:
            yield f"from {run[0]} on"
        else:
            yield first_to_last(run)
