"""pylock.toml (PEP 751): a flat list whose markers test the chosen extras and groups."""

from __future__ import annotations

from compatcheck._inputs.lockfiles.graph import merged
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.facts import Fact


def read(source: Source, target: Target) -> Listing:
    lock = source.toml
    source.require_version("pylock.toml", lock["lock-version"], [1])
    target.allow_python(Fact.within("python", lock.get("requires-python", "")))
    target.offer("extra", lock.get("extras", ()))
    target.offer("group", [*lock.get("dependency-groups", ()), *target.groups & set(lock.get("default-groups", ()))])
    if not any(map(target.applies, lock.get("environments") or [None])):
        raise source.error(f"was not locked for {target}; see --python-version and --platform")
    groups = {*lock.get("default-groups", ()), *target.groups}
    facts = merged(
        source.place(Fact.exact(package["name"], package.get("version", "")), line)
        for package, line in source.packages("packages")
        if target.applies(package.get("marker"), target.extras, groups)
    )
    return Listing("pylock.toml", facts, complete=True)
