"""Reads a distribution's RECORD, the list of the files that it installed."""

from __future__ import annotations

import re
from typing import NamedTuple

from compatcheck._inputs.environment.metadata import read_metadata_file

BINARY_SUFFIX = r"\.(?:so(?:\.\d+)*|pyd|dll|dylib)"
_DIGEST_AND_SIZE = r",([^,\n]*),(\d{0,18})"
_ANY_ROW = re.compile(rf'\n(?:"((?:[^"\n]|"")+)"|([^,\n]+)){_DIGEST_AND_SIZE}')
_TOP_LEVEL = re.compile(r"\n(\w+)(?:/|\.py,)")
_BINARY_END = re.compile(rf"{BINARY_SUFFIX},")


class RecordedFile(NamedTuple):
    """`path` has forward slashes, and starts from the folder that holds the metadata. `size` is 0 if not stated."""

    path: str
    digest: str
    size: int


class RecordFile:
    """The RECORD in a metadata folder; empty if there is none.

    An environment lists some 100,000 files, so the rows that are asked for are picked from the text unparsed.
    """

    def __init__(self, metadata_folder: str) -> None:
        self._text = "\n" + read_metadata_file(f"{metadata_folder}/RECORD").replace("\\", "/")

    def files(self) -> list[RecordedFile]:
        return [_recorded(*row) for row in _ANY_ROW.findall(self._text)]

    def matching(self, path_pattern: str) -> list[RecordedFile]:
        """The files whose whole path matches a regular expression, which must have no groups and match no comma."""
        rows = re.findall(rf"\n({path_pattern}){_DIGEST_AND_SIZE}", self._text)
        return [_recorded("", *row) for row in rows]

    def binaries(self) -> list[RecordedFile]:
        """Extension modules and shared libraries."""
        starts = (self._text.rfind("\n", 0, end.start()) for end in _BINARY_END.finditer(self._text))
        rows = (_ANY_ROW.match(self._text, start) for start in starts)
        return [_recorded(*row.groups("")) for row in rows if row]

    def top_level_names(self) -> set[str]:
        """The folders and modules that lie beside the metadata folder."""
        return set(_TOP_LEVEL.findall(self._text))


def _recorded(quoted_path: str, plain_path: str, digest: str, size: str) -> RecordedFile:
    return RecordedFile(plain_path or quoted_path.replace('""', '"'), digest, int(size or 0))
