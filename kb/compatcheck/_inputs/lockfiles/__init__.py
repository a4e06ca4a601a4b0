"""Lockfiles and dependency lists as facts. A format is known by its content, never by the file's name."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

from compatcheck._inputs.lockfiles import conda_files, lists, pdm, pipenv, poetry, pylock, pyproject, uv
from compatcheck._inputs.lockfiles.graph import INSTALLERS
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Selection, Target
from compatcheck._inputs.settings import find_lockfile
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project

__all__ = ["Selection", "read_lockfile"]

Reader = Callable[[Source, Target], Listing]

_TOML = re.compile(r"^[ \t]*(\[\[?[A-Za-z][\w.\"-]*\]\]?[ \t]*(#|$)|(lock-)?version = )", re.MULTILINE)
_YAML = re.compile(
    r"^[ \t]*(dependencies|environments|packages?|channels):\s*(\n\s*-|\[|\*|\n\s+[\w-]+:)", re.MULTILINE
)


def read_lockfile(path: Path | None, index: Index, selection: Selection | None = None) -> Facts:
    """What a file selects. With a folder, or no path, the file is looked for there or in the current project."""
    if path is None or path.is_dir():
        found = find_lockfile(path, lists_too=True)
        if found is None:
            raise InputError(f"{path or Path.cwd()}: holds no lockfile or dependency list; name one")
        path = found
    source = Source.read(path)
    target = Target(selection or Selection(), source, index.aliases)
    try:
        listing = _reader(source)(source, target)
    except KeyError as error:
        raise source.error(f"the key {error} is missing; the file is damaged or cut off") from None
    except (TypeError, AttributeError, ValueError, IndexError):
        raise source.error("a value has the wrong shape; the file is damaged or cut off") from None
    target.refuse_unused(listing.kind)
    if not listing.facts:
        raise source.error(f"lists no packages for {target}")
    # Tools leave these out of a lock, and may put them in the environment all the same.
    unlisted = map(Fact.unknown, INSTALLERS if listing.complete else ())
    project = Project(listing.tool, path.parent, path, tuple(sorted(target.extras)), tuple(sorted(target.groups)))
    facts = Facts(f"{path} ({listing.kind})", complete=listing.complete, project=project)
    return facts.updated([*unlisted, *listing.facts, *target.facts()]).noting(*target.assumptions(), *listing.notes)


def _reader(source: Source) -> Reader:
    if re.match(r"\s*(\{|\[\s*\{)", source.text):
        return pipenv.read if isinstance(source.json, dict) else lists.read_json
    if _TOML.search(source.text):
        return _toml_reader(source)
    if _YAML.search(source.text):
        if "environments" in source.yaml:
            return conda_files.read_pixi
        return conda_files.read_conda_lock if "package" in source.yaml else conda_files.read_environment_file
    return lists.read


def _toml_reader(source: Source) -> Reader:
    table = source.toml
    metadata = table.get("metadata", {})
    if "lock-version" in table:
        return pylock.read
    if "version" in table:
        return uv.read
    if "lock_version" in metadata:
        return pdm.read
    if "content-hash" in metadata:
        return poetry.read
    if "project" in table or "poetry" in table.get("tool", {}) or "dependency-groups" in table:
        return pyproject.read
    if "package" in table:
        raise source.error("has packages but no [metadata] table, which comes last; the file is cut off")
    raise source.error("is TOML, but no lockfile or pyproject.toml with dependencies; name the lockfile")
