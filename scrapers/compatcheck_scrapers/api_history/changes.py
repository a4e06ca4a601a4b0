"""The surfaces of successive releases, reduced to what changed."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from compatcheck._inputs.surfaces.states import Sample, changed_names
from compatcheck._inputs.surfaces.surface import Names, Surface
from compatcheck._model.errors import CompatcheckError
from compatcheck_scrapers.api_history.library import Library

_LACKING = re.compile(r"[-~?](\S+)(?: [-~?]\S+)*")
_PRIVATE = re.compile(r"(^|\.)_[^_]")
# In how many modules a name must have changed to be taken for an import of theirs.
_FEW, _MANY = 4, 25


def changes_text(library: Library, samples: Iterable[Sample]) -> str:
    """The contents of a file under `data/api/`."""
    if library.assembled_from:
        samples = _with_unvisited_modules(list(samples))
    read, changes = changed_names(samples)
    if len(read) < 2:
        raise CompatcheckError("fewer than two of its releases could be read")
    spread = Counter(name for scope, names in changes.items() if scope.startswith("module ") for name in names)
    owners = defaultdict(list)
    for scope, changed in changes.items():
        kind, _, owner = scope.partition(" ")
        is_leaf = kind == "module" and owner.count(".") > 1 and f"package {owner}" not in changes
        alike = defaultdict(list)
        for name, states in changed.items():
            if _is_worth_keeping(library, scope, name, states, spread=spread[name], is_leaf=is_leaf):
                alike[with_doubt(library, scope, name, states)].append(name)
        for states, names in alike.items():
            owners[kind, states, " ".join(names)].append(owner or ".")
    rows = [f"{kind}\t{' '.join(sorted(each))}\t{states}\t{names}" for (kind, states, names), each in owners.items()]
    heading = "releases\t" + " ".join(read)
    return "\n".join([heading, *sorted(rows), ""])


def loses_a_public_name(library: Library, earlier: Surface, later: Surface) -> bool:
    """Whether the later release lacks a name that others may well have used."""
    for scope, names in earlier.items():
        kind, _, owner = scope.partition(" ")
        if scope not in later or _PRIVATE.search(owner) or (library.inner and re.search(library.inner, owner)):
            continue
        for name in names.sure - later[scope].sure:
            # Most of what leaves a module is an import that it no longer needs, which its package never offered.
            is_offered = kind != "module" or f"package {owner}" in earlier or _left_the_library(name, earlier, later)
            if name[0] != "_" and later[scope].state(name) == "-" and is_offered:
                return True
    return False


def _left_the_library(name: str, earlier: Surface, later: Surface) -> bool:
    """Whether a class or a function of this name left the whole library."""
    return any(f"{kind} {name}" in earlier and f"{kind} {name}" not in later for kind in ("class", "def"))


def with_doubt(library: Library, scope: str, name: str, states: str) -> str:
    """The states, with `?` wherever a name that `unsure` matches seemed to be lacking."""
    kind, _, owner = scope.partition(" ")
    if kind in ("module", "package") and library.unsure and re.search(library.unsure, f"{owner}.{name}"):
        return _LACKING.sub(r"?\1", states)
    return states


def _with_unvisited_modules(samples: list[Sample]) -> Iterator[Sample]:
    """The same releases. Where one may have a module that was walked only in others, its names there are unknown."""
    scopes = {scope for sample in samples for scope in sample.surface}
    for start, release, surface in samples:
        unvisited = [scope for scope in scopes - surface.keys() if _may_exist(scope.partition(" ")[2], surface)]
        yield Sample(start, release, surface | {scope: Names(open=True) for scope in unvisited})


def _may_exist(module: str, surface: Surface) -> bool:
    """False if the nearest module above this one that was walked or listed lacks it."""
    while module:
        module, _, name = module.rpartition(".")
        if above := surface.get(f"module {module}") or surface.get(f"package {module}"):
            return above.state(name) != "-"
    return False


def _is_worth_keeping(library: Library, scope: str, name: str, states: str, *, spread: int, is_leaf: bool) -> bool:
    """False for the bulk that nobody outside uses: modules' own imports, and helpers that only ever arrived.

    `spread` is the number of modules in which the name changed. `is_leaf` is set for a deep module that is no package.
    """
    kind, _, owner = scope.partition(" ")
    is_private = name[0] == "_" or bool(_PRIVATE.search(owner))
    is_inner = bool(library.inner and re.search(library.inner, owner))
    remains = states.rpartition(" ")[2].startswith("+")
    if kind in ("class", "def"):
        return not (is_private and remains) and bool(re.search(library.objects, owner))
    if library.assembled_from:
        is_unread = bool(library.unread and re.search(library.unread, owner))
        return not is_private and not is_unread and not (is_inner and remains)
    if kind == "package":
        return True
    if is_inner:
        return spread < _FEW and not remains
    return not (is_leaf and spread >= _MANY)
