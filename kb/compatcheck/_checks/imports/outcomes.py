"""Imports several distributions side by side, and tells the failures that count from those that are no fault."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from compatcheck._checks.imports.blame import Blame
from compatcheck._checks.imports.running import Failure, first_failure
from compatcheck._checks.imports.targets import Target
from compatcheck._checks.requirements import declared_requirements
from compatcheck._model.clause import normalize
from compatcheck._system.processes import end_all

_MOST_AT_ONCE = 4  # each may take a gigabyte


@dataclass(frozen=True)
class Outcome:
    """`failure` is the first that counts. `excuses` says, for each statement that failed before it, what it lacked."""

    target: Target
    failure: Failure | None
    excuses: Mapping[str, str]

    @property
    def imported(self) -> bool:
        top = self.target.top
        return bool(top) and top not in self.excuses and not (self.failure and self.failure.statement == top)


def import_each(
    targets: list[Target], blame: Blame, seconds: float, progress: Callable[[str], None]
) -> Iterator[Outcome]:
    """Each target's outcome, as it finishes."""
    progress(f"Importing {', '.join(target.name for target in targets) or 'nothing'}.")
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE))
    try:
        running = [pool.submit(_outcome, target, blame, seconds) for target in targets]
        for count, done in enumerate(as_completed(running), 1):
            outcome = done.result()
            state = "done"
            if failure := outcome.failure:
                # A report may be passed on, and so holds no error's message. Here the user sees it.
                state = f"`{failure.statement}` {failure.how}: {failure.error.splitlines()[0]}"
            progress(f"[{count}/{len(targets)}] {outcome.target.name}: {state}")
            yield outcome
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # after Ctrl-C, nothing more may start
        end_all()


def _outcome(target: Target, blame: Blame, seconds: float) -> Outcome:
    statements, excuses = target.statements, dict[str, str]()
    while statements:
        failure = first_failure(blame.installation.python, statements, blame.table["variables"], seconds)
        if not failure:
            break
        excuse = _excuse(target, failure, blame)
        if not excuse:
            return Outcome(target, failure, excuses)
        excuses[failure.statement] = excuse
        if failure.statement == target.top:
            break
        # A failed import leaves modules half loaded, so what follows it gets a new process.
        statements = statements[statements.index(failure.statement) + 1 :]
    return Outcome(target, None, excuses)


def _excuse(target: Target, failure: Failure, blame: Blame) -> str | None:
    """What was lacking, if that is no fault: a GPU, a screen, or an optional extra that was left out."""
    for text in blame.table["no_device"]:
        if text in failure.error:
            return text
    return failure.summary if _lacks_an_extra(target, failure, blame) else None


def _lacks_an_extra(target: Target, failure: Failure, blame: Blame) -> bool:
    if not failure.missing or blame.owners.of_module(failure.missing):
        return False
    importer, wanted = blame.sides(target.name, failure)
    if wanted in blame.table["taken_for_granted"] or (target.listed and failure.statement == target.top):
        return False
    askers = {importer, target.name}
    required = {normalize(wish.name) for by, wish in declared_requirements(blame.installation) if by in askers}
    return wanted not in required and any(wanted in blame.wishes(name) for name in askers)
