"""One record or pairing for the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from compatcheck._model.evaluate import NOT_PROVED
from compatcheck._model.record import Entry, Pairing, Receipt, Record
from compatcheck._outputs.render import words
from compatcheck._outputs.render.fields import fix_fields
from compatcheck._outputs.render.fixes import entry_fixes
from compatcheck._outputs.render.rows import Mismatch, Need, needs_of
from compatcheck._outputs.render.text import Terminal


def render_entry(entry: Entry, receipt: Receipt | None, terminal: Terminal) -> str:
    return "\n".join(_lines(entry, receipt, terminal))


def _need(need: Need) -> str:
    text = f"{' and '.join(need.holder)}: {' and '.join(need.needs)}"
    remarks = "; ".join(filter(None, (_mismatch(each, is_only=len(need.mismatches) == 1) for each in need.mismatches)))
    return f"{text} ({remarks})" if remarks else text


def _mismatch(mismatch: Mismatch, *, is_only: bool) -> str:
    proof = words.PROOFS[mismatch.row.proof] if mismatch.row.proof else ""
    if mismatch.beside:
        return ", ".join(filter(None, [f"otherwise fails with {' and '.join(mismatch.beside)}", proof]))
    return proof if is_only or not proof else f"with the rest, {proof}"


def _lines(entry: Entry, receipt: Receipt | None, terminal: Terminal) -> Iterator[str]:
    yield from terminal.wrapped(entry.title, style="1")
    yield from terminal.field("id", entry.id)
    if entry.withdrawn:
        yield from terminal.field("withdrawn", f"{entry.withdrawn.date}: {entry.withdrawn.reason}")
    if isinstance(entry, Record):
        yield from terminal.field("when", " and ".join(entry.when))
    strikes = words.strikes(entry.stage, entry.feature)
    yield from terminal.field("strikes", f"{strikes}; known from a log" if entry.needs_log else strikes)
    yield from terminal.field("why", entry.cause)
    yield from terminal.each("error", entry.signatures)
    yield from terminal.fields(fix_fields(entry_fixes(entry.fixes)))
    yield from terminal.each("no help", entry.does_not_help)
    if isinstance(entry, Pairing):
        yield from terminal.each(entry.strength, map(_need, needs_of(entry)))
    day = f" on {receipt.date}, {receipt.platform}" if receipt else ""
    yield from terminal.field("evidence", words.EVIDENCE[entry.evidence] + day)
    if isinstance(entry, Record) and entry.proof == "lacking":
        yield from terminal.field("verdict", NOT_PROVED)
    if receipt:
        for run in receipt.runs:
            pins = (f"{name} {version}" for name, version in {"python": run.python, **run.versions}.items())
            yield from terminal.field(run.outcome, ", ".join(pins))
    yield from terminal.each("source", entry.sources)
