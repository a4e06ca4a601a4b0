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
_PRIVATE = re.compile(r"(^|\.)_[^_]")
# In how many modules a name must have changed to be taken for an import of theirs.
_FEW, _MANY = 4, 25


def changes_text(library: Library, releases: Iterable[tuple[Version, Surface]]) -> str:
    """The contents of a file under `data/api/`."""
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
    if len(read) < 2:
        raise CompatcheckError("fewer than two of its releases could be read")
    changes = {scope: dict(_changed(steps)) for scope, steps in scopes.items()}
    spread = Counter(name for scope, names in changes.items() if scope.startswith("module ") for name in names)
    owners = defaultdict(list)
    for scope, changed in changes.items():
        kind, _, owner = scope.partition(" ")
        inner = kind == "module" and bool(library.inner and re.search(library.inner, owner))
        leaf = kind == "module" and owner.count(".") > 1 and f"package {owner}" not in scopes
        alike = defaultdict(list)
        for name, states in changed.items():
            remains = states.rpartition(" ")[2].startswith("+")
            # Most of the bulk is what nobody outside uses: modules' own imports, and helpers that only ever arrived.
            borrowed = spread[name] >= (_FEW if inner else _MANY) and (inner or leaf)
            helper = inner or (kind in ("class", "def") and (name[0] == "_" or bool(_PRIVATE.search(owner))))
            if not borrowed and not (helper and remains):
                alike[states].append(name)
        for states, names in alike.items():
            owners[kind, states, " ".join(names)].append(owner or ".")
    rows = [f"{kind}\t{' '.join(sorted(each))}\t{states}\t{names}" for (kind, states, names), each in owners.items()]
    heading = "releases\t" + " ".join(f"{series}={version}" for series, version in read.items())
    return "\n".join([heading, *sorted(rows), ""])


def _changed(steps: _Steps) -> Iterator[tuple[str, str]]:
    """Each name with its states. One that its scope always had cannot explain an error, and is left out."""
    existing = [names.sure for _, names in steps if names]
    for name in sorted(set.union(*existing) - set.intersection(*existing)):
        if not name.startswith("__") or name == "__version__":
            states = [(series, names.state(name) if names else "~") for series, names in steps]
            runs = itertools.groupby(states, key=lambda pair: pair[1])
            marks = _UNSEEN.sub(r"\1", " ".join(state + next(run)[0] for state, run in runs))
            if "-" in marks or "?" in marks:
                yield name, marks
