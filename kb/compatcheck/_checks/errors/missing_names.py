"""The errors in a log that say a name is missing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from compatcheck._checks.errors.code_lines import FROM_IMPORT, failing_line, module_imported_from, module_read_from
from compatcheck._checks.names.use import Use
from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._knowledge.history import Kind
from compatcheck._knowledge.shapes.errors import ErrorWordings

_MOST = 50
"""How many errors of one wording are looked at."""

_KINDS: dict[str, Kind] = {
    "source": "module",
    "module": "module",
    "class": "class",
    "function": "def",
    "constructor": "def",
}
_IMPORT_ERROR = re.compile(r"\b(?:ImportError|ModuleNotFoundError)\b(?!:)")
_CALL = re.compile(r"(?<!\w)([A-Z]\w*)\(")
_SOURCE_WIDTH = 400


@dataclass(frozen=True, kw_only=True)
class MissingName(Use):
    """A use that failed in a log. `loaded_from` is the module's file, if the error names it.

    A constructor that the error leaves unnamed belongs to one of the `called` classes.
    It is `presumed` if the text gives only the error's class and the import statement.
    """

    position: int
    traceback: Traceback | None
    loaded_from: str | None
    called: tuple[str, ...]
    presumed: bool = False

    @property
    def packages(self) -> list[str]:
        """The packages that its traceback passes through, innermost first."""
        return self.traceback.packages if self.traceback else []

    @property
    def wording(self) -> str:
        """The error as Python words it, rebuilt from the names alone: the rest of its line could hold a secret."""
        if self.kind == "package":
            return f"No module named '{self.dotted}'"
        if self.kind == "def":
            return f"{self.owner}() got an unexpected keyword argument '{self.name}'"
        if self.kind == "class":
            return f"'{self.owner}' object has no attribute '{self.name}'"
        if self.imported:
            return f"cannot import name '{self.name}' from '{self.owner}'"
        return f"module '{self.owner}' has no attribute '{self.name}'"


def missing_names(log: Log, errors: ErrorWordings, explained: Collection[int]) -> list[MissingName]:
    """The missing names in the order of the log, each once, but for those that show on an `explained` line.

    A title repeats an error, so the copy with a traceback is preferred.
    """
    found: dict[tuple[str, str, str], MissingName] = {}
    settled = set()
    for missing in sorted(_every_mention(log, errors), key=lambda missing: missing.position):
        if log.line_at(missing.position) in explained:
            settled.add(missing.name)
        key = missing.kind, missing.owner, missing.name
        if key not in found or (missing.traceback and not found[key].traceback):
            found[key] = missing
    if not found and not explained:
        return list(_presumed(log))
    return [missing for missing in found.values() if missing.name not in settled]


def _every_mention(log: Log, errors: ErrorWordings) -> Iterator[MissingName]:
    one_line = log.text.replace("\n", " ")  # a message may be wrapped between any two words
    for pattern in errors["patterns"]:
        for match in islice(re.finditer(pattern, one_line, re.ASCII | re.IGNORECASE), _MOST):
            # A library that warns of a failed import has carried on without it.
            before = log.searchable.line(match.start()).partition(match[0].partition(" (")[0])[0]
            if "warn" not in before.lower() and (missing := _missing_name(match, log, errors)):
                yield missing


def _presumed(log: Log) -> Iterator[MissingName]:
    """What the quoted imports ask for, in a text that tells of an import error and gives no error's message."""
    if not _IMPORT_ERROR.search(log.text) or any(": " in traceback.error for traceback in log.tracebacks):
        return
    for found in islice(FROM_IMPORT.finditer(log.text), _MOST):
        module = found["module"]
        package, _, submodule = module.rpartition(".")
        wanted: list[tuple[Kind, str, str]] = [("package", package, submodule)] if package else []
        wanted += [("module", module, name) for name in re.findall(r"(?:^|,)[ (]*(\w+)", found["names"])]
        for kind, owner, name in wanted:
            yield MissingName(
                kind=kind,
                owner=owner,
                name=name,
                imported=True,
                position=found.start(),
                traceback=None,
                loaded_from=None,
                called=(),
                presumed=True,
            )


def _missing_name(match: re.Match[str], log: Log, errors: ErrorWordings) -> MissingName | None:
    """None where neither the error nor the code above it says what lacks the name."""
    groups = match.groupdict()
    group = next((group for group in _KINDS if group in groups), "package")
    line_start = log.text.rfind("\n", 0, match.start()) + 1
    traceback = log.traceback_at(match.start())
    owner = groups[group] or ""
    if group in ("source", "module") and not owner:
        owner = _owner_in_code(group, groups["name"], log, traceback) or ""
        if not owner:
            return None
    if group == "module" or (group == "source" and "." in owner):
        owner = _in_full(owner, errors["short"])
    elif group == "function":
        owner = re.sub(r"(?<!\w)init$", "__init__", owner)  # Markdown eats the underscores
    elif group == "constructor":
        owner += ".__init__"

    called = []
    if owner == "__init__" and traceback:  # before Python 3.10 the error leaves out the class
        called = _CALL.findall(log.text, max(line_start - _SOURCE_WIDTH, traceback.start), line_start)
    ends_traceback = traceback and traceback.frames and line_start <= traceback.position <= match.end()

    # A prompt such as `(venv)` on the next line is no file.
    file = groups.get("file")
    if file and "/" not in file and log.text[match.start("file") - 2] == "\n":
        file = None
    return MissingName(
        kind=_KINDS.get(group, "package"),
        owner=owner,
        name=groups["name"],
        position=match.start(),
        traceback=traceback if ends_traceback else None,
        imported=group in ("source", "package"),
        loaded_from=file,
        called=tuple(called),
    )


def _in_full(module: str, short: Mapping[str, str]) -> str:
    prefix = module
    while prefix and prefix not in short:
        prefix = prefix.rpartition(".")[0]
    return short[prefix] + module.removeprefix(prefix) if prefix else module


def _owner_in_code(group: str, name: str, log: Log, traceback: Traceback | None) -> str | None:
    if not traceback:
        return None
    line = failing_line(log, traceback)
    return module_imported_from(name, line, traceback) if group == "source" else module_read_from(name, line)
