"""One pass of the linker over the installed packages, or over the user's code."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from compatcheck._checks.code.installed import InstalledCode
from compatcheck._checks.code.linker import Linker
from compatcheck._checks.code.modules import Modules
from compatcheck._checks.code.own import OwnCodeLinker
from compatcheck._checks.code.reading import Failure, FilesRead, Reading
from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.stamps import Stamp
from compatcheck._inputs.source.summaries import Summaries
from compatcheck._inputs.source.tree import Tree
from compatcheck._knowledge.index.read import Index
from compatcheck._model.code import OwnCode
from compatcheck._model.evaluate import Evaluator


def read_installed(evaluator: Evaluator, index: Index, progress: FilesRead) -> tuple[Reading, Mapping[str, Stamp]]:
    assert evaluator.facts.installation
    disk = Disk()
    with _without_collection(), Summaries(disk, progress) as summaries:
        modules = Modules(evaluator, index, (), disk, summaries)
        linker = Linker(modules)
        code = InstalledCode(evaluator.facts.installation, modules, linker)
        failures = _unexcused(code.failures(), linker)
        return Reading(failures, code.starts, len(summaries.by_file), _unread(summaries), {}, []), disk.stamps


def read_own(
    code: OwnCode, evaluator: Evaluator, index: Index, progress: FilesRead
) -> tuple[Reading, Mapping[str, Stamp]]:
    disk = Disk()
    tree = Tree(code, index.document("imports")["not_code"], disk)
    with _without_collection(), Summaries(disk, progress) as summaries:
        modules = Modules(evaluator, index, tree.search_path, disk, summaries)
        linker = Linker(modules)
        own = OwnCodeLinker(tree, modules, linker)
        failures = _unexcused(own.failures(), linker)
        files = sorted({module.source for module in linker.excuses.reached if module.origin == "own" and module.source})
        used = sorted({module.distribution for module in linker.entered if module.distribution})
        installed = sum(module.origin == "installed" for module in linker.excuses.reached)
        reading = Reading(failures, files, installed, _unread(summaries), own.imported, used, tree.is_whole)
        return reading, disk.stamps


@contextmanager
def _without_collection() -> Iterator[None]:
    """Parsing makes millions of objects and no cycles, so looking for cycles would only double its cost."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _unexcused(failures: Iterable[Failure], linker: Linker) -> list[Failure]:
    """Each failure once, as its worst, without those that a last and wider search finds an excuse for."""
    distinct: dict[object, Failure] = {}
    for failure in sorted(failures, key=lambda failure: not failure.fatal):
        lack, site = failure.fault.lack, failure.fault.chain[0]
        if lack.library or lack.kind != "refusal":  # one that hangs on no version is about something else
            distinct.setdefault((lack, site.file, site.line), failure)
    return [failure for failure in distinct.values() if not linker.excuses.at_last(failure.fault)]


def _unread(summaries: Summaries) -> dict[str, str]:
    return {file: summary.unread for file, summary in sorted(summaries.by_file.items()) if summary.unread}
