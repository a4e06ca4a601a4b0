"""Facts against records and pairings. Pure, and three-valued: what is not known is never a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import ANY_VERSION, Clause, is_package, parse_clause, version_range
from compatcheck._model.facts import Fact, Facts, Truth, all_of
from compatcheck._model.record import Entry, Fix, Pairing, Record, Row, subjects_of
from compatcheck._model.report import VERDICTS, Finding, Verdict

_EVIDENCE_ORDER = ("reproduced", "derived", "confirmed", "reported")


@dataclass(frozen=True)
class Judgement:
    """Whether an entry's condition holds. For a pairing, `row` is the row that fires or may fire."""

    truth: Truth
    unknown: tuple[Clause, ...] = ()
    row: Row | None = None


@dataclass(frozen=True)
class Evaluator:
    facts: Facts
    aliases: Aliases

    def fact(self, subject: str) -> Fact:
        return self.aliases.facts_about(subject, self.facts)[0]

    def holds(self, clause: Clause) -> Truth:
        """Where two builds of a library are installed and disagree, nobody can tell which one loads."""
        answers = {fact.satisfies(clause) for fact in self.aliases.facts_about(clause.subject, self.facts)}
        return answers.pop() if len(answers) == 1 else None

    def holds_all(self, texts: Iterable[str]) -> Truth:
        return all_of(self.holds(parse_clause(text)) for text in texts)

    def judge(self, entry: Entry) -> Judgement:
        """A record with no `when` is unknown: only its signature can show it."""
        if isinstance(entry, Pairing):
            return self._judge_pairing(entry)
        truth = self.holds_all(entry.when) if entry.when else None
        return Judgement(truth, self._unknown(entry.when) if truth is None else ())

    def _unknown(self, texts: Iterable[str]) -> tuple[Clause, ...]:
        return tuple(clause for clause in map(parse_clause, texts) if self.holds(clause) is None)

    def _judge_pairing(self, pairing: Pairing) -> Judgement:
        """False only if a row covers these versions and is met; with no such row the table says nothing."""
        possible = []
        covered = False
        for row in pairing.rows:
            applies = self.holds_all(row.when)
            if applies is False:
                continue
            covered = True
            met = all_of(self._met(parse_clause(text)) for text in row.needs)
            if applies and met is False:
                return Judgement(True, row=row)
            if not met:
                possible.append((row, applies))
        if not possible:
            return Judgement(False if covered else None)
        row, applies = max(possible, key=lambda pair: bool(pair[1]))
        return Judgement(None, self._unknown(row.when + row.needs), row if applies else None)

    def _met(self, need: Clause) -> Truth:
        """A pairing relates things that are both there; a missing partner is the business of declared requirements."""
        return True if self.fact(need.subject).is_absent else self.holds(need)

    def finding(self, entry: Entry, judgement: Judgement, severity: Verdict) -> Finding:
        """Describe an entry as it applies here, naming the distributions that are really installed."""
        row = judgement.row
        when = entry.when if isinstance(entry, Record) else row.when if row else ()
        involved = [parse_clause(text).subject for text in row.when + row.needs] if row else subjects_of(entry)
        subjects = dict.fromkeys([*involved, *entry.subjects])
        facts = [fact for subject in subjects for fact in self.aliases.facts_about(subject, self.facts)]
        fixes = (*self._row_fixes(entry, row), *entry.fixes) if isinstance(entry, Pairing) else entry.fixes
        named = next((fact for fact in facts if fact.file), None)
        return Finding(
            id=entry.id,
            title=entry.title,
            cause=f"{entry.cause} {_describe(row)}" if row else entry.cause,
            severity=severity,
            kind=entry.kind,
            stage=(row and row.stage) or entry.stage,
            feature=(row and row.feature) or entry.feature,
            subjects=tuple(dict.fromkeys(fact.subject for fact in facts)),
            when=when,
            seen={fact.subject: fact.text for fact in facts if fact.present or fact.is_absent},
            missing=tuple(dict.fromkeys(clause.subject for clause in judgement.unknown)),
            fixes=tuple(map(self.localized, fixes)),
            does_not_help=entry.does_not_help,
            evidence=entry.evidence,
            sources=entry.sources,
            origin="pairing" if isinstance(entry, Pairing) else "record",
            file=named.file if named else None,
            line=named.line if named else None,
        )

    def localized(self, fix: Fix) -> Fix:
        """`opencv >=4.10` becomes `opencv-python-headless >=4.10` where that is the build in use."""
        return replace(fix, require=tuple(map(self._localized, fix.clauses)))

    def _localized(self, clause: Clause) -> str:
        fact = self.fact(clause.subject)
        name = fact.subject if fact.present else self.aliases.members(clause.subject)[0]
        return f"{name if name in self.aliases.members(clause.subject) else clause.subject} {clause.range}".strip()

    def _row_fixes(self, pairing: Pairing, row: Row | None) -> Iterator[Fix]:
        """Move the main subject to the newest row that is met, or move the others to meet this row."""
        if row is None:
            return
        main = parse_clause(row.when[0]).subject
        fitting = [
            parse_clause(other.when[0])
            for other in pairing.rows
            if parse_clause(other.when[0]).subject == main
            and self.holds_all(other.when[1:])
            and all_of(self._met(parse_clause(text)) for text in other.needs)
        ]
        if fitting and is_package(main):
            yield Fix(require=(str(max(fitting, key=lambda clause: clause.boundaries)),))
        unmet = [need for need in map(parse_clause, row.needs) if not self._met(need)]
        if all(is_package(need.subject) or need.subject == "python" for need in unmet):
            yield Fix(require=tuple(map(str, unmet)))

    def evaluate(self, entries: Iterable[Entry]) -> tuple[list[Finding], list[Finding], list[str]]:
        """The findings, leads and notes that the facts give with no log to go by."""
        findings, leads, notes = [], [], []
        for entry in entries:
            if entry.withdrawn or entry.needs_log:
                continue
            if entry.compiled and all(self.fact(name).conda for name in subjects_of(entry) if is_package(name)):
                continue
            judgement = self.judge(entry)
            at_use = ((judgement.row and judgement.row.stage) or entry.stage) == "use"
            if entry.is_only_a_note:
                if judgement.truth and judgement.row:
                    notes.append(f"{entry.title}. {_describe(judgement.row)} Other versions may work.")
            elif judgement.truth:
                findings.append(self.finding(entry, judgement, "at-risk" if at_use else "broken"))
            elif judgement.truth is None and self._worth_listing(entry, judgement):
                leads.append(self.finding(entry, judgement, "no-known-issues" if at_use else "undecided"))
            elif isinstance(entry, Pairing) and (fact := self._beyond(entry)):
                notes.append(f"{fact.subject} {fact.text} is not covered by {entry.id}.")
        return ranked(findings), ranked(leads), notes

    def _worth_listing(self, entry: Entry, judgement: Judgement) -> bool:
        """A lead needs its main subject, and must hang on versions that an installer could really choose.

        What is unknown about the machine or a model file is no reason for doubt: it may not be there at all.
        """
        if isinstance(entry, Pairing):
            return bool(judgement.row) and all(self._is_open(clause) for clause in judgement.unknown)
        if entry.bounded and not self.facts.installation:
            return False
        return self.fact(entry.clauses[0].subject).present and all(map(self._is_likely, judgement.unknown))

    def _is_open(self, clause: Clause) -> bool:
        return is_package(clause.subject) and self.fact(clause.subject).present

    def _is_likely(self, clause: Clause) -> bool:
        """Installers take the newest version allowed, so a range matters only if its top satisfies the clause."""
        if ":" in clause.subject:
            return False
        fact = self.fact(clause.subject)
        if fact.version or not clause.boundaries:
            return fact.present
        inside, outside = fact.versions & clause.versions, fact.versions - clause.versions
        return any(
            not inside.is_disjoint(above) and outside.is_disjoint(above)
            for above in (ANY_VERSION, *(version_range(f">={edge}") for edge in clause.boundaries))
        )

    def _beyond(self, pairing: Pairing) -> Fact | None:
        """The main subject, if it is newer than every row and its partners are there to be compared with it."""
        mains = [parse_clause(row.when[0]) for row in pairing.rows]
        fact = self.fact(mains[0].subject)
        partners = {parse_clause(text).subject for row in pairing.rows for text in row.needs} - {"python"}
        newer = fact.version and all(
            fact.satisfies(main) is False and all(fact.version > edge for edge in main.boundaries) for main in mains
        )
        return fact if newer and any(self.fact(partner).present for partner in partners) else None


def _describe(row: Row) -> str:
    return f"{' with '.join(row.when)} goes with {' and '.join(row.needs)}. {row.note}".strip()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first, then the best proved."""
    return sorted(findings, key=lambda f: (VERDICTS.index(f.severity), _EVIDENCE_ORDER.index(f.evidence), f.id))
