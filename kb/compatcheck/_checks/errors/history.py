"""Explains a missing name with no record, from the history of its library. docs/api-history.md states the rules."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from compatcheck._checks.errors.misses import Miss, misses_in
from compatcheck._checks.errors.strangers import mismatch
from compatcheck._checks.names.wording import finding_for
from compatcheck._inputs.logs.log import Log
from compatcheck._knowledge.history import History, histories
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.report import Finding

_Modules = Mapping[str, Sequence[str]]

_COMPOUND = re.compile(r"[a-z\d][A-Z_][A-Za-z]|[A-Z]{2}[a-z]")
_LIBRARY_FOLDER = re.compile(r"-packages/|/src/|/lib(64)?/python|/Lib/|/lib/\w+(/__init__)?\.py$")


def explain(log: Log, index: Index, evaluator: Evaluator, explained: Collection[int]) -> list[Finding]:
    """Findings, and leads (which are `undecided`), for the missing names that are on no `explained` line."""
    table = index.document("api-libraries")
    modules = {library: entry["modules"] for library, entry in table["libraries"].items()}
    found: dict[tuple[str, ...], Finding] = {}
    for miss in misses_in(log, table["errors"], explained):
        finding = _explain(miss, log, index, modules, evaluator)
        if not finding and not _library_of(miss, modules) and not _is_shadowed(miss, log):
            finding = mismatch(miss, evaluator, table["errors"]["ambiguous"])
        if finding:
            # A caller that tries a name's old place and then its new one has one problem, not two.
            matched = log.searchable.quote(miss.position)
            found.setdefault((*finding.subjects, finding.severity), replace(finding, matched=matched))
    return list(found.values())


def _explain(miss: Miss, log: Log, index: Index, modules: _Modules, evaluator: Evaluator) -> Finding | None:
    if miss.kind in ("package", "module"):
        candidates = [] if _is_shadowed(miss, log) else list(_of_module(miss, index, modules))
    else:
        candidates = list(_of_object(miss, index, modules))
    judged = [(history, _judge(miss, history, log, index, modules, evaluator)) for history in candidates]
    best = [history for history, sure in judged if sure] or [history for history, sure in judged if sure is None]
    if len({(history.library, history.spans) for history in best}) > 1:
        inside = miss.traceback.packages if miss.traceback else []
        best = [history for history in best if history.library in inside[:1]]
    if len({(history.library, history.spans) for history in best}) != 1:
        return None
    history = best[0]
    caller = miss.traceback.caller([history.library]) if miss.traceback else None
    finding = finding_for(miss, history, caller, evaluator)
    if any(sure for _, sure in judged):
        return finding
    return replace(finding, severity="undecided", missing=finding.subjects[-1:])


def _is_shadowed(miss: Miss, log: Log) -> bool:
    """Whether the module that was loaded is a file or folder of the user's that bears a library's name."""
    if miss.file and not _LIBRARY_FOLDER.search(miss.file):
        return True
    own = (frame.path for traceback in log.tracebacks for frame in traceback.frames if not frame.package)
    script = f"{miss.dotted.partition('.')[0]}.py"
    return any(path.rpartition("/")[2] == script and not _LIBRARY_FOLDER.search(path) for path in own)


def _library_of(miss: Miss, modules: _Modules) -> str | None:
    owning = (library for library, tops in modules.items() if any(f"{miss.dotted}.".startswith(f"{t}.") for t in tops))
    return next(owning, None)


def _of_module(miss: Miss, index: Index, modules: _Modules) -> Iterator[History]:
    library = _library_of(miss, modules) or "python"
    return (each for each in histories(index, library, miss.kind, miss.name) if each.owner == miss.owner)


def _of_object(miss: Miss, index: Index, modules: _Modules) -> Iterator[History]:
    """An error names a class or a function without its module, so every library is searched."""
    owners = {miss.owner, *(f"{name}.__init__" for name in miss.called)}
    bare_method = miss.kind == "def" and "." not in miss.owner and miss.owner != "__init__"
    for library in modules:
        for history in histories(index, library, miss.kind, miss.name):
            if history.owner in owners or (bare_method and history.owner.endswith(f".{miss.owner}")):
                yield history


def _judge(
    miss: Miss, history: History, log: Log, index: Index, modules: _Modules, evaluator: Evaluator
) -> bool | None:
    """True if the history explains the error, False if it cannot, and None if it may."""
    fact = evaluator.fact(history.library)
    has_it = evaluator.holds(parse_clause(f"{history.library} {' or '.join(s.range for s in history.present)}"))
    top_level = miss.kind == "package" and not miss.owner
    if has_it or (fact.is_absent and not top_level):
        return False
    # The spans in which the library may be. Only one that surely lacks the name makes the error conclusive.
    states = {
        span.state
        for span in history.spans
        if evaluator.holds(parse_clause(f"{history.library} {span.range}")) is not False
    }
    packages = miss.traceback.packages if miss.traceback else []
    if miss.kind in ("class", "def"):
        return "-" in states and _is_its_object(miss, history, log, modules, has_it is False, packages)
    if miss.imported and miss.traceback and miss.traceback.frames[-1].package == history.library:
        return False  # files of two releases are mixed, or a notebook still holds the old one
    if top_level and history.library == "python":
        # `parser` or `compression` may as well be a module of the user's that is not on the path.
        removed = history.spans[-1].state != "+"
        return True if (miss.traceback and miss.traceback.caller(())) or (removed and has_it is False) else None
    if has_it is False:
        return True
    # A submodule is no attribute until something imports it, in any release.
    submodule = any(each.owner == miss.owner for each in histories(index, history.library, "package", miss.name))
    return True if "-" in states and (miss.imported or not submodule) else None


def _is_its_object(
    miss: Miss, history: History, log: Log, modules: _Modules, version_fits: bool, packages: Sequence[str]
) -> bool | None:
    """Many libraries have a `Model` or a `load`, so something must tie the error to this one."""
    if history.library in packages or version_fits:
        return True
    mentioned = any(map(log.searchable.mentions, modules[history.library]))
    compound = bool(_COMPOUND.search(history.owner.removesuffix(".__init__")))
    qualified = miss.kind == "def" and "." in miss.owner
    if history.library != "python" and history.owner.endswith(miss.owner) and (compound or (mentioned and qualified)):
        return True
    return None if mentioned else False
