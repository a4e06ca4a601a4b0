"""What the records, the pairings and the receipts say of a cell. The CLI's evaluator judges each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from compatcheck._knowledge.shapes.matrices import OfficialPairs
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator, worst_severity
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, Pairing, Record
from compatcheck._outputs.site.catalogue import Catalogue, entry_path, row_anchor
from compatcheck._outputs.site.grid import Cell, Heading, weightiest
from compatcheck._outputs.site.wording import concerns_a_file, is_broken


@dataclass(frozen=True)
class _Pass:
    """A run that passed on a release from within a row, and on the release `across` of the columns' subject."""

    across: Fact
    is_the_row: bool
    evidence: str
    detail: str


class RecordedRow:
    """The cells of one row. What the row alone rules out is dropped once, and not for each column."""

    def __init__(self, row: Heading, across: str, catalogue: Catalogue, listed: OfficialPairs | None = None) -> None:
        self._facts, self._catalogue, self._listed = Facts("").updated(row.facts), catalogue, listed
        entries = [entry for fact in row.facts for entry in catalogue.between(fact.subject, across)]
        alone = Evaluator(self._facts, catalogue.index.aliases)
        self._entries = list(filter(None, (_possible_part(entry, alone) for entry in entries)))
        self._passes = [each for entry in entries for each in _passes(entry, row.facts[0], across, catalogue)]

    def cell(self, column: Heading) -> Cell:
        """The weightiest thing that is known of the row's facts together with a column's."""
        across = column.facts[0]
        evaluator = Evaluator(self._facts.updated(column.facts), self._catalogue.index.aliases)
        cells: list[Cell] = []
        for entry in self._entries:
            cells += _paired(entry, evaluator) if isinstance(entry, Pairing) else _recorded(entry, evaluator)
        for run in self._passes:
            if _includes(across, run.across):
                is_the_pair = run.is_the_row and across.text == run.across.text
                cells.append(Cell("passed" if is_the_pair else "sampled", run.evidence, run.detail))
        if self._listed:
            cells += _listed_pairs(self._listed, across, evaluator, self._catalogue)
        return weightiest(cells)


def _possible_part(entry: Entry, evaluator: Evaluator) -> Entry | None:
    """The record, or the pairing with those of its rows, that these facts leave possible."""
    if isinstance(entry, Record):
        return None if evaluator.holds_all(entry.when) is False else entry
    return replace(entry, rows=tuple(row for row in entry.rows if evaluator.holds_all(row.when) is not False))


def _recorded(record: Record, evaluator: Evaluator) -> Iterator[Cell]:
    if evaluator.holds_all(record.when):
        fails = worst_severity(record) == "broken" or (concerns_a_file(record.when) and record.proof != "lacking")
        yield Cell("broken" if fails else "at-risk", entry_path(record.id), record.title)


def _paired(pairing: Pairing, evaluator: Evaluator) -> Iterator[Cell]:
    judgement = evaluator.judge(pairing)
    if judgement.truth and judgement.row and not pairing.is_only_a_note:
        evidence = f"{entry_path(pairing.id)}#{row_anchor(judgement.row)}"
        yield Cell("broken" if is_broken(judgement.row, pairing) else "at-risk", evidence, pairing.title)
    for row in pairing.rows:
        # A need that only rules a version out does not vouch for the others.
        needs = [need for need in row.needs if evaluator.fact(parse_clause(need).subject).present and "!=" not in need]
        if needs and evaluator.holds_all([*row.when, *needs]):
            yield Cell("paired", f"{entry_path(pairing.id)}#{row_anchor(row)}", "the table lists them together")


def _passes(entry: Entry, down: Fact, across: str, catalogue: Catalogue) -> Iterator[_Pass]:
    receipt = catalogue.receipts.get(entry.id)
    if not receipt:
        return
    for number, run in enumerate(receipt.runs, 1):
        versions = {"python": run.python, **run.versions}
        ran = {catalogue.index.aliases.subject(name): version for name, version in versions.items()}
        if run.outcome != "passes" or not {down.subject, across} <= ran.keys():
            continue
        if _includes(down, Fact.exact(down.subject, ran[down.subject])):
            yield _Pass(
                Fact.exact(across, ran[across]),
                is_the_row=down.text == ran[down.subject],
                evidence=f"{entry_path(entry.id)}#run-{number}",
                detail=f"{down.subject} {ran[down.subject]} with {across} {ran[across]}, on {receipt.date}",
            )


def _includes(side: Fact, release: Fact) -> bool:
    return release.version is not None and release.version in side.versions


def _listed_pairs(listed: OfficialPairs, column: Fact, evaluator: Evaluator, catalogue: Catalogue) -> Iterator[Cell]:
    for row in catalogue.index.document(listed["table"])["rows"]:
        official = [text.partition("+")[0] for text in row[listed["key"]]]
        if column.text in official and evaluator.holds_all(row["when"]):
            condition = catalogue.index.phrases.prose(" and ".join(row["when"]))
            yield Cell("paired", entry_path(listed["entry"]), f"listed for {condition}")
