"""What an installer says in a log, read by the wordings in `data/installers.toml`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from packaging.ranges import VersionRange
from packaging.specifiers import InvalidSpecifier

from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.shapes.errors import Cause, Complaint
from compatcheck._model.clause import normalize, version_range

_MOST = 200
"""How many matches of one wording are looked at."""


@dataclass(frozen=True)
class Remark:
    """One sentence of an installer. `groups` holds what its wording captured, with "" for what it did not."""

    groups: Mapping[str, str]
    position: int

    def __getitem__(self, group: str) -> str:
        return self.groups.get(group, "")

    @property
    def name(self) -> str:
        return normalize(self["name"])

    @property
    def asker(self) -> str:
        """The package that wants `name`. Empty if the user does."""
        return normalize(self["by"])

    @property
    def specifiers(self) -> str:
        return specifiers_of(self["range"])

    @property
    def versions(self) -> VersionRange:
        return version_range(self.specifiers)

    @property
    def requirement(self) -> str:
        return self.name + self.specifiers


def specifiers_of(written: str) -> str:
    """A range as PEP 440 has it, from pip's `<2 and >=1`, Poetry's `1.2` or conda's `=1.2`. Empty if it is none."""
    text = written.replace(" and ", ",").replace(" ", "")
    if text[:1].isdigit():
        text = f"=={text}"
    elif re.match(r"=\d", text):
        text = f"={text.rstrip('.*')}.*"
    try:
        version_range(text)
    except InvalidSpecifier:
        return ""
    return text


class InstallerOutput:
    def __init__(self, log: Log, index: Index) -> None:
        self._text = log.text.replace("\n", " ")
        self._table = index.document("installers")

    def remarks(self, complaint: Complaint) -> list[Remark]:
        """Each remark of a kind, in the order of the wordings and then of the log."""
        return [remark for pattern in self._table["patterns"][complaint] for remark in self._matches(pattern)]

    def first(self, complaint: Complaint) -> Remark | None:
        return next(iter(self.remarks(complaint)), None)

    def causes(self) -> list[Cause]:
        """Those of the listed causes that the log shows."""
        return [cause for cause in self._table["causes"] if next(self._matches(cause["pattern"]), None)]

    def _matches(self, pattern: str) -> Iterator[Remark]:
        for word, part in self._table["parts"].items():
            pattern = pattern.replace(word, f"(?:{part})")
        for match in islice(re.finditer(pattern, self._text, re.ASCII), _MOST):
            yield Remark(match.groupdict(""), match.start())
