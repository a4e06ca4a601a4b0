"""pixi.lock, and the manifest beside it. `packages` is a pool for every environment and platform."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from compatcheck._inputs.lockfiles.conda_files import archive_facts, channel_index
from compatcheck._inputs.lockfiles.lists import without_python
from compatcheck._inputs.lockfiles.pyproject import Pyproject
from compatcheck._inputs.lockfiles.source import Shape, Source, printable, without_user
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table


class _Package(Shape):
    conda: str = ""
    pypi: str = ""
    conda_source: str = ""
    url: str = ""
    path: str = ""
    name: str = ""
    version: str = ""
    purls: tuple[str, ...] | str = ()

    @property
    def address(self) -> str:
        return self.conda or self.pypi or self.conda_source or self.url or self.path


class _Channel(Shape):
    url: str


class _Environment(Shape):
    channels: tuple[_Channel, ...] = ()
    packages: Mapping[str, tuple[_Package, ...]] | str = ""


class _Platform(Shape):
    name: str
    subdir: str = ""


class _LockVersion(Shape):
    version: str


class _Lock(Shape):
    platforms: tuple[_Platform, ...] = ()
    environments: Mapping[str, _Environment]
    packages: tuple[_Package, ...]


class _Spec(Shape):
    version: str = "*"
    build: str = ""
    channel: str = ""
    index: str = ""


class _Dependencies(Shape):
    dependencies: Mapping[str, str | _Spec] = {}
    pypi_dependencies: Mapping[str, str | _Spec] = {}


class _Feature(_Dependencies):
    target: Mapping[str, _Dependencies] = {}


class _Features(Shape):
    features: tuple[str, ...] = ()


class _Manifest(_Feature):
    feature: Mapping[str, _Feature] = {}
    environments: Mapping[str, tuple[str, ...] | _Features] = {}


class _Tools(Shape):
    pixi: _Manifest = _Manifest()


class _Pyproject(Shape):
    tool: _Tools = _Tools()


def read(source: Source, target: Target) -> Listing:
    source.require_version("pixi.lock", source.shaped(_LockVersion, source.yaml).version, [4, 5, 6, 7])
    lock = source.shaped(_Lock, source.yaml)
    source.within_limit(lock.packages)
    target.offer("environment", lock.environments)
    name = next(name for name in lock.environments if normalize(name) == target.environment)
    environment = lock.environments[name]
    subdirs = {platform.name: platform.subdir for platform in lock.platforms}
    listed = {} if isinstance(environment.packages, str) else environment.packages
    by_subdir = {subdirs.get(platform) or platform: items for platform, items in reversed(list(listed.items()))}
    pool = {entry.address: entry for entry in lock.packages}
    lines = source.lines_of(r"(?:- conda|- pypi|  url|  path): [\"']?([^\s\"']+)")
    facts = []
    for item in sorted(by_subdir[target.subdir(by_subdir)], key=lambda item: bool(item.pypi)):
        if item.address not in pool:
            archive = printable(item.address.rpartition("/")[2])
            raise source.error(f"{archive} is selected but has no entry; the lock is cut off")
        facts += [source.place(fact, lines.get(item.address)) for fact in _facts(source, pool[item.address], target)]
    dependencies = _dependencies(source, name, target)
    channels = [channel_index(channel.url) for channel in environment.channels]
    return Listing(
        "pixi.lock",
        without_python(facts, target),
        complete=True,
        tool="pixi",
        declared=Declared(dependencies, channels),
        served_by={each.name: each.index for each in dependencies if each.index},
        environment=name,
        installable=True,
    )


def _facts(source: Source, entry: _Package, target: Target) -> list[Fact]:
    if entry.address.endswith((".conda", ".tar.bz2")) and not entry.pypi:
        known = re.findall(r"pkg:pypi/([\w.-]+)", " ".join(entry.purls))
        return archive_facts(source, entry.address, target, known)
    return [Fact.exact(entry.name, entry.version)] if entry.name else []


def _dependencies(lock: Source, environment: str, target: Target) -> list[Dependency]:
    """What the manifest declares. The features of the selected environment come first, and then the default one."""
    found: list[Dependency] = []
    if source := lock.beside("pixi.toml"):
        manifest, prefix = source.shaped(_Manifest, source.toml), ""
    elif source := lock.beside("pyproject.toml"):
        manifest, prefix = source.shaped(_Pyproject, source.toml).tool.pixi, "tool.pixi."
        found += Pyproject(source).declared(target).dependencies
    else:
        return []
    found += _declared_in(source, prefix, manifest, Table(), target)
    for name, feature in manifest.feature.items():
        found += _declared_in(source, f"{prefix}feature.{name}.", feature, Table("feature", name), target)
    chosen = manifest.environments.get(environment, ())
    features = chosen.features if isinstance(chosen, _Features) else chosen
    return sorted(found, key=lambda each: (each.table.name not in features, each.table.kind != "main"))


def _declared_in(source: Source, prefix: str, feature: _Feature, table: Table, target: Target) -> Iterator[Dependency]:
    parts = {prefix: feature, **{f"{prefix}target.{name}.": part for name, part in feature.target.items()}}
    for start, part in parts.items():
        for key, specs in (("dependencies", part.dependencies), ("pypi-dependencies", part.pypi_dependencies)):
            for name, value in specs.items():
                spec = _Spec(version=value) if isinstance(value, str) else value
                subject = normalize(name)
                if key == "dependencies":
                    subject = target.aliases.conda.get(subject) or subject
                text = f"{name} {spec.version} {spec.build}".strip().removesuffix(" *")
                line = source.toml_line(f"{start}{key}.{name}")
                yield Dependency(subject, text, table, _index(spec), str(source.path), line)


def _index(spec: _Spec) -> PackageIndex | None:
    if spec.index:
        return PackageIndex(without_user(spec.index), role="explicit")
    return channel_index(spec.channel) if spec.channel else None
