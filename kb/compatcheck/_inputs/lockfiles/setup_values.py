"""The values that a setup.py computes, and the few functions of Python whose result is worked out for it."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from compatcheck._inputs.lockfiles.requirement_lines import logical_lines
from compatcheck._inputs.lockfiles.source import Source, is_file
from compatcheck._inputs.lockfiles.target import Target

_MAX_STEPS = 2_000_000
_MAX_PATTERN, _MAX_CHOICES = 120, 12
_REPEATED_GROUP = re.compile(r"\)[*+{]|\\\d")
_WIDE_FIELD = re.compile(r"[%:][-+ #<>^.]*(\d{3}|\*|\{)|\{\w*[.\[]")
_METHODS: dict[type, str] = {
    str: "strip lstrip rstrip split rsplit splitlines partition rpartition startswith endswith lower upper replace "
    "join format removeprefix removesuffix find isdigit isspace count",
    list: "append extend insert remove pop copy sort index",
    set: "add update union difference discard copy",
    dict: "get items keys values update pop copy setdefault",
    re.Match: "group groups",
}
CHANGING_METHODS = ("append", "extend", "insert", "remove", "pop", "add", "update", "discard", "setdefault")


class Unknown(Exception):
    """Raised for what only a run would tell."""


class TooLong(Exception):
    """The file computes more than any list of requirements needs."""


@dataclass(frozen=True)
class Opaque:
    """A value that is not known. `name` is the dotted name of one that was imported."""

    name: str = ""


UNKNOWN = Opaque()


@dataclass(frozen=True)
class _OpenFile:
    text: str


def is_known(value: object) -> bool:
    return not isinstance(value, Opaque)


def spoil(value: object) -> None:
    """Mark a list or table that may have been changed in a way that is not known."""
    if isinstance(value, list):
        value.append(UNKNOWN)
    elif isinstance(value, set):
        value.add(UNKNOWN)
    elif isinstance(value, dict):
        value[UNKNOWN] = UNKNOWN


def items_of(value: object) -> list[Any]:
    """What a loop over the value meets."""
    if isinstance(value, _OpenFile):
        return value.text.splitlines(keepends=True)
    if isinstance(value, set):
        return sorted(value, key=lambda item: item if isinstance(item, str) else "")
    return list(value) if isinstance(value, list | tuple | dict | str) else [UNKNOWN]


class Library:
    """Python's functions as a plain `pip install` would see them: no variable is set, and files are only read.

    `places` gives the file and line on which each string was first written.
    """

    def __init__(self, folder: Path, target: Target) -> None:
        self.places: dict[str, tuple[Path, int | None]] = {}
        self._folder, self._target = folder, target
        self._steps = 0
        self._functions = self._known_functions()

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _MAX_STEPS:
            raise TooLong

    def weigh(self, *values: object) -> bool:
        """True if every part of the values is known. The work of going through them is counted."""
        known, waiting = True, list(values)
        while waiting:
            value = waiting.pop()
            self.spend(1 + len(value) // 20 if isinstance(value, str) else 1)
            known = known and is_known(value)
            if isinstance(value, list | tuple | set | dict):
                waiting += value.items() if isinstance(value, dict) else value
        return known

    def named(self, name: str) -> object:
        """The value of a dotted name that was imported."""
        if name == "sys.version_info":
            return (*self._target.python_in_use().release, "final", 0)
        if marker := {"sys.platform": "sys_platform", "os.name": "os_name"}.get(name):
            return self._target.marker_value(marker)
        constants = {"os.environ": {}, "sys.argv": ["setup.py", "bdist_wheel"], "os.sep": "/", "os.pardir": ".."}
        return constants.get(name, Opaque(name))

    def attribute(self, value: object, name: str) -> object:
        if isinstance(value, Opaque) and value.name:
            return self.named(f"{value.name}.{name}")
        if isinstance(value, Path) and name in ("parent", "name", "stem"):
            return getattr(value, name)
        if isinstance(value, tuple) and name in ("major", "minor"):
            return value[("major", "minor").index(name)]
        raise Unknown

    def knows(self, function: str) -> bool:
        return function in self._functions

    def call(self, function: str, arguments: list[Any], keywords: Mapping[str, Any]) -> object:
        is_whole = self.weigh(arguments, keywords)
        if not is_whole and function in ("sorted", "set", "list", "tuple"):
            return items_of(arguments[0])
        if not is_whole and function not in ("dict", "print", "sum", "itertools.chain"):
            raise Unknown
        return self._functions[function](*arguments, **keywords)

    def method(self, value: Any, name: str, arguments: list[Any], keywords: Mapping[str, Any]) -> object:
        if isinstance(value, _OpenFile | Path):
            return self._file_method(value, name, arguments)
        if isinstance(value, re.Pattern):
            return self.call(f"re.{name}", [value.pattern, *arguments], keywords)
        if name not in _METHODS.get(type(value), "").split():
            raise Unknown
        is_whole = self.weigh(arguments, keywords, None if name in ("append", "add", "get") else value)
        if name in ("extend", "join"):
            arguments = [items_of(arguments[0])]
        if isinstance(value, str):
            if not is_whole:
                raise Unknown
            self._afford(value, name, [*arguments, *keywords.values()])
        elif name == "get" and (UNKNOWN in value or not is_known(arguments[0])):
            raise Unknown
        result = getattr(value, name)(*arguments, **keywords)
        return list(result) if name in ("items", "keys", "values") else result

    def _afford(self, text: str, method: str, arguments: list[Any]) -> None:
        """Count the length of the result before it is built."""
        if method == "join":
            self.spend(len(text) * len(arguments[0]) // 20)
        elif method == "replace":
            self.spend(text.count(arguments[0]) * len(arguments[1]) // 20)
        elif method in ("format", "%"):
            if _WIDE_FIELD.search(text):
                raise Unknown
            self.spend((text.count("{") + text.count("%")) * sum(len(self.text(each)) for each in arguments) // 20)

    def percent(self, template: str, values: object) -> str:
        self._afford(template, "%", list(values) if isinstance(values, tuple) else [values])
        return template % values

    def text(self, value: object) -> str:
        if not isinstance(value, str | int | Path):
            raise Unknown
        return str(value)

    def _file_method(self, value: _OpenFile | Path, name: str, arguments: list[Any]) -> object:
        if isinstance(value, _OpenFile):
            return {"read": value.text, "readlines": items_of(value), "close": None}[name]
        if name in ("resolve", "absolute", "as_posix"):
            return str(value) if name == "as_posix" else self._folder / value
        if name in ("joinpath", "with_name"):
            return getattr(value, name)(*arguments)
        if name in ("exists", "is_file"):
            return self._exists(value)
        if name in ("open", "read_text"):
            return self._open(value, *arguments[:1]) if name == "open" else self._open(value).text
        raise Unknown

    def _exists(self, name: str | Path) -> bool:
        return os.path.exists(self._folder / name)  # noqa: PTH110 (Path.exists raises for a name that is too long)

    def _open(self, name: str | Path, mode: str = "r", *_: object, **__: object) -> _OpenFile:
        path = Path(os.path.normpath(self._folder / name))
        if "r" not in mode:
            raise Unknown
        if not is_file(path):
            raise FileNotFoundError
        source = Source.read(path, may_be_empty=True)
        self.spend(len(source.lines) + len(source.text) // 20)
        for number, line in logical_lines(enumerate(source.lines, 1)):
            self.places.setdefault(line, (path, number))
        return _OpenFile(source.text)

    def _regular_expression(self, name: str) -> Callable[..., object]:
        """A function of `re`, for patterns so simple that their worst case can be counted beforehand."""

        def search(pattern: str, *arguments: Any) -> object:
            choices = pattern.count("?") + pattern.count("|")
            if len(pattern) > _MAX_PATTERN or choices > _MAX_CHOICES or _REPEATED_GROUP.search(pattern):
                raise Unknown
            length = sum(len(each) for each in arguments if isinstance(each, str))
            cost = 2**choices * length ** (1 + sum(map(pattern.count, "*+{"))) // 10_000
            if cost > _MAX_STEPS // 100:
                raise Unknown
            self.spend(cost)
            return getattr(re, name)(pattern, *arguments)

        return search

    def _requirements_in(self, value: object) -> list[str]:
        lines = value.splitlines() if isinstance(value, str) else items_of(value)
        return [text for _, text in logical_lines((None, line) for line in lines)]

    def _known_functions(self) -> dict[str, Callable[..., object]]:
        functions: dict[str, Callable[..., object]] = {
            "list": lambda value=(): items_of(value),
            "tuple": lambda value=(): tuple(items_of(value)),
            "set": lambda value=(): set(items_of(value)),
            "sorted": lambda value, **_: sorted(items_of(value)),
            "sum": lambda values, start: [*start, *chain.from_iterable(map(items_of, items_of(values)))],
            "itertools.chain": lambda *values: list(chain.from_iterable(map(items_of, values))),
            "itertools.chain.from_iterable": lambda values: list(chain.from_iterable(map(items_of, values))),
            "enumerate": lambda value: list(enumerate(items_of(value))),
            "zip": lambda *values: list(zip(*map(items_of, values), strict=False)),
            "print": lambda *_, **__: None,
            "str": self.text,
            "os.getenv": lambda _, default=None: default,
            "os.getcwd": lambda: str(self._folder),
            "pathlib.Path": Path,
            "pkg_resources.parse_requirements": self._requirements_in,
            "platform.system": lambda: self._target.marker_value("platform_system"),
            "platform.machine": lambda: self._target.marker_value("platform_machine"),
        }
        functions |= {"dict": dict, "len": len, "any": any, "all": all, "bool": bool, "int": int}
        functions |= dict.fromkeys(("open", "io.open", "codecs.open"), self._open)
        functions |= dict.fromkeys(("os.path.exists", "os.path.isfile"), self._exists)
        functions |= dict.fromkeys(("os.path.abspath", "os.path.realpath"), lambda name: str(self._folder / name))
        for name in ("join", "dirname", "basename", "normpath", "split"):
            functions[f"os.path.{name}"] = getattr(os.path, name)
        for name in ("findall", "match", "search", "split", "sub"):
            functions[f"re.{name}"] = self._regular_expression(name)
        functions["re.compile"] = lambda pattern: re.compile(pattern) if len(pattern) <= _MAX_PATTERN else UNKNOWN
        return functions
