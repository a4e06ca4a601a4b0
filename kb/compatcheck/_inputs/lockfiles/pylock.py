"""pylock.toml (PEP 751): a flat list whose markers test the chosen extras and groups."""

from __future__ import annotations

from compatcheck._inputs.lockfiles.graph import merged
from compatcheck._inputs.lockfiles.source import Shape, Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._inputs.lockfiles.uv import served_by
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact


class _Package(Shape):
    name: str
    version: str = ""
    marker: str = ""
    index: str = ""


class _Lock(Shape):
    requires_python: str = ""
    environments: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    dependency_groups: tuple[str, ...] = ()
    default_groups: tuple[str, ...] = ()
    packages: tuple[_Package, ...] = ()


def read(source: Source, target: Target) -> Listing:
    source.require_version("pylock.toml", source.toml["lock-version"], [1])
    lock = source.shaped(_Lock, source.toml)
    target.allow_python(Fact.within("python", lock.requires_python))
    target.offer("extra", lock.extras)
    target.offer_groups([*lock.dependency_groups, *lock.default_groups], lock.default_groups)
    if lock.environments and not any(map(target.applies, lock.environments)):
        raise source.error(f"was not locked for {target}; see --python-version and --platform")
    # A default group that users are not offered stands for the project's own requirements.
    own = {name for name in lock.default_groups if name == "default" or name not in lock.dependency_groups}
    groups = target.groups.union(lock.default_groups if target.wants_default_groups else own)
    chosen = [
        (package, line)
        for package, line in zip(lock.packages, source.version_lines("packages", lock.packages), strict=True)
        if target.applies(package.marker, target.extras, groups)
    ]
    facts = merged(source.place(Fact.exact(package.name, package.version), line) for package, line in chosen)
    indexes = {normalize(package.name): package.index for package, _ in chosen if package.index}
    direct = {fact.subject for fact in facts} - indexes.keys()
    return Listing("pylock.toml", facts, complete=True, served_by=served_by(indexes, ()), direct=direct)
