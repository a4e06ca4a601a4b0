"""Versions in lists of packages: `pip list`, `pip freeze`, `conda list`, and torch's copies of them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._inputs.logs.text.statements import Statement
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed
from compatcheck._inputs.package_rows import CONDA_HEADER, PIP_HEADER, Row, parse_row
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

_NAME, _VERSION = r"([A-Za-z_][\w.-]{0,80})", r"(\d{1,9}\.\d{1,9}(?!\d)[\w.+!]{0,60})"
_NAME_AND_VERSION = re.compile(rf"{_NAME} {_VERSION}", re.ASCII)
_PINNED = re.compile(rf"(?:\[pip3?\] |[-+] )?{_NAME}=={_VERSION}", re.ASCII)
_CONDA_PREFIX = re.compile(r"\[conda\] |- ")
_FOLDER = re.compile(r"([A-Z]:)?/")
_INSTALLED = re.compile(rf" {_NAME}-{_VERSION}(?= |$)", re.ASCII)


def listed_statements(text: str, vocabulary: Vocabulary, aliases: Aliases) -> Iterator[Statement]:
    """What each listed package states. A list goes on from its header while the rows fit.

    Outside a list `name 1.2` could be anything, so a row needs a version of three numbers and a known name.
    """
    inside = False
    for line in text.split("\n"):
        facts = []
        if row := _conda_row(line):
            facts = [fact for fact in row.as_conda(aliases) if fact.present]
        elif row := _pip_row(line):
            known = normalize(row.name) in vocabulary.names.get(squashed(row.name), ())
            if inside or (row.version.count(".") > 1 and (known or "==" in line)):
                facts = row.as_pip()
        elif line.startswith("Successfully installed "):
            facts = [Fact.exact(name, version) for name, version in _INSTALLED.findall(line)]
        if PIP_HEADER.match(line) or CONDA_HEADER.match(line):
            inside = True
        elif not row and not line.startswith("--"):
            inside = False
        yield from (Statement(fact, "printed") for fact in facts)


def _plausible_row(line: str) -> Row | None:
    row = parse_row(line)
    return row if row and _NAME_AND_VERSION.fullmatch(f"{row.name} {row.version}") else None


def _conda_row(line: str) -> Row | None:
    """A row of the table, or a `name=version=build` of an export."""
    prefix = _CONDA_PREFIX.match(line)
    row = _plausible_row(re.sub(r"(?<=\w)=(?=\w)", " ", line[prefix.end() :] if prefix else line, count=2))
    return row if row and row.has_build_string else None


def _pip_row(line: str) -> Row | None:
    """A pin, or a row of the table, which may end in the folder of an editable install."""
    if pinned := _PINNED.fullmatch(line):
        return Row(pinned[1], pinned[2], ())
    row = _plausible_row(line)
    if row and (not row.rest or (len(row.rest) == 1 and _FOLDER.match(row.rest[0]))):
        return row
    return None
