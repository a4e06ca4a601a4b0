"""An installed environment as facts. Nothing in it is imported, and no `.pth` code runs."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compatcheck._inputs.environment.conda_meta import conda_packages, conda_program
from compatcheck._inputs.environment.file_faults import file_faults
from compatcheck._inputs.environment.interpreter import choose, probe
from compatcheck._inputs.environment.layout import read_layout, venv_settings
from compatcheck._inputs.environment.metadata import distributions_in
from compatcheck._inputs.environment.search_path import search_path
from compatcheck._inputs.machine.host import host_facts
from compatcheck._inputs.models.checkout import checkout_facts
from compatcheck._inputs.project_files import project_folders
from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Distribution, Fact, Facts, Installation, any_of
from compatcheck._model.project import Tool


def read_environment(python: Path | None, index: Index, *, may_run: bool = False) -> Facts:
    """The environment of `python`, an interpreter or its folder; by default the active one.

    One that was only found in the project is read from its files, unless the user asked for something that runs it.
    """
    choice = choose(python)
    interpreter = probe(choice.executable) if choice.trusted or may_run else read_layout(choice.executable)
    path = search_path(interpreter)
    skipped: list[str] = []
    copies: dict[str, list[Distribution]] = {}
    for folder in path.folders:
        for distribution in distributions_in(folder, skipped):
            copies.setdefault(distribution.name, []).append(distribution)
    loaded = {name: _loadable(found) for name, found in copies.items()}
    notes = [note for found in copies.values() for note in _notes(found)]
    if skipped:
        notes.append(f"Skipped leftovers with no usable metadata: {', '.join(skipped)}.")
    if not copies:
        notes.append("This environment holds no packages. Is it the one that you meant?")
    facts = Facts(f"{choice.executable} ({choice.reason})", complete=True, notes=tuple(notes))
    facts = facts.updated(map(_fact, loaded.values()))
    from_conda = list(conda_packages(interpreter.prefix, facts, index.aliases))
    installation = Installation(
        python=str(choice.executable),
        prefix=str(interpreter.prefix),
        site_folders=path.folders,
        markers=interpreter.markers,
        distributions={name: found[0] for name, found in loaded.items()},
        faults=tuple(file_faults(found[0] for found in loaded.values() if len(found) == 1)),
        tool=_tool(interpreter.prefix),
        conda_program=conda_program(interpreter.prefix),
        # The first entry for a package is the one with its files: `matplotlib-base`, and not `matplotlib`.
        conda_entries={found[0].subject: str(entry) for entry, found in reversed(from_conda)},
        standard_library=path.standard_library,
        builtin_modules=interpreter.builtin_modules,
        startup_code=path.startup_code,
    )
    facts = replace(facts, installation=installation)
    facts = facts.updated(fact for _, found in from_conda for fact in found)
    return facts.updated([_python(interpreter.version), *host_facts(index), *_checkouts(installation, index)])


def _python(version: str) -> Fact:
    return Fact.exact("python", version) if version.count(".") == 2 else Fact.series("python", version)


def _checkouts(installation: Installation, index: Index) -> Iterator[Fact]:
    """The projects behind editable installs, and the one that the command runs in, which wins."""
    editable = (Path(each.source) for each in installation.distributions.values() if each.source)
    for folder in dict.fromkeys([*editable, *reversed(list(project_folders()))]):
        yield from checkout_facts(folder, index)


def _loadable(copies: list[Distribution]) -> list[Distribution]:
    """Each version recorded in the first folder that holds any. Nothing tells which of them has its files there."""
    first = os.path.dirname(copies[0].path)  # noqa: PTH120
    return list({copy.version: copy for copy in reversed(copies) if os.path.dirname(copy.path) == first}.values())  # noqa: PTH120


def _fact(candidates: list[Distribution]) -> Fact:
    fact = any_of([Fact.exact(candidate.name, candidate.version) for candidate in reversed(candidates)])
    return replace(fact, conda=fact.subject) if candidates[0].installer == "conda" else fact


def _notes(copies: list[Distribution]) -> Iterator[str]:
    first, candidates = copies[0], _loadable(copies)
    if len(candidates) > 1:
        versions = " and ".join(candidate.version for candidate in reversed(candidates))
        yield f"{first.name} is installed twice in one folder ({versions}). Uninstall both, then install it again."
    elif hidden := [copy for copy in copies if copy.version != first.version]:
        yield f"{first.name} {first.version} hides {hidden[0].version} in {Path(hidden[0].path).parent}."
    if first.source:
        yield f"{first.name} is an editable install of {first.source}; its code may differ from {first.version}."
    elif first.origin and first.origin.endswith(".whl"):
        yield f"{first.name} was installed from {first.origin}; it may be another build than the index has."
    elif first.origin:
        yield f"{first.name} was installed from {first.origin}; its code may differ from {first.version}."


def _tool(prefix: Path) -> Tool:
    if (prefix / "conda-meta").is_dir():
        return "pixi" if ".pixi" in prefix.parts else "conda"
    return "uv" if "uv" in venv_settings(prefix) else "pip"
