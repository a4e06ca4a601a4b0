"""Which distributions claim the same files, and which have lost theirs."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from compatcheck._inputs.environment.record_file import BINARY_SUFFIX, RecordFile
from compatcheck._model.facts import Distribution, FileFault

# Careless wheels install these at the top level, and nothing imports them.
_STRAYS = frozenset({"benchmarks", "build", "doc", "docs", "example", "examples", "scripts", "test", "tests", "tools"})


def file_faults(distributions: Iterable[Distribution]) -> Iterator[FileFault]:
    sharing: dict[tuple[str, str], dict[str, RecordFile]] = defaultdict(dict)
    for distribution in distributions:
        # Conda keeps the RECORD of its build, and Debian splits a wheel's files over several packages.
        if distribution.installer in ("conda", "debian", "rpm"):
            continue
        folder = os.path.dirname(distribution.path)  # noqa: PTH120
        record = RecordFile(distribution.path)
        for top in record.top_level_names() - _STRAYS:
            sharing[folder, top][distribution.name] = record
        if lost := [path for path in _vital_files(record) if not os.path.lexists(f"{folder}/{path}")]:
            yield FileFault("lost", (distribution.name,), len(lost), lost[0])
    clashes: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for (_, top), records in sorted(sharing.items()):
        if len(records) > 1:
            for names, path in _clashes(top, records):
                clashes[names].append(path)
    for names, paths in clashes.items():
        # Parts of a namespace package each bring an __init__.py, which may differ in a comment.
        if any(not path.endswith("/__init__.py") for path in paths):
            yield FileFault("overlap", names, len(paths), paths[0])


def _vital_files(record: RecordFile) -> Iterator[str]:
    """The top-level modules and the binaries. They stand for all the files: a stat for each would take seconds."""
    for file in (*record.matching(r"\w+(?:/__init__)?\.py"), *record.binaries()):
        if file.size and not file.path.startswith(".") and file.path.partition("/")[0] not in _STRAYS:
            yield file.path


def _clashes(top: str, records: dict[str, RecordFile]) -> Iterator[tuple[tuple[str, ...], str]]:
    """Code files under one top-level name that several distributions list with different contents."""
    digests: dict[str, dict[str, str]] = defaultdict(dict)
    for name, record in records.items():
        for file in record.matching(rf"{top}(?:/[^,\n]*)?(?:\.py|{BINARY_SUFFIX})"):
            if file.digest:
                digests[file.path][name] = file.digest
    for path, claims in digests.items():
        if len(set(claims.values())) > 1:
            yield tuple(sorted(claims)), path
