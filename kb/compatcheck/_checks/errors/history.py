"""Explains a missing name with no record, from the history of its library. docs/api-history.md states the rules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from compatcheck._checks.errors.code_lines import FROM_IMPORT, failing_line, module_read_from
from compatcheck._checks.errors.missing_names import MissingName, missing_names
from compatcheck._checks.errors.without_history import library_lacking, mismatch_finding
from compatcheck._checks.names.repositories import repository_finding
from compatcheck._checks.names.wording import finding_for
from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.history import History, histories, library_modules, library_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Truth
from compatcheck._model.report import Finding

_COMPOUND = re.compile(r"[a-z\d][A-Z_][A-Za-z]|[A-Z]{2}[a-z]")
_MOST_FRAMES = 2
_LIBRARY_FOLDER = re.compile(r"-packages/|/src/|/lib(64)?/python|/Lib/|/lib/\w+(/__init__)?\.py$")


def history_findings(
    log: Log, index: Index, evaluator: Evaluator, explained: Collection[int]
) -> list[tuple[int, Finding]]:
    """The line and the finding, or lead, of each missing name that is on no `explained` line."""
    found: dict[tuple[str, ...], tuple[int, Finding]] = {}
    for missing in missing_names(log, index.document("errors"), explained):
        if finding := _Lookup(missing, log, index, evaluator).finding():
            # A caller that tries a name's old place and then its new one has one problem, not two.
            problem = (*finding.subjects, finding.severity)
            found.setdefault(problem, (log.line_at(missing.position), replace(finding, matched=missing.wording)))
    return list(found.values())


def names_to_fetch(
    log: Log, index: Index, evaluator: Evaluator, explained: Collection[int]
) -> dict[str, list[MissingName]]:
    """The missing names that no history settles, under each distribution that they may belong to."""
    wanted: dict[str, list[MissingName]] = {}
    for missing in missing_names(log, index.document("errors"), explained):
        for distribution in _Lookup(missing, log, index, evaluator).unsettled_in():
            wanted.setdefault(distribution, []).append(missing)
    return wanted


@dataclass(frozen=True)
class _Lookup:
    """The search of the libraries' histories for one missing name."""

    missing: MissingName
    log: Log
    index: Index
    evaluator: Evaluator

    def finding(self) -> Finding | None:
        if finding := self._from_history() or self._from_repository():
            return finding
        # A fetched history holds only the names that it could date, so its silence says nothing.
        if self._library in self.index.document("api-libraries")["libraries"] or self._is_shadowed:
            return None
        return mismatch_finding(self.missing, self.index, self.evaluator)

    def unsettled_in(self) -> list[str]:
        """The distributions that may own the name, unless a history explains it. None of them is a guess."""
        missing = self.missing
        known = self._from_history() or self._from_repository()
        if (known and known.severity == "broken") or self._library or self._is_shadowed:
            return []
        if missing.kind in ("package", "module"):
            library = library_lacking(missing, self.index, self.evaluator)
            return [library.subject] if library else []
        imported = [name for module in self._modules_of_object for name in providers(self.index, module)[:1]]
        return imported or [self.evaluator.fact(package).subject for package in missing.packages[:_MOST_FRAMES]]

    @cached_property
    def _modules_of_object(self) -> list[str]:
        """The modules from which the quoted code takes the class or function, by an import or on the failing line."""
        missing = self.missing
        owner = missing.owner.partition(".")[0]
        imports = FROM_IMPORT.finditer(self.log.text)
        modules = [found["module"] for found in imports if owner in re.findall(r"\w+", found["names"])]
        if missing.traceback and (module := module_read_from(owner, failing_line(self.log, missing.traceback))):
            modules.append(module)
        return modules

    def _from_repository(self) -> Finding | None:
        missing = self.missing
        if missing.presumed:
            return None
        frames = [frame.path for frame in missing.traceback.frames] if missing.traceback else []
        return repository_finding(missing, frames, missing.loaded_from, self.index, self.evaluator)

    def _from_history(self) -> Finding | None:
        """A finding if exactly one history explains the error, and a lead if exactly one may."""
        judged = [(history, self._explains(history)) for history in self._candidates()]
        certain = [history for history, truth in judged if truth]
        best = certain or [history for history, truth in judged if truth is None]
        if _count_distinct(best) > 1:
            best = [history for history in best if history.library in self.missing.packages[:1]]
        if _count_distinct(best) != 1:
            return None
        history, traceback = best[0], self.missing.traceback
        caller = traceback.caller([history.library]) if traceback else None
        finding = finding_for(self.missing, history, caller, self.evaluator)
        return finding if certain else replace(finding, severity="undecided", missing=finding.subjects[-1:])

    @cached_property
    def _library(self) -> str | None:
        """The library with a history whose modules hold the name."""
        return library_of(self.index, self.missing.dotted) if self.missing.kind in ("package", "module") else None

    @cached_property
    def _is_shadowed(self) -> bool:
        """Whether the module that was loaded is a file or folder of the user's that bears a library's name."""
        if self.missing.loaded_from and not _LIBRARY_FOLDER.search(self.missing.loaded_from):
            return True
        own = (frame.path for traceback in self.log.tracebacks for frame in traceback.frames if not frame.package)
        script = f"{self.missing.dotted.partition('.')[0]}.py"
        return any(path.rpartition("/")[2] == script and not _LIBRARY_FOLDER.search(path) for path in own)

    def _candidates(self) -> list[History]:
        missing = self.missing
        if missing.kind in ("class", "def"):
            return list(self._object_histories())
        if self._is_shadowed:
            return []
        found = histories(self.index, self._library or "python", missing.kind, missing.name)
        return [history for history in found if history.owner == missing.owner]

    def _object_histories(self) -> Iterator[History]:
        """The name's histories in every library, since an error names a class or a function without its module."""
        missing = self.missing
        owners = {missing.owner, *(f"{name}.__init__" for name in missing.called)}
        bare_method = missing.kind == "def" and "." not in missing.owner and missing.owner != "__init__"
        for library in library_modules(self.index):
            for history in histories(self.index, library, missing.kind, missing.name):
                if history.owner in owners or (bare_method and history.owner.endswith(f".{missing.owner}")):
                    yield history

    def _explains(self, history: History) -> Truth:
        """True if the history explains the error, False if it cannot, and None if it may."""
        missing, traceback = self.missing, self.missing.traceback
        has_name = self._is_in(history, " or ".join(span.range for span in history.present))
        top_level = missing.kind == "package" and not missing.owner
        if missing.presumed and has_name is not False:
            return False
        if has_name or (self.evaluator.fact(history.library).is_absent and not top_level):
            return False
        # Only a span that surely lacks the name, and that the library may be in, makes the error conclusive.
        may_lack = any(span.state == "-" and self._is_in(history, span.range) is not False for span in history.spans)
        if missing.kind == "def" and has_name is False and not may_lack:
            # A function that takes `**kwargs` hides what it accepts, and here the error has told.
            return bool(history.present and self._owns_the_object(history))
        if missing.kind in ("class", "def"):
            return may_lack and (has_name is False or self._owns_the_object(history))
        if missing.imported and traceback and traceback.frames[-1].package == history.library:
            return False  # files of two releases are mixed, or a notebook still holds the old one
        if top_level and history.library == "python":
            # `parser` or `compression` may as well be a module of the user's that is not on the path.
            removed = history.spans[-1].state != "+"
            asked_by_package = traceback and traceback.caller(())
            return True if asked_by_package or (removed and has_name is False) else None
        if has_name is False:
            return True
        return True if may_lack and (missing.imported or not self._is_submodule(history)) else None

    def _is_in(self, history: History, versions: str) -> Truth:
        return self.evaluator.holds(parse_clause(f"{history.library} {versions}"))

    def _is_submodule(self, history: History) -> bool:
        """Whether the name is a submodule, which in any release is no attribute until something imports it."""
        found = histories(self.index, history.library, "package", self.missing.name)
        return any(each.owner == self.missing.owner for each in found)

    def _owns_the_object(self, history: History) -> Truth:
        """Whether the class or function in the error is this library's. Many libraries have a `Model` or a `load`."""
        missing = self.missing
        modules = library_modules(self.index)[history.library]
        if history.library in missing.packages:
            return True
        mentioned = any(map(self.log.searchable.mentions, modules))
        compound = bool(_COMPOUND.search(history.owner.removesuffix(".__init__")))
        qualified = missing.kind == "def" and "." in missing.owner
        distinctive = compound or (qualified and (mentioned or self._is_released_call()))
        if history.library != "python" and history.owner.endswith(missing.owner) and distinctive:
            return True
        if any(module.partition(".")[0] in modules for module in self._modules_of_object):
            return True
        return None if mentioned else False

    def _is_released_call(self) -> bool:
        """Whether a library passed the argument, and its name is several words: that is neither a typo nor chance."""
        traceback = self.missing.traceback
        if not traceback or "_" not in self.missing.name.strip("_"):
            return False
        frame = traceback.frames[-1]
        return bool(frame.package or library_of(self.index, frame.path.lstrip("./").partition("/")[0]))


def _count_distinct(found: list[History]) -> int:
    return len({(history.library, history.spans) for history in found})
