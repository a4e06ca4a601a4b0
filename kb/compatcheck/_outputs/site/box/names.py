"""The history of names for the browser: one file for each library, and the tables that say which to load."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from compatcheck._advice.installers.shell import command_line
from compatcheck._knowledge.history import library_modules
from compatcheck._knowledge.index.read import Index
from compatcheck._outputs.site.addresses import removals_path


def name_tables(index: Index) -> dict[str, object]:
    libraries = _libraries(index)
    return {
        "libraryByModule": index.history.library_by_module,
        "libraries": libraries,
        "removals": {library: removals_path(library) for library in libraries},
        "short": index.document("errors")["short"],
        "providers": index.document("modules").get("providers", {}),
        "install": command_line(["pip", "install"]),
    }


def history_files(index: Index) -> Iterator[tuple[str, object]]:
    """Each library's text, and then `owners`: the libraries that have a class or function, which errors leave out."""
    owners: dict[str, set[str]] = defaultdict(set)
    for library in _libraries(index):
        history = index.history.file(library)
        yield f"names/{library}", history.text
        for change in history.changes:
            if change.kind in ("class", "def"):
                owners[library].update(change.owners.replace(".", " ").split())
    yield "owners", {library: f" {' '.join(sorted(names))} " for library, names in owners.items()}


def _libraries(index: Index) -> dict[str, list[str]]:
    """The modules of each library. A repository is left out: no pasted text shows that a `utils` is its own."""
    return {name: modules for name, modules in library_modules(index).items() if modules or name == "python"}
