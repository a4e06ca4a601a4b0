"""The surfaces of successive releases, reduced to what changed."""

from __future__ import annotations

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from packaging.version import Version

from compatcheck._model.errors import CompatcheckError
from compatcheck_scrapers.api_history.surface import Library, Names, Surface

# The states of a scope: from which series on, and its names there. None where the scope does not exist.
_Steps = list[tuple[str, Names | None]]
# A name that could not be seen for a while, and then could again, was there throughout.
_UNSEEN = re.compile(r"(\+\S+)(?: \?\S+ \+\S+)+")
_LACKING = re.compile(r"[-~?](\S+)(?: [-~?]\S+)*")
_PRIVATE = re.compile(r"(^|\.)_[^_]")
# In how many modules a name must have changed to be taken for an import of theirs.
_FEW, _MANY = 4, 25


def changes_text(library: Library, releases: Iterable[tuple[Version, Surface]]) -> str:
    """The contents of a file under `data/api/`."""
    if library.assembled_from:
        releases = _with_unvisited_modules(list(releases))
    read, scopes = _steps_by_scope(library, releases)
    if len(read) < 2:
        raise CompatcheckError("fewer than two of its releases could be read")
    changes = {scope: dict(_changed(steps)) for scope, steps in scopes.items()}
    spread = Counter(name for scope, names in changes.items() if scope.startswith("module ") for name in names)
    owners = defaultdict(list)
    for scope, changed in changes.items():
        kind, _, owner = scope.partition(" ")
        is_leaf = kind == "module" and owner.count(".") > 1 and f"package {owner}" not in scopes
        alike = defaultdict(list)
        for name, states in changed.items():
            if _is_worth_keeping(library, scope, name, states, spread=spread[name], is_leaf=is_leaf):
                alike[with_doubt(library, scope, name, states)].append(name)
        for states, names in alike.items():
            owners[kind, states, " ".join(names)].append(owner or ".")
    rows = [f"{kind}\t{' '.join(sorted(each))}\t{states}\t{names}" for (kind, states, names), each in owners.items()]
    heading = "releases\t" + " ".join(f"{series}={version}" for series, version in read.items())
    return "\n".join([heading, *sorted(rows), ""])


def with_doubt(library: Library, scope: str, name: str, states: str) -> str:
    """The states, with `?` wherever a name that `unsure` matches seemed to be lacking."""
    kind, _, owner = scope.partition(" ")
    if kind in ("module", "package") and library.unsure and re.search(library.unsure, f"{owner}.{name}"):
        return _LACKING.sub(r"?\1", states)
    return states


def _with_unvisited_modules(releases: list[tuple[Version, Surface]]) -> Iterator[tuple[Version, Surface]]:
    """The same releases. Where one may have a module that was walked only in others, its names there are unknown."""
    scopes = {scope for _, surface in releases for scope in surface}
    for version, surface in releases:
        unvisited = [scope for scope in scopes - surface.keys() if _may_exist(scope.partition(" ")[2], surface)]
        yield version, surface | {scope: Names(open=True) for scope in unvisited}


def _may_exist(module: str, surface: Surface) -> bool:
    """False if the nearest module above this one that was walked or listed lacks it."""
    while module:
        module, _, name = module.rpartition(".")
        if above := surface.get(f"module {module}") or surface.get(f"package {module}"):
            return above.state(name) != "-"
    return False


def _steps_by_scope(
    library: Library, releases: Iterable[tuple[Version, Surface]]
) -> tuple[dict[str, Version], dict[str, _Steps]]:
    """The release that was read for each series, and the steps of each scope."""
    read: dict[str, Version] = {}
    scopes: dict[str, _Steps] = {}
    for version, surface in releases:
        series = ".".join(map(str, library.series(version)))
        for scope in surface.keys() - scopes.keys():
            scopes[scope] = [(next(iter(read)), None)] if read else []
        for scope, steps in scopes.items():
            if not steps or steps[-1][1] != surface.get(scope):
                steps.append((series, surface.get(scope)))
        read[series] = version
    return read, scopes


def _is_worth_keeping(library: Library, scope: str, name: str, states: str, *, spread: int, is_leaf: bool) -> bool:
    """False for the bulk that nobody outside uses: modules' own imports, and helpers that only ever arrived.

    `spread` is the number of modules in which the name changed. `is_leaf` is set for a deep module that is no package.
    """
    kind, _, owner = scope.partition(" ")
    is_private = name[0] == "_" or bool(_PRIVATE.search(owner))
    is_inner = bool(library.inner and re.search(library.inner, owner))
    remains = states.rpartition(" ")[2].startswith("+")
    if kind in ("class", "def"):
        return not (is_private and remains)
    if library.assembled_from:
        is_unread = bool(library.unread and re.search(library.unread, owner))
        return not is_private and not is_unread and not (is_inner and remains)
    if kind == "package":
        return True
    if is_inner:
        return spread < _FEW and not remains
    return not (is_leaf and spread >= _MANY)


def _changed(steps: _Steps) -> Iterator[tuple[str, str]]:
    """Each name with its states, less those that the scope always had, which cannot explain an error."""
    existing = [names.sure for _, names in steps if names]
    for name in sorted(set.union(*existing) - set.intersection(*existing)):
        if not name.startswith("__") or name == "__version__":
            states = [(series, names.state(name) if names else "~") for series, names in steps]
            runs = itertools.groupby(states, key=lambda pair: pair[1])
            marks = _UNSEEN.sub(r"\1", " ".join(state + next(run)[0] for state, run in runs))
            if "-" in marks or "?" in marks:
                yield name, marks
