"""Facts against records and pairings. Pure, and three-valued: what is not known is never a finding."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import ANY_VERSION, Clause, has_prefix, is_package, parse_clause, tightest, version_range
from compatcheck._model.facts import Fact, Facts, Truth, all_of
from compatcheck._model.record import Entry, Fix, Pairing, Proof, Record, Row, Stage, subjects_of
from compatcheck._model.report import VERDICTS, Finding, Verdict

_EVIDENCE_ORDER = ("reproduced", "derived", "confirmed", "reported")
NOT_PROVED = "The lab has not proved this, so versions alone give at-risk."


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
        """Whether the clause holds; unknown where two installed builds of a library disagree, as either may load."""
        answers = {fact.satisfies(clause) for fact in self.aliases.facts_about(clause.subject, self.facts)}
        return answers.pop() if len(answers) == 1 else None

    def holds_all(self, texts: Iterable[str]) -> Truth:
        return all_of(self.holds(parse_clause(text)) for text in texts)

    def judge(self, entry: Entry) -> Judgement:
        """Whether the entry's condition holds. A record with no `when` is unknown: only its signature can show it."""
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
        for row in self._rows(pairing):
            applies = self.holds_all(row.when)
            if applies is False:
                continue
            covered = True
            met = self._meets(row)
            if applies and met is False:
                return Judgement(True, row=row)
            if not met:
                possible.append((row, applies))
        if not possible:
            return Judgement(False if covered else None)
        row, applies = max(possible, key=lambda pair: bool(pair[1]))
        return Judgement(None, self._unknown(row.when + row.needs), row if applies else None)

    def _rows(self, pairing: Pairing) -> tuple[Row, ...]:
        """The pairing's rows. Where its main subject holds several words, those that apply become one."""
        if not pairing.rows or not self.fact(parse_clause(pairing.rows[0].when[0]).subject).other_words:
            return pairing.rows
        applying = [row for row in pairing.rows if self.holds_all(row.when)]
        return (_joined(applying),) if applying else ()

    def _meets(self, row: Row) -> Truth:
        return all_of(self._met(parse_clause(text), row) for text in row.needs)

    def _met(self, need: Clause, row: Row) -> Truth:
        """True also if the partner is absent, which is the business of declared requirements.

        Nothing declares what a model file needs, so there the question stays open.
        """
        if self.fact(need.subject).is_absent:
            return None if self._concerns_model(parse_clause(text).subject for text in row.when) else True
        return self.holds(need)

    def _concerns_model(self, subjects: Iterable[str]) -> bool:
        return any(self.fact(subject).essential for subject in subjects)

    def finding(self, entry: Entry, judgement: Judgement, severity: Verdict) -> Finding:
        """Describe an entry as it applies here, naming the distributions that are really installed."""
        row = judgement.row
        when = tuple(map(self._narrowed, entry.when)) if isinstance(entry, Record) else ()
        involved = _involved(entry, row)
        subjects = dict.fromkeys([*involved, *entry.subjects])
        # That a package is absent is worth saying only where a clause is about it.
        may_be_absent = {name for subject in involved for name in (subject, *self.aliases.members(subject))}
        facts = [fact for subject in subjects for fact in self.aliases.facts_about(subject, self.facts)]
        fixes = (*self._row_fixes(entry, row), *entry.fixes) if isinstance(entry, Pairing) else entry.fixes
        named = next((fact for fact in facts if fact.file), None)
        return Finding(
            id=entry.id,
            title=entry.title,
            cause=f"{entry.cause} {_describe(row)}" if row else entry.cause,
            severity=severity,
            kind=entry.kind,
            stage=_stage(entry, row),
            feature=(row and row.feature) or entry.feature,
            subjects=tuple(dict.fromkeys(fact.subject for fact in facts)),
            when=row.when if row else when,
            seen={f.subject: f.text for f in facts if f.present or (f.is_absent and f.subject in may_be_absent)},
            missing=tuple(dict.fromkeys(clause.subject for clause in judgement.unknown)),
            fixes=tuple(map(self.localized, fixes)),
            does_not_help=entry.does_not_help,
            evidence=row.proof if row and row.proof and row.proof != "lacking" else entry.evidence,
            sources=entry.sources,
            origin="pairing" if isinstance(entry, Pairing) else "record",
            file=named.file if named else None,
            line=named.line if named else None,
        )

    def _narrowed(self, text: str) -> str:
        """The clause with only those of its words that a model file holds, as it may list dozens."""
        clause = parse_clause(text)
        fact = self.fact(clause.subject)
        if not (fact.essential and clause.words):
            return text
        words = {fact.word, *fact.other_words}
        held = [part for part in clause.range.split(" or ") if part.removeprefix("==").lower() in words]
        return f"{clause.subject} {' or '.join(held)}" if held else text

    def localized(self, fix: Fix) -> Fix:
        """The fix under the names in use: `opencv >=4.10` may become `opencv-python-headless >=4.10`."""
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
            if parse_clause(other.when[0]).subject == main and self.holds_all(other.when[1:]) and self._meets(other)
        ]
        if fitting and is_package(main) and not self.fact(main).derived:
            yield Fix(require=(str(max(fitting, key=lambda clause: clause.boundaries)),))
        unmet = [need for need in map(parse_clause, row.needs) if not self._met(need, row)]
        if not any(has_prefix(need.subject) for need in unmet):
            yield Fix(require=tuple(map(str, unmet)))

    def evaluate(self, entries: Iterable[Entry]) -> tuple[list[Finding], list[Finding], list[str]]:
        """The findings, leads and notes that the facts give with no log to go by. Every lead is `undecided`."""
        findings, leads, notes = [], [], []
        unlisted: set[str] = set()
        for entry in filter(self._can_be_judged, entries):
            judgement = self.judge(entry)
            row = judgement.row
            of_model = self._concerns_model(_involved(entry, row))
            only_in_use = _stage(entry, row) == "use" and not of_model
            if entry.is_only_a_note:
                if judgement.truth and of_model:
                    leads.append(self.finding(entry, judgement, "undecided"))
                elif judgement.truth and row:
                    notes.append(f"{entry.title}. {_describe(row)} Other versions may work.")
            elif judgement.truth:
                findings.append(self._found(entry, judgement, only_in_use))
            elif judgement.truth is None and self._worth_listing(entry, judgement, of_model):
                # A feature that may not be used, of a package that may not be there, is too remote for doubt.
                remote = {clause.subject for clause in judgement.unknown if not self.fact(clause.subject).present}
                if only_in_use and remote:
                    unlisted |= remote
                else:
                    leads.append(self.finding(entry, judgement, "undecided"))
            elif isinstance(entry, Pairing) and (fact := self._beyond(entry)):
                notes.append(f"{fact.subject} {fact.text} is not covered by {entry.id}.")
        if self.facts.unread:
            leads.append(_unread(self.facts.unread))
        if unlisted:
            notes.append(f"Some features were not checked, since these are not listed: {', '.join(sorted(unlisted))}.")
        return ranked(findings), ranked(leads), notes

    def _found(self, entry: Entry, judgement: Judgement, only_in_use: bool) -> Finding:
        """The finding of an entry whose condition holds. Versions alone give no `broken` that lacks its proof."""
        if _proof(entry, judgement.row) != "lacking":
            return self.finding(entry, judgement, "at-risk" if only_in_use else "broken")
        finding = self.finding(entry, judgement, "at-risk")
        return replace(finding, cause=f"{finding.cause} {NOT_PROVED}")

    def _can_be_judged(self, entry: Entry) -> bool:
        """False for what only a log shows, and for a clash of compiled code among packages that conda built."""
        if entry.withdrawn or entry.needs_log:
            return False
        return not (entry.compiled and all(self.fact(name).conda for name in subjects_of(entry) if is_package(name)))

    def _worth_listing(self, entry: Entry, judgement: Judgement, of_model: bool) -> bool:
        """True if the main subject is there, and the failure hangs on versions that an installer could really choose.

        What is unknown about the machine, a checkout or a model file is no reason for doubt: it may not be there at
        all. A model file that was given does need some runtime, or the checkout that was given with it.
        """
        unknown = [clause.subject for clause in judgement.unknown]
        if isinstance(entry, Pairing):
            if of_model:
                return bool(judgement.row) and all(is_package(name) or self.fact(name).present for name in unknown)
            return bool(judgement.row) and all(is_package(name) and self.fact(name).present for name in unknown)
        if of_model and all(self.fact(name).present for name in unknown):
            return True
        if entry.bounded and not self.facts.installation:
            return False
        return self.fact(entry.clauses[0].subject).present and all(map(self._is_likely, judgement.unknown))

    def _is_likely(self, clause: Clause) -> bool:
        """True if the top of what the subject may be satisfies the clause: installers take the newest allowed."""
        if has_prefix(clause.subject):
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


def _unread(causes: tuple[str, ...]) -> Finding:
    """A lead that keeps the verdict open, since nothing is known of these files."""
    return Finding(
        id="files/unread",
        title=f"Not checked: {'. '.join(causes)}",
        cause="The rest was checked, but what could not be read may hold a failure.",
        severity="undecided",
        kind="pitfall",
        stage="use",
        feature="loading this file",
        subjects=(),
        evidence="derived",
        origin="files",
    )


def _stage(entry: Entry, row: Row | None) -> Stage:
    return row.stage if row and row.stage else entry.stage


def _proof(entry: Entry, row: Row | None) -> Proof | None:
    if isinstance(entry, Record):
        return entry.proof
    return row.proof if row else None


def worst_severity(record: Record) -> Verdict | None:
    """The worst that a record gives with no log and no model file to go by. None if it then gives nothing."""
    if record.withdrawn or record.needs_log:
        return None
    return "at-risk" if record.stage == "use" or record.proof == "lacking" else "broken"


def _involved(entry: Entry, row: Row | None) -> list[str]:
    """The subjects of the row, or else those of the whole entry."""
    return [parse_clause(text).subject for text in row.when + row.needs] if row else subjects_of(entry)


def _joined(rows: list[Row]) -> Row:
    """One row that needs all that these need, with the plain ranges of each subject merged."""
    needs = [parse_clause(text) for row in rows for text in row.needs]
    plain = [need for need in needs if len(need.alternatives) == 1 and not need.absent]
    merged = [
        f"{subject} {tightest(need.range for need in plain if need.subject == subject)}"
        for subject in dict.fromkeys(need.subject for need in plain)
    ]
    others = [str(need) for need in needs if need not in plain]
    return replace(rows[0], when=tuple(text for row in rows for text in row.when), needs=(*merged, *others))


def _describe(row: Row) -> str:
    return f"{' with '.join(row.when)} goes with {' and '.join(row.needs)}. {row.note}".strip()


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Worst first, then the best proved."""
    return sorted(findings, key=lambda f: (VERDICTS.index(f.severity), _EVIDENCE_ORDER.index(f.evidence), f.id))
