"""A model file that needs each of several things from its runtime, against the runtimes that could load it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from compatcheck._checks.operators.support import Support
from compatcheck._checks.outcome import Outcome
from compatcheck._model.listing import some
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Verdict


@dataclass(frozen=True)
class Loader:
    """One runtime. `needs` tests a release for each thing that the file needs, under the words for that thing.

    `support` is that of the whole file, and `fixes` are the ways out where the release in use lacks something.
    """

    name: str
    support: Support
    needs: Mapping[str, Callable[[str], object]]
    fixes: Sequence[Fix]

    def lacking(self, release: str) -> str:
        """What a release lacks, in words."""
        return some([words for words, has in self.needs.items() if not has(release)])


def check_needs(path: str, subject: str, loaders: Sequence[Loader]) -> Outcome:
    """A finding for each runtime of the stack, unless one of them may load the file. `subject` stands for the file."""
    given = [loader for loader in loaders if loader.support.fact.present]
    if not given:
        return Outcome(notes=tuple(f"{path} {_where_it_loads(loader)}" for loader in loaders))
    if all(loader.support.in_use is False for loader in given):
        return Outcome(findings=tuple(_finding(loader, path, subject, "broken") for loader in given))
    notes = tuple(_note(loader, path) for loader in given if not loader.support.in_use)
    if any(loader.support.in_use for loader in given):
        return Outcome(notes=notes)
    # Installers take the newest release that is allowed.
    doubtful = [loader for loader in given if loader.support.nearest not in loader.support.having]
    return Outcome(leads=tuple(_finding(loader, path, subject, "undecided") for loader in doubtful), notes=notes)


def _finding(loader: Loader, path: str, subject: str, severity: Verdict) -> Finding:
    support, fact = loader.support, loader.support.fact
    release = support.nearest
    return Finding(
        id=f"operators/{support.table.subject}/model",
        title=f"{loader.name} {support.short(release)} lacks {loader.lacking(release)}",
        cause=f"The model {_where_it_loads(loader)}",
        severity=severity,
        stage="use",
        feature="loading this model",
        subjects=(fact.subject, subject),
        seen={fact.subject: fact.text, "in": path},
        missing=(fact.subject,) if severity == "undecided" and not fact.version else (),
        fixes=tuple(loader.fixes),
        evidence="derived",
        sources=support.table.sources,
        origin="operators",
        file=path,
    )


def _note(loader: Loader, path: str) -> str:
    support = loader.support
    if support.candidates:
        return f"{path} {_where_it_loads(loader)}"
    return (
        f"{loader.name} {support.fact.text} is not covered by the table of operators. {path} {_where_it_loads(loader)}"
    )


def _where_it_loads(loader: Loader) -> str:
    """What follows the model's name."""
    support = loader.support
    oldest, newest = support.table.releases[0], support.table.releases[-1]
    if not support.having:
        return f"loads in no {loader.name} {support.examined}: the last lacks {loader.lacking(newest)}."
    remark = " (no older release was examined)" if support.having[0] == oldest else ""
    return f"can be loaded by {support.in_words(loader.name)}{remark}."
