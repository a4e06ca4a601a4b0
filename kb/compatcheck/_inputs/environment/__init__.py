"""An installed environment as facts. Nothing in it is imported, and no `.pth` code runs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compatcheck._inputs.conda import conda_facts, split_archive
from compatcheck._inputs.environment.interpreter import Interpreter, choose, probe
from compatcheck._inputs.environment.metadata import distributions_in, read_metadata_file
from compatcheck._inputs.environment.ownership import file_faults
from compatcheck._inputs.machine.host import host_facts
from compatcheck._inputs.models.checkout import checkout_facts
from compatcheck._inputs.settings import project_folders
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.facts import Distribution, Fact, Facts, Installation, any_of
from compatcheck._model.project import Tool


def read_environment(python: Path | None, index: Index) -> Facts:
    """The environment of `python`, an interpreter or its folder; by default the active one."""
    executable, reason = choose(python)
    interpreter = probe(executable)
    skipped: list[str] = []
    copies: dict[str, list[Distribution]] = {}
    for folder in interpreter.path:
        for distribution in distributions_in(folder, skipped):
            copies.setdefault(distribution.name, []).append(distribution)
    loaded = {name: _loaded(found) for name, found in copies.items()}
    installation = Installation(
        python=str(executable),
        prefix=str(interpreter.prefix),
        site_folders=tuple(interpreter.path),
        markers=interpreter.markers,
        distributions={name: found[0] for name, found in loaded.items()},
        faults=tuple(file_faults(found[0] for found in loaded.values() if len(found) == 1)),
        tool=_tool(interpreter),
    )
    notes = [note for found in copies.values() for note in _notes(found)]
    if skipped:
        notes.append(f"Skipped leftovers with no usable metadata: {', '.join(skipped)}.")
    if not copies:
        notes.append("This environment holds no packages. Is it the one that you meant?")
    facts = Facts(f"{executable} ({reason})", {}, True, tuple(notes), installation=installation)
    facts = facts.updated(map(_fact, loaded.values()))
    facts = facts.updated(_conda_packages(interpreter.prefix, facts, index.aliases))
    python_fact = Fact.exact("python", interpreter.markers["python_full_version"])
    return facts.updated([python_fact, *host_facts(index), *_checkouts(installation, index)])


def _checkouts(installation: Installation, index: Index) -> Iterator[Fact]:
    """The projects behind editable installs, and the one that the command runs in, which wins."""
    editable = (Path(each.source) for each in installation.distributions.values() if each.source)
    for folder in dict.fromkeys([*editable, *reversed(list(project_folders()))]):
        yield from checkout_facts(folder, index)


def _loaded(copies: list[Distribution]) -> list[Distribution]:
    """The first folder on the path wins. Two versions recorded in that folder cannot be told apart."""
    first = os.path.dirname(copies[0].path)  # noqa: PTH120
    return list({copy.version: copy for copy in reversed(copies) if os.path.dirname(copy.path) == first}.values())  # noqa: PTH120


def _fact(candidates: list[Distribution]) -> Fact:
    fact = any_of([Fact.exact(candidate.name, candidate.version) for candidate in reversed(candidates)])
    return replace(fact, conda=fact.subject) if candidates[0].installer == "conda" else fact


def _notes(copies: list[Distribution]) -> Iterator[str]:
    first, candidates = copies[0], _loaded(copies)
    if len(candidates) > 1:
        versions = " and ".join(candidate.version for candidate in reversed(candidates))
        yield f"{first.name} is installed twice in one folder ({versions}). Uninstall both, then install it again."
    elif hidden := [copy for copy in copies if copy.version != first.version]:
        yield f"{first.name} {first.version} hides {hidden[0].version} in {Path(hidden[0].path).parent}."
    if first.source:
        yield f"{first.name} is an editable install of {first.source}; its code may differ from {first.version}."
    elif first.origin:
        yield f"{first.name} was installed from {first.origin}; its code may differ from {first.version}."


def _conda_packages(prefix: Path, facts: Facts, aliases: Aliases) -> Iterator[Fact]:
    """Conda's own list adds what has no Python metadata, and tells which packages are conda's and how built."""
    # Of `matplotlib-base` and `matplotlib`, the shorter comes last, to be the name that commands use.
    for path in sorted(prefix.glob("conda-meta/*-*-*.json"), key=lambda path: -len(split_archive(path.name)[0])):
        name, version, build = split_archive(path.name)
        found = conda_facts(name, version, build, aliases)
        if not found:
            continue
        installed = aliases.facts_about(aliases.subject(found[0].subject), facts)[0]
        if not installed.present and _still_there(path):
            yield from found
        elif installed.version and found[0].version and installed.version.release[:3] == found[0].version.release[:3]:
            yield from (replace(installed, conda=name), *found[1:])


def _still_there(entry: Path) -> bool:
    """pip can uninstall a conda package, which takes its metadata away and leaves conda's entry behind."""
    text = read_metadata_file(str(entry))
    return ".dist-info/" not in text and ".egg-info" not in text


def _tool(interpreter: Interpreter) -> Tool:
    prefix = interpreter.prefix
    if (prefix / "conda-meta").is_dir():
        return "pixi" if ".pixi" in prefix.parts else "conda"
    return "uv" if "\nuv = " in read_metadata_file(str(prefix / "pyvenv.cfg")) else "pip"
