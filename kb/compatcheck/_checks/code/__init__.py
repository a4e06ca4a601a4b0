"""Reads code to find what will fail to import, with no record and without running it. See docs/code.md."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from compatcheck._checks.code.reading import FilesRead, Reading, cached
from compatcheck._inputs.source.stamps import Stamp
from compatcheck._knowledge.index.read import Index
from compatcheck._model.aliases import Aliases
from compatcheck._model.code import OwnCode
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.listing import counted, some
from compatcheck._model.report import Finding, Report

_MOST_NAMED = 4


def with_code(report: Report, index: Index, *, installed: bool = True, progress: FilesRead = lambda _: None) -> Report:
    """The report with what the user's code shows and, unless told otherwise, what the installed packages' does."""
    facts = report.facts
    reads_installed = installed and facts.installation is not None
    if not reads_installed and not facts.code:
        return report
    inputs = _inputs(facts, index)
    readings = [_of_installed(facts, index, inputs, progress)] if reads_installed else []
    notes = [note for reading in readings for note in _notes_on_installed(reading, facts)]
    own = _of_own(facts.code, facts, index, inputs, progress) if facts.code else None
    if facts.code and own and own.starts:
        from compatcheck._checks.code.relation import as_far_as_related

        own, why_not = as_far_as_related(own, facts.code, facts, index)
        readings.append(own)
        notes += [*_notes_on_own(own, facts.code, facts), *why_not]
        report = replace(report, leads=(*report.leads, *_leads_on_unread(own, facts.code)))
    report = replace(report, notes=(*report.notes, *notes))
    failures = [failure for reading in readings for failure in reading.failures]
    if not failures and not (own and own.starts):
        return report
    from compatcheck._checks.code.merging import ordered, with_failures, with_imports

    report = with_imports(with_failures(report, failures, index), own.imported if own else {}, index)
    return ordered(report, own.used if own else ())


def _of_installed(facts: Facts, index: Index, inputs: object, progress: FilesRead) -> Reading:
    def read() -> tuple[Reading, Mapping[str, Stamp]]:
        from compatcheck._checks.code.passes import read_installed

        return read_installed(Evaluator(facts, index.aliases), index, progress)

    assert facts.installation
    return cached(facts.installation.prefix, inputs, read)


def _of_own(code: OwnCode, facts: Facts, index: Index, inputs: object, progress: FilesRead) -> Reading:
    def read() -> tuple[Reading, Mapping[str, Stamp]]:
        from compatcheck._checks.code.passes import read_own

        return read_own(code, Evaluator(facts, index.aliases), index, progress)

    return cached(f"{code} {facts.installation.prefix if facts.installation else ''}", inputs, read)


def _inputs(facts: Facts, index: Index) -> list[object]:
    """All that a reading hangs on, other than the files that it read."""
    inputs: list[object] = [sys.version, facts.complete, index.fingerprint]
    inputs += [(subject, fact.text, fact.present) for subject, fact in sorted(facts.known.items())]
    inputs += [os.environ.get(rule.get("unless_set", "")) for rule in index.document("imports")["refused_calls"]]
    if installation := facts.installation:
        inputs += [installation.site_folders, installation.startup_code, installation.builtin_modules is None]
        inputs += [(each.path, each.requested) for each in installation.distributions.values()]
    return inputs


def _notes_on_installed(reading: Reading, facts: Facts) -> Iterator[str]:
    if reading.files:
        yield f"Followed the imports of {some(reading.starts, _MOST_NAMED)} through {counted(reading.files, 'file')}."
    yield from _notes_on_unread(reading, facts)


def _notes_on_own(reading: Reading, code: OwnCode, facts: Facts) -> Iterator[str]:
    against = "against the history of each library's names"
    if reading.files:
        against = f"and the {counted(reading.files, 'installed file')} that it imports"
    yield f"Read {counted(len(reading.starts), 'file')} of your code in {code.root}, {against}."
    if not reading.is_whole:
        yield f"{code.root} holds more than can be read at once; name the folders or scripts that matter."
    yield from _notes_on_unread(reading, facts)


def _leads_on_unread(reading: Reading, code: OwnCode) -> Iterator[Finding]:
    """A lead that keeps the verdict open where a named script, or all of the named code, could not be read."""
    unread = [str(script) for script in code.scripts if str(script) in reading.unread]
    if code.named and not code.scripts and reading.unread.keys() >= set(reading.starts):
        unread = reading.starts
    if unread:
        yield Finding(
            id="code/unread",
            title=f"Not checked: {some(map(os.path.basename, unread), _MOST_NAMED)}",
            cause="The code does not parse, or is too large or too deeply nested.",
            severity="undecided",
            stage="import",
            subjects=(),
            evidence="derived",
            origin="code",
            file=unread[0],
        )


def _notes_on_unread(reading: Reading, facts: Facts) -> Iterator[str]:
    ours = f"{sys.version_info.major}.{sys.version_info.minor}"
    newer = Evaluator(facts, Aliases()).holds_all([f"python >={sys.version_info.major}.{sys.version_info.minor + 1}"])
    reasons = {
        "size": "are too large or too deeply nested",
        "syntax": f"may use syntax newer than the Python {ours} that runs compatcheck"
        if newer
        else f"do not parse as Python {ours}",
    }
    for reason, words in reasons.items():
        if files := [str(Path(*Path(file).parts[-2:])) for file, why in reading.unread.items() if why == reason]:
            yield f"What these files define and import is unknown, as they {words}: {some(files, _MOST_NAMED)}."
