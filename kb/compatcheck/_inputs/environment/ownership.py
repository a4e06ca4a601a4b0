"""Which distributions claim the same files, and which have lost theirs, from their RECORD files."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._model.facts import Distribution, FileFault

_BINARY = r"\.(?:so(?:\.\d+)*|pyd|dll|dylib)"
_TOP = re.compile(r"\n(\w+)(?:/|\.py,)")
_CODE = rf"\n({{top}}(?:/[^,\n]*)?(?:\.py|{_BINARY})),([^,\n]+),"
# A package's own __init__ and its binaries stand for all its files: a stat for each would take seconds.
_ENTRY = re.compile(r"\n(\w+(?:/__init__)?\.py),[^,\n]*,[1-9]")
_BINARY_END = re.compile(rf"{_BINARY},[^,\n]*,[1-9]")
# Careless wheels install these at the top level, and nothing imports them.
_STRAYS = frozenset({"benchmarks", "build", "doc", "docs", "example", "examples", "scripts", "test", "tests", "tools"})


def file_faults(distributions: Iterable[Distribution]) -> Iterator[FileFault]:
    sharing: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for distribution in distributions:
        # Conda keeps the RECORD of its build, and Debian splits a wheel's files over several packages.
        if distribution.installer in ("conda", "debian", "rpm"):
            continue
        folder = os.path.dirname(distribution.path)  # noqa: PTH120
        record = "\n" + read_metadata_file(f"{distribution.path}/RECORD").replace("\\", "/")
        for top in set(_TOP.findall(record)) - _STRAYS:
            sharing[folder, top][distribution.name] = record
        if lost := [path for path in _vital(record) if not os.path.lexists(f"{folder}/{path}")]:
            yield FileFault("lost", (distribution.name,), len(lost), lost[0])
    clashes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (_, top), records in sorted(sharing.items()):
        for names, path in _clashes(top, records) if len(records) > 1 else ():
            clashes[names].append(path)
    for names, paths in clashes.items():
        # Parts of a namespace package each bring an __init__.py, which may differ in a comment.
        if any(not path.endswith("/__init__.py") for path in paths):
            yield FileFault("overlap", names, len(paths), paths[0])


def _vital(record: str) -> Iterator[str]:
    ends = _BINARY_END.finditer(record)
    binaries = (record[record.rfind("\n", 0, end.start()) + 1 : record.find(",", end.start())] for end in ends)
    for path in (*_ENTRY.findall(record), *binaries):
        if path[0] not in '."' and path.partition("/")[0] not in _STRAYS:
            yield path


def _clashes(top: str, records: dict[str, str]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Code files under one top-level name that several distributions list with different contents."""
    digests: dict[str, dict[str, str]] = defaultdict(dict)
    for name, record in records.items():
        for path, digest in re.findall(_CODE.format(top=top), record):
            digests[path][name] = digest
    for path, claims in digests.items():
        if len(set(claims.values())) > 1:
            yield tuple(sorted(claims)), path
