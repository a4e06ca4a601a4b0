"""One dependency file: its text, checked for the damage that every format can suffer, and its parsed forms."""

from __future__ import annotations

import json
import re
import tomllib
from collections.abc import Collection, Sized
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact
from compatcheck._system.text import read_text_file

MAX_ENTRIES = 50_000
_MAX_LINE, _MAX_DEPTH, _MAX_ALIASES = 2**20, 50, 1000
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path, *, may_be_empty: bool = False) -> Source:
        source = cls(path, read_text_file(path))
        text = source.text
        if not text.strip() and not may_be_empty:
            raise source.error("the file is empty")
        if "\0" in text:
            raise source.error("this is not a text file, or is UTF-16 with no byte-order mark; save it as UTF-8")
        if text.lstrip().startswith("version https://git-lfs"):
            raise source.error("this is a Git LFS pointer, not the file itself; run `git lfs pull`", 1)
        if conflict := _CONFLICT.search(text):
            raise source.error("an unresolved merge conflict", text.count("\n", 0, conflict.start()) + 1)
        for number, line in enumerate(source.lines, 1):
            if len(line) > _MAX_LINE:
                raise source.error(f"longer than the limit of {_MAX_LINE // 2**20} MB for a line", number)
        return source

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(f"{self.path}{f':{line}' if line else ''}: {message}")

    def place(self, fact: Fact, line: int | None) -> Fact:
        return fact.at(str(self.path), line)

    def within_limit(self, entries: Sized) -> None:
        if len(entries) > MAX_ENTRIES:
            raise self.error(f"more than the limit of {MAX_ENTRIES:,} entries")

    def require_version(self, kind: str, version: object, known: Collection[int]) -> None:
        if str(version).partition(".")[0] not in map(str, known):
            line = next(iter(self.lines_of(r"\W*((?:lock.|pipfile-)?(?:version|spec))\W*[=:]").values()), None)
            supported = ", ".join(map(str, known))
            message = f"{kind} version {str(version)[:20]} is not supported (supported: {supported})"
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

    def packages(self, key: str) -> list[tuple[dict[str, Any], int | None]]:
        """Each `[[key]]` table of a TOML file, with the line of its name."""
        tables = self.toml.get(key, [])
        self.within_limit(tables)
        starts = [number + 1 for number, line in enumerate(self.lines, 1) if line.strip() == f"[[{key}]]"]
        return list(zip(tables, starts if len(starts) == len(tables) else [None] * len(tables), strict=True))

    def beside(self, name: str) -> Source | None:
        path = self.path.parent / name
        return Source.read(path, may_be_empty=True) if path.is_file() else None

    @cached_property
    def toml(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except tomllib.TOMLDecodeError as error:
            line = re.search(r"at line (\d+)", str(error))
            raise self.error(f"invalid or cut-off TOML: {error}", int(line[1]) if line else len(self.lines)) from None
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
            raise self.error(f"invalid or cut-off YAML: {error.problem}", line) from None
        except yaml.YAMLError as error:
            raise self.error(f"invalid YAML: {str(error).splitlines()[0]}") from None
