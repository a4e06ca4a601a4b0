"""Clauses and verdicts in people's words. No page shows a subject's internal name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Literal

from compatcheck._model.clause import Clause, has_prefix, is_checkout, kind_of, parse_clause, subject_in
from compatcheck._model.evaluate import worst_severity
from compatcheck._model.phrases import Phrases
from compatcheck._model.record import Pairing, Record, Row

Severity = Literal["broken", "at-risk", "depends"]
"""What the command gives from versions. `depends` is no finding until it sees an error, some code or a model file."""

Days = Mapping[tuple[str, str], str]
"""The day of a commit, by its repository's subject and its short hash."""


def clause_in_words(clause: Clause, phrases: Phrases, days: Days | None = None) -> str:
    """`numpy >=2` as it is, and `NVIDIA driver 580 or later` for `gpu:driver >=580`."""
    subject = clause.subject
    label = phrases.labels.get(subject) or subject.removeprefix("git:")
    own_words = phrases.words.get(subject, {})
    if clause.range == "absent":
        return own_words.get("none", f"no {label}")
    if not has_prefix(subject):
        return str(clause)
    if not clause.range:
        return f"any checkout of {label}" if is_checkout(subject) else own_words.get("any", f"any {label}")
    written = [part for part in range_with_days(clause, days or {}).split(" or ") if part != "absent"]
    if clause.words and own_words:
        text = " or ".join(phrases.fact(subject, part.removeprefix("==")) for part in written)
    else:
        text = phrases.fact(subject, " or ".join(written)).replace(" but not ", ", not ")
    return f"{text}, or none" if clause.absent else text


def range_with_days(clause: Clause, days: Days) -> str:
    """The clause's range, with each commit's day for its hash."""
    return re.sub(r"\b[0-9a-f]{7,}\b", lambda found: days.get((clause.subject, found[0]), found[0]), clause.range)


def clauses_in_words(texts: Iterable[str], phrases: Phrases, days: Days) -> list[str]:
    """Each clause, but for a bare package beside one on its build, which says as much."""
    clauses = list(map(parse_clause, texts))

    def is_implied(clause: Clause) -> bool:
        return not clause.range and any(other.subject.startswith(f"build:{clause.subject}.") for other in clauses)

    return [clause_in_words(clause, phrases, days) for clause in clauses if not is_implied(clause)]


def record_severity(record: Record) -> Severity:
    worst = worst_severity(record)
    if worst is None or concerns_a_file(record.when):
        return "depends"
    return "broken" if worst == "broken" else "at-risk"


def row_severity(row: Row, pairing: Pairing) -> Severity:
    if concerns_a_file(row.when + row.needs):
        return "depends"
    return "broken" if is_broken(row, pairing) else "at-risk"


def is_broken(row: Row, pairing: Pairing) -> bool:
    """True if versions that do not meet the row give `broken`, and False for `at-risk`. A model is there to be used."""
    is_only_in_use = (row.stage or pairing.stage) == "use" and not concerns_a_file(row.when + row.needs)
    return not is_only_in_use and row.proof != "lacking"


def concerns_a_file(clauses: Iterable[str]) -> bool:
    return any(kind_of(subject_in(text)) == "file" for text in clauses)
