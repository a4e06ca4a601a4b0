"""One dependency file: its text, checked for the damage that every format can suffer, and its parsed forms."""

from __future__ import annotations

import json
import os
import re
import sys
import tomllib
from collections.abc import Collection, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from compatcheck._inputs.source.notebook import MAX_NOTEBOOK_BYTES
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact
from compatcheck._system.text import MAX_FILE_BYTES, read_text_file, text_of

MAX_ENTRIES = 50_000
STANDARD_INPUT = Path("standard input")
_MAX_LINE, _MAX_DEPTH, _MAX_ALIASES = 2**20, 50, 1000
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
_ENDLESS_NUMBER = re.compile(r"(?<!\d)\d{4000}")
_USER_PART = re.compile(r"(?<=://)(?!git@)[^/\s]*@")
_NAME_AND_VERSION = re.compile(r"[\w.,\[\]-]{1,50} ?[<>=!~^ ]{1,3} ?\d{1,4}(\.[\d*]{1,4}){0,3}", re.ASCII)
_TOML_HEADER = re.compile(r"\s*\[+([\w.\"' -]+)\]+\s*(#.*)?")
_TOML_KEY = re.compile(r"\s*[\"']?([\w.-]+)[\"']?\s*=(?!=)")
_TOML_STRING = re.compile(r"\"([^\"]*)\"|'([^']*)'")


class Shape(BaseModel):
    """The keys that are read from one table of a file. Others are left alone, and `a_b` is also spelt `a-b`."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"), validate_by_name=True, defer_build=True, frozen=True
    )


Shaped = TypeVar("Shaped", bound=Shape)


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises for a name that is too long)


def without_user(text: str) -> str:
    """The text, less the user name and password of each address in it."""
    return _USER_PART.sub("", text)


def quoted(text: str) -> str:
    """How a message refers to a line. Only a name with a version is repeated: anything else may hold a secret."""
    return repr(text) if _NAME_AND_VERSION.fullmatch(text) else "this line"


def printable(name: str) -> str:
    """A name from a file, such as a group's or a key's, cut off where it stops looking like one."""
    plain = re.findall(r"[\w.${}/ -]{0,80}", name)[0]
    return plain if plain == name else f"{plain}..."


@dataclass(frozen=True)
class Source:
    """`path` is what messages show."""

    path: Path
    text: str

    @classmethod
    def read(cls, path: Path, *, may_be_empty: bool = False, shown_as: Path | None = None) -> Source:
        limit = MAX_NOTEBOOK_BYTES if path.suffix == ".ipynb" else MAX_FILE_BYTES
        try:
            source = cls(shown_as or path, read_text_file(path, limit))
        except InputError as error:
            raise InputError(str(error).replace(str(path), str(shown_as or path))) from None
        return source._checked(may_be_empty=may_be_empty)

    @classmethod
    def from_standard_input(cls) -> Source:
        """The files that it includes are looked for from the current folder."""
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("`-` reads standard input: pipe a list in, as with `pip freeze | compatcheck lock -`")
        data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{STANDARD_INPUT}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
        return cls(STANDARD_INPUT, text_of(data))._checked(may_be_empty=False)

    def _checked(self, *, may_be_empty: bool) -> Source:
        text = self.text
        if not text.strip() and not may_be_empty:
            raise self.error("the file is empty")
        if "\0" in text:
            raise self.error("this is not a text file, or is UTF-16 with no byte-order mark; save it as UTF-8")
        if text.lstrip().startswith("version https://git-lfs"):
            raise self.error("this is a Git LFS pointer, not the file itself; run `git lfs pull`", 1)
        if conflict := _CONFLICT.search(text):
            raise self.error("an unresolved merge conflict", text.count("\n", 0, conflict.start()) + 1)
        if self.is_notebook:
            return self  # its outputs hold pictures, each on one line
        if digits := _ENDLESS_NUMBER.search(text):
            raise self.error("a number of thousands of digits", text.count("\n", 0, digits.start()) + 1)
        for number, line in enumerate(self.lines, 1):
            if len(line) > _MAX_LINE:
                raise self.error(f"longer than the limit of {_MAX_LINE // 2**20} MB for a line", number)
        return self

    @property
    def is_notebook(self) -> bool:
        return self.path.suffix.lower() == ".ipynb" or (
            self.text.lstrip().startswith("{") and '"cell_type"' in self.text
        )

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f':{line}' if line else ''}: {message}")

    def place(self, fact: Fact, line: int | None) -> Fact:
        return fact.at(str(self.path), line)

    def within_limit(self, entries: Sized) -> None:
        if len(entries) > MAX_ENTRIES:
            raise self.error(f"more than the limit of {MAX_ENTRIES:,} entries")

    def require_version(self, kind: str, version: object, known: Collection[int]) -> None:
        if str(version).partition(".")[0] not in map(str, known):
            line = next(iter(self.lines_of(r"\W*((?:lock.|pipfile-)?(?:version|spec))\W{0,9}[=:]").values()), None)
            supported = ", ".join(map(str, known))
            message = f"{kind} version {printable(str(version)[:20])} is not supported (supported: {supported})"
            raise self.error(f"{message}; upgrade compatcheck, or lock again", line)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def lines_of(self, pattern: str) -> dict[str, int]:
        """What the pattern's group captures at the start of a line, with the first line on which it does."""
        found: dict[str, int] = {}
        for number, match in enumerate(map(re.compile(pattern).match, self.lines), 1):
            if match:
                found.setdefault(match[1], number)
        return found

    def shaped(self, shape: type[Shaped], table: object) -> Shaped:
        """The table as this shape, or an error that names the first key that does not fit."""
        try:
            return shape.model_validate(table)
        except ValidationError as error:
            fault = error.errors(include_input=False)[0]
        key = printable(".".join(map(str, fault["loc"])))
        cause = f"the key {key} is missing" if fault["type"] == "missing" else f"{key or 'it'} has the wrong shape"
        raise self.error(f"{cause}; the file is damaged or cut off")

    def version_lines(self, key: str, tables: Sized) -> Sequence[int | None]:
        """For each `[[key]]` table of a TOML file, the line of its version, or else its first line."""
        self.within_limit(tables)
        found: list[int] = []
        inside = False
        for number, line in enumerate(map(str.strip, self.lines), 1):
            if line.startswith("["):
                inside = line == f"[[{key}]]"
                if inside:
                    found.append(number + 1)
            elif inside and re.match(r"version\s*=", line):
                found[-1] = number
        return found if len(found) == len(tables) else [None] * len(tables)

    def toml_line(self, key: str, string: str = "") -> int | None:
        """The line of a dotted key, or of one of the strings under it."""
        lines = self._toml_lines
        return lines.get((key, string)) or lines.get(("", string)) or lines.get((key, ""))

    @cached_property
    def _toml_lines(self) -> dict[tuple[str, str], int]:
        found: dict[tuple[str, str], int] = {}
        table = key = ""
        for number, line in enumerate(self.lines, 1):
            if header := _TOML_HEADER.fullmatch(line):
                table = key = re.sub(r"[\"' ]", "", header[1])
            elif assigned := _TOML_KEY.match(line):
                key = f"{table}.{assigned[1]}"
            if key and not line.lstrip().startswith("#"):
                found.setdefault((key, ""), number)
                for string in filter(None, map("".join, _TOML_STRING.findall(line))):
                    found.setdefault((key, string), number)
                    found.setdefault(("", string), number)
        return found

    def beside(self, name: str) -> Source | None:
        path = self.path.parent / name
        return Source.read(path, may_be_empty=True) if is_file(path) else None

    @cached_property
    def toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            raise self.error(
                f"invalid or cut-off TOML: {_cause(str(error))}", int(line[1]) if line else len(self.lines)
            ) from None
        except RecursionError:
            raise self.error("nested too deeply") from None

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except json.JSONDecodeError as error:
            raise self.error(f"invalid or cut-off JSON: {error.msg}", error.lineno) from None
        except RecursionError:
            raise self.error("nested too deeply") from None

    @cached_property
    def yaml(self) -> Any:
        """Every scalar stays text, so that version 1.10 is not read as 1.1."""
        import yaml

        try:
            depth = aliases = 0
            for event in yaml.parse(self.text, yaml.CBaseLoader):
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                aliases += isinstance(event, yaml.AliasEvent)
                if depth > _MAX_DEPTH or aliases > _MAX_ALIASES:
                    limits = f"{_MAX_DEPTH} levels of nesting or {_MAX_ALIASES} aliases"
                    raise self.error(
                        f"more than the limit of {limits}", event.start_mark.line + 1 if event.start_mark else None
                    )
            return yaml.load(self.text, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            raise self.error(f"invalid or cut-off YAML: {_cause(error.problem or '')}", line) from None
        except yaml.YAMLError as error:
            raise self.error(f"invalid YAML: {str(error).splitlines()[0]}") from None


def _cause(complaint: str) -> str:
    """A parser's complaint, up to where it begins to quote the file."""
    return re.split(r"[(\"']", complaint)[0].strip()
