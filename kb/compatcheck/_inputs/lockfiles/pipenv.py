"""Pipfile.lock: a table of pins for each category."""

from __future__ import annotations

from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact


def read(source: Source, target: Target) -> Listing:
    categories = dict(source.json)
    if "_meta" not in categories:
        raise source.error("is JSON, but neither a Pipfile.lock nor the output of `pip list --format json`")
    meta = categories.pop("_meta")
    source.require_version("Pipfile.lock", meta.get("pipfile-spec", 6), [6])
    requires = meta.get("requires", {})
    if python := requires.get("python_full_version") or requires.get("python_version"):
        target.allow_python(Fact.series("python", python))
    target.offer("group", [name for name, packages in categories.items() if packages])
    lines = source.lines_of(r'\s*"([^"]+)": \{')
    facts = []
    for category in sorted(categories, key=lambda name: name == "default"):
        source.within_limit(categories[category])
        facts += [
            source.place(Fact.within(name, package.get("version", "").strip("*")), lines.get(name))
            for name, package in categories[category].items()
            if normalize(category) in {"default", *target.groups} and target.applies(package.get("markers"))
        ]
    return Listing("Pipfile.lock", facts, complete=True, tool="pipenv")
