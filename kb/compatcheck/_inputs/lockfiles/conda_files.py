"""environment.yml and conda-lock.yml."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from compatcheck._inputs.conda import (
    InvalidSpecError,
    build_subject,
    channel_of,
    conda_facts,
    spec_facts,
    split_archive,
)
from compatcheck._inputs.lockfiles.graph import missing_entry
from compatcheck._inputs.lockfiles.lists import without_python
from compatcheck._inputs.lockfiles.requirements import RequirementsFiles
from compatcheck._inputs.lockfiles.source import Shape, Source, quoted
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import is_package, normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex

_ITEM = r"\s*-\s+[\"']?(?=\S)([^#\"']*[^#\"'\s])"


class _EnvironmentFile(Shape):
    """An empty value is the empty string. `dependencies` is checked by hand, since aliases can make it vast."""

    name: str = ""
    channels: tuple[str, ...] | str = ()
    dependencies: list[object] | str


class _Entry(Shape):
    name: str
    version: str
    manager: str
    platform: str
    url: str = ""
    category: str = "main"
    categories: tuple[str, ...] = ()
    dependencies: Mapping[str, object] | str = ""

    @property
    def groups(self) -> set[str]:
        return set(map(normalize, self.categories or [self.category]))


class _Channel(Shape):
    url: str


class _LockMetadata(Shape):
    platforms: tuple[str, ...]
    channels: tuple[_Channel | str, ...] = ()


class _LockVersion(Shape):
    version: str = "1"


class _Lock(Shape):
    metadata: _LockMetadata
    package: tuple[_Entry, ...]


def channel_index(channel: str) -> PackageIndex:
    return PackageIndex(channel_of(channel), role="channel")


def archive_facts(source: Source, address: str, target: Target, known: Iterable[str] = ()) -> list[Fact]:
    try:
        return conda_facts(*split_archive(address), target.aliases, list(known), channel=address)
    except InvalidSpecError:
        raise source.error("the address of a conda package does not end in its name, version and build") from None


def read_environment_file(source: Source, target: Target) -> Listing:
    """conda's packages, and over them pip's, which runs later."""
    if not isinstance(source.yaml, dict) or "dependencies" not in source.yaml:
        raise source.error("has no `dependencies`, so it is no environment.yml; name the file that lists the packages")
    file = source.shaped(_EnvironmentFile, source.yaml)
    specs, pip_lists = _split_dependencies(source, file.dependencies or [])
    lines = source.lines_of(_ITEM)
    facts, dependencies = [], []
    for spec in specs:
        found, declared = read_spec(source, spec, lines.get(spec), target)
        facts += found
        dependencies += declared
    by_name = {fact.subject: fact for fact in without_python(facts, target)}
    channels = [file.channels] if isinstance(file.channels, str) else file.channels
    indexes = [channel_index(channel) for channel in channels if channel]
    notes, direct, hidden = [], set[str](), set[str]()
    unnamed: list[Dependency] = []
    if len(pip_lists) > 1:
        notes.append(f"Read all {len(pip_lists)} `pip:` lists; conda itself may keep only the last.")
    for listed in pip_lists:
        files = RequirementsFiles(target)
        files.read(source, ((lines.get(text), text) for text in listed))
        pip = files.listing("pip list")
        _install_over(by_name, pip.facts)
        notes += pip.notes
        unnamed += pip.unnamed
        dependencies += pip.declared.dependencies
        indexes += pip.declared.indexes
        direct.update(pip.direct)
        hidden.update(pip.hidden)
    return Listing(
        "environment.yml",
        list(by_name.values()),
        tool="conda",
        notes=notes,
        declared=Declared(dependencies, indexes),
        environment=file.name or None,
        direct=direct,
        unnamed=unnamed,
        hidden=[name for name in hidden if not by_name[name].version],
    )


def read_spec(source: Source, spec: str, line: int | None, target: Target) -> tuple[list[Fact], list[Dependency]]:
    try:
        facts = [source.place(fact, line) for fact in spec_facts(spec, target.aliases)]
    except InvalidSpecError:
        raise source.error(f"{quoted(spec)} is not a conda package", line) from None
    return facts, [_conda_dependency(fact, spec) for fact in facts if is_package(fact.subject)]


def _split_dependencies(source: Source, items: list[object] | str) -> tuple[list[str], list[list[str]]]:
    """conda's specs, and each distinct `pip:` list."""
    source.within_limit(items)
    pip_lists = {id(item["pip"]): item["pip"] or [] for item in items if isinstance(item, dict) and "pip" in item}
    specs = [item for item in items if not (isinstance(item, dict) and "pip" in item)]
    lists = [items if isinstance(items, str) else specs, *pip_lists.values()]
    if not all(isinstance(each, list) and all(isinstance(item, str) for item in each) for each in lists):
        line = source.lines_of(r"\s*(dependencies):").get("dependencies")
        raise source.error("`dependencies` holds nested lists, tables or text where a list of packages belongs", line)
    return [str(spec) for spec in specs if spec], list(pip_lists.values())


def _conda_dependency(fact: Fact, spec: str) -> Dependency:
    channel = channel_index(fact.conda_channel) if fact.conda_channel else None
    text = f"{fact.conda_channel}::{spec.rpartition('::')[2]}" if channel else spec
    return Dependency(fact.subject, text, index=channel, file=fact.file, line=fact.line, by_conda=True)


def _install_over(installed: dict[str, Fact], facts: Iterable[Fact]) -> None:
    """Replace each package that does not already satisfy pip, and forget the build of one that was conda's."""
    for fact in facts:
        earlier = installed.get(fact.subject)
        if earlier is None or (fact.present and not earlier.versions.is_subset(fact.versions)):
            if earlier and earlier.conda and (build := build_subject(fact.subject)):
                installed.pop(build, None)
            installed[fact.subject] = fact


def read_conda_lock(source: Source, target: Target) -> Listing:
    source.require_version("conda-lock.yml", source.shaped(_LockVersion, source.yaml).version, [1, 2])
    lock = source.shaped(_Lock, source.yaml)
    source.within_limit(lock.package)
    subdir = target.subdir(lock.metadata.platforms)
    entries = [entry for entry in lock.package if entry.platform == subdir]
    target.offer("group", {name for entry in entries for name in entry.groups})
    lines = _version_lines(source)
    facts = []
    for entry in sorted(entries, key=lambda entry: entry.manager == "pip"):
        if "main" in entry.groups or target.groups & entry.groups:
            facts += [source.place(fact, lines.get(entry.url)) for fact in _locked_facts(source, entry, target)]
    # Names that begin with two underscores are virtual, and pip is left out on request.
    names = {"pip", *(entry.name for entry in entries)}
    for entry in entries:
        missing = [name for name in entry.dependencies if name not in names and not name.startswith("__")]
        if missing and entry.manager == "conda":
            raise missing_entry(source, source.place(Fact.within(entry.name), lines.get(entry.url)), min(missing))
    channels = [channel_index(each if isinstance(each, str) else each.url) for each in lock.metadata.channels]
    facts = without_python(facts, target)
    return Listing(
        "conda-lock.yml", facts, complete=True, tool="conda", declared=Declared((), channels), installable=True
    )


def _locked_facts(source: Source, entry: _Entry, target: Target) -> list[Fact]:
    if entry.manager == "pip":
        return [Fact.exact(entry.name, entry.version)]
    try:
        build = split_archive(entry.url)[2]
    except InvalidSpecError:
        raise source.error("a conda package has no address; the file is damaged or cut off") from None
    return conda_facts(entry.name, entry.version, build, target.aliases, channel=entry.url)


def _version_lines(source: Source) -> dict[str, int]:
    """By each entry's address, the line of its version. The keys come in either order."""
    versions = [number for number, line in enumerate(source.lines, 1) if re.match(r"[ -]{2,4}version: ", line)]
    urls = [found[1] for line in source.lines if (found := re.match(r" {2,4}url: [\"']?([^\s\"']+)", line))]
    if len(versions) != len(urls):
        return source.lines_of(r"\s*url: [\"']?([^\s\"']+)")
    return dict(zip(urls, versions, strict=True))
