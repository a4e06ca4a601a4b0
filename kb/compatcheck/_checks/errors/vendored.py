"""Keeps a fix from installing a package of which the failing code runs its own copy."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_SHORTENED = re.compile(r"\.\.\.|\u2026|[<>*]")


def sparing_copies(findings: list[Finding], log: Log, index: Index) -> list[Finding]:
    """The findings, with advice in place of each fix that would install the namesake of a copy."""
    copies = _copies(log, index) if findings else set()
    return [
        replace(finding, fixes=tuple(_sparing(fix, copies, index.aliases) for fix in finding.fixes))
        for finding in findings
    ]


def _copies(log: Log, index: Index) -> set[str]:
    """The subjects that the tracebacks show only as a copy: vendored, or a checkout outside site-packages."""

    def subject(module: str) -> str:
        return index.aliases.subject(index.aliases.subject_of_module(module))

    paths = [frame.path for traceback in log.tracebacks for frame in traceback.frames]
    errors = [traceback.error for traceback in log.tracebacks]
    vendored = set(map(subject, vocabulary_of(index).vendored.findall("\n".join([*paths, *errors]))))
    folders = {folder for traceback in log.tracebacks for folder in _own_folders(traceback)}
    installed = {package for traceback in log.tracebacks for package in traceback.packages}
    return {*vendored, *map(subject, folders)} - installed


def _own_folders(traceback: Traceback) -> Iterator[str]:
    """The folders of the modules that were loaded from outside site-packages. The script that was run is no module."""
    for depth, frame in enumerate(traceback.frames):
        is_module = depth > 0 or frame.path.endswith("/__init__.py")
        if is_module and frame.is_users and not _SHORTENED.search(frame.path):
            yield from (folder for folder in frame.path.split("/")[:-1] if folder.isidentifier() and folder != "python")


def _sparing(fix: Fix, copies: Collection[str], aliases: Aliases) -> Fix:
    copied = [clause.subject for clause in fix.clauses if aliases.subject(clause.subject) in copies]
    if not copied:
        return fix
    return Fix(
        advice=f"The traceback runs through a copy of {copied[0]} that other code carries, and installing {copied[0]}"
        f" would not change it. Update that code, or its copy, to get {' and '.join(fix.require)}."
    )
