"""The tables that `pip list` and `conda list` print, whether saved to a file or pasted into a report."""

from __future__ import annotations

import re
from dataclasses import dataclass

from compatcheck._inputs.conda import conda_facts
from compatcheck._model.aliases import Aliases
from compatcheck._model.facts import Fact

PIP_HEADER = re.compile(r"package\s+version\b", re.IGNORECASE)
CONDA_HEADER = re.compile(r"(#\s*)?name\s+version\s+build\b", re.IGNORECASE)

_ROW = re.compile(r"(\w[\w.-]*)\s+(?:\(!\)\s+)?(\d[\w.+!-]*)(\s.*)?", re.ASCII)
_BUILD_STRING = re.compile(r"(?=.*_.)(?:py(?:pi|h|\d|_)|h[0-9a-f]{7}|cuda|cpu)\S*")


@dataclass(frozen=True)
class Row:
    """`rest` holds the words after the version: conda's build and channel, a folder, or a description."""

    name: str
    version: str
    rest: tuple[str, ...]

    @property
    def has_build_string(self) -> bool:
        return len(self.rest) in (1, 2) and bool(_BUILD_STRING.fullmatch(self.rest[0]))

    def as_pip(self) -> list[Fact]:
        return [Fact.exact(self.name, self.version)]

    def as_conda(self, aliases: Aliases) -> list[Fact]:
        build, channel, *_ = (*self.rest, "", "")
        if build == "<pip>":
            return self.as_pip()
        return conda_facts(self.name, self.version, build, aliases, channel=channel)


def parse_row(line: str) -> Row | None:
    found = _ROW.fullmatch(line)
    return Row(found[1], found[2], tuple((found[3] or "").split())) if found else None
