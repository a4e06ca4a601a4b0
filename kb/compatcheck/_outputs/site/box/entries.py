"""Records and pairings for the browser, with all that does not depend on the reader's stack worked out."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from compatcheck._model.clause import Clause, has_prefix, parse_clause
from compatcheck._model.evaluate import NOT_PROVED
from compatcheck._model.record import Entry, Fix, Pairing, Record, Row, subjects_of
from compatcheck._model.report import VERDICTS
from compatcheck._outputs.render import words
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.wording import clause_in_words


class EntryTables:
    """An entry names each of its clauses by its number in one list, since hundreds share them."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._phrases = catalogue, catalogue.index.phrases
        self._numbers: dict[str, int] = {}

    def tables(self) -> dict[str, object]:
        entries = [self._entry(entry) for entry in self._catalogue.live]
        clauses = [self._clause(parse_clause(text)) for text in self._numbers]
        return {"entries": entries, "clauses": clauses, "verdicts": VERDICTS, "notProved": NOT_PROVED}

    def _numbered(self, texts: Iterable[str]) -> list[int]:
        return [self._numbers.setdefault(text, len(self._numbers)) for text in texts]

    def _clause(self, clause: Clause) -> dict[str, object]:
        needs_words = has_prefix(clause.subject) or clause.range == "absent"
        return _without_empty(
            subject=clause.subject,
            range=clause.range,
            alternatives=clause.alternatives,
            words=sorted(clause.words),
            landmarks=clause.landmarks,
            absent=clause.absent,
            worded=clause_in_words(clause, self._phrases, self._catalogue.days_of_commits) if needs_words else "",
        )

    def _entry(self, entry: Entry) -> dict[str, object]:
        shared = _without_empty(
            id=entry.id,
            title=entry.title,
            cause=self._phrases.prose(entry.cause),
            subjects=subjects_of(entry),
            signatures=entry.signatures,
            context=entry.context,
            unless=entry.unless,
            conclusive=entry.conclusive,
            compiled=entry.compiled,
            pitfall=entry.kind == "pitfall",
            needsLog=entry.needs_log,
            onlyANote=entry.is_only_a_note,
            fixes=[self._fix(fix) for fix in entry.fixes],
        )
        if isinstance(entry, Pairing):
            return shared | _outcome(entry, None) | {"rows": [self._row(entry, row) for row in entry.rows]}
        return shared | _outcome(entry, entry) | _without_empty(when=self._numbered(entry.when), bounded=entry.bounded)

    def _row(self, pairing: Pairing, row: Row) -> dict[str, object]:
        """With those parts of its outcome that differ from the pairing's."""
        evidence = row.proof if row.proof and row.proof != "lacking" else pairing.evidence
        stage, feature = row.stage or pairing.stage, row.feature or pairing.feature
        own = _outcome(replace(pairing, stage=stage, feature=feature, evidence=evidence), row)
        usual = _outcome(pairing, None)
        clauses = {"when": self._numbered(row.when), "needs": self._numbered(row.needs)}
        return clauses | _without_empty(note=row.note) | {key: own[key] for key in own if own[key] != usual[key]}

    def _fix(self, fix: Fix) -> dict[str, object]:
        return _without_empty(require=self._numbered(fix.require), advice=self._phrases.prose(fix.advice))


def _outcome(entry: Entry, claim: Record | Row | None) -> dict[str, object]:
    """What follows where the condition holds and no log shows it. `claim` is what the lab may have proved."""
    unproved = claim is not None and claim.proof == "lacking"
    return {
        "severity": "at-risk" if unproved or entry.stage == "use" else "broken",
        "onlyInUse": entry.stage == "use",
        "unproved": unproved,
        "strikes": words.strikes(entry.stage, entry.feature),
        "evidence": entry.evidence,
    }


def _without_empty(**values: object) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}
