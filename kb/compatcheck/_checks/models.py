"""One report on several stacks that differ only in their model file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from compatcheck._checks.records import check_facts
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package, parse_clause, tightest
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.record import Pairing
from compatcheck._model.report import VERDICTS, Finding, Report


def joined(installed: Facts, inspected: Facts) -> Facts:
    """An environment with the inspected paths laid over it."""
    facts = installed.updated(inspected.known.values()).noting(*inspected.notes)
    return replace(facts, source=f"{inspected.source}, {installed.source}")


def check_stacks(stacks: Sequence[Facts], index: Index) -> Report:
    reports = [check_facts(stack, index) for stack in stacks]
    notes = [note for report in reports for note in (*report.notes, *_needs(report.facts, index))]
    sources = dict.fromkeys(part for stack in stacks for part in stack.source.split(", "))
    # A subject on which the files disagree has no one value.
    facts = [fact for stack in stacks for fact in stack.known.values()]
    disputed = {
        fact.subject for fact in facts for stack in stacks if stack.known.get(fact.subject, fact).text != fact.text
    }
    known = {fact.subject: fact for fact in facts if fact.subject not in disputed}
    return replace(
        reports[0],
        facts=replace(stacks[0], source=", ".join(sources), known=known),
        findings=_merged((finding, report.facts) for report in reports for finding in report.findings),
        leads=_merged((lead, report.facts) for report in reports for lead in report.leads),
        notes=tuple(dict.fromkeys(notes)),
    )


def _merged(found: Iterable[tuple[Finding, Facts]]) -> tuple[Finding, ...]:
    """Each finding once for each model file that it concerns, which `seen` then names."""
    distinct = {}
    for finding, facts in found:
        files = [facts.about(subject).file for subject in finding.subjects if subject.startswith("file:")]
        places = ", ".join(dict.fromkeys(filter(None, files)))
        distinct[finding.id, places] = replace(finding, seen={**finding.seen, "in": places}) if places else finding
    return tuple(sorted(distinct.values(), key=lambda finding: VERDICTS.index(finding.severity)))


def _needs(facts: Facts, index: Index) -> Iterator[str]:
    """What a model file asks of a library whose version is not known."""
    evaluator = Evaluator(facts, index.aliases)
    files = [subject for subject in facts.known if subject.startswith("file:")]
    wanted: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for entry in index.entries_about(files, lambda when: not when):
        for row in entry.rows if isinstance(entry, Pairing) else ():
            needs = (need for need in map(parse_clause, row.needs) if is_package(need.subject))
            for need in needs if evaluator.holds_all(row.when) else ():
                if not evaluator.fact(need.subject).present:
                    wanted[facts.about(parse_clause(row.when[0]).subject).file, need.subject].append(need.range)
    for (file, subject), ranges in wanted.items():
        plain = not any(" or " in text for text in ranges)
        yield f"{file} needs {subject} {tightest(ranges) if plain else ' and '.join(ranges)}."
