"""Versions in lists of packages: `pip list`, `pip freeze`, `conda list`, and torch's copies of them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._inputs.conda import conda_facts
from compatcheck._inputs.logs.text.statements import Statement
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

_NAME, _VERSION = r"([A-Za-z_][\w.-]{0,80})", r"(\d{1,9}\.\d{1,9}(?!\d)[\w.+!]{0,60})"
_HEADER = re.compile(r"Package Version|(# )?Name Version Build")
_PINNED = re.compile(rf"(?:\[pip3?\] |[-+] )?{_NAME}=={_VERSION}", re.ASCII)
_PIP = re.compile(rf"{_NAME} {_VERSION}(?: (?:[A-Z]:)?/\S*)?", re.ASCII)
_CONDA = re.compile(
    rf"(?:\[conda\] |- )?{_NAME}[ =]{_VERSION}[ =]((?:py|h[0-9a-f]{{7}}|cuda|cpu)\S*_\S+)(?: \S+)?", re.ASCII
)
_INSTALLED = re.compile(rf" {_NAME}-{_VERSION}(?= |$)", re.ASCII)


def listed_statements(text: str, vocabulary: Vocabulary, aliases: Aliases) -> Iterator[Statement]:
    """A list goes on from its header while the rows fit. Outside one, `name 1.2` could be anything."""
    inside = False
    for line in text.split("\n"):
        facts = []
        if row := _CONDA.fullmatch(line):
            facts = [fact for fact in conda_facts(row[1], row[2], row[3], aliases) if fact.present]
        elif (row := _PINNED.fullmatch(line)) or (row := _PIP.fullmatch(line)):
            known = normalize(row[1]) in vocabulary.names.get(squashed(row[1]), ())
            if inside or (row[2].count(".") > 1 and (known or "==" in line)):
                facts = [Fact.exact(row[1], row[2])]
        elif line.startswith("Successfully installed "):
            facts = [Fact.exact(name, version) for name, version in _INSTALLED.findall(line)]
        inside = bool(_HEADER.match(line)) or (inside and (bool(row) or line.startswith("--")))
        yield from (Statement(fact, "printed") for fact in facts)
