"""A missing name and its history, put as a finding."""

from __future__ import annotations

from compatcheck._checks.names.use import Use
from compatcheck._knowledge.history import History, Span
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_LONGEST_NAME = 45


def finding_for(use: Use, history: History, caller: str | None, evaluator: Evaluator) -> Finding:
    fact = evaluator.fact(history.library)
    library = fact.subject if fact.present else evaluator.aliases.members(history.library)[0]
    calling = evaluator.fact(caller) if caller else None
    ways_out = _nearest_first(history, fact)
    path = f"{history.owner}({use.name})" if use.kind == "def" else f"{history.owner}.{use.name}".lstrip(".")
    thing = f"the argument {use.name} of {history.owner}()" if use.kind == "def" else path
    where = ""
    if use.kind == "module" and len(path) > _LONGEST_NAME:
        thing, where = use.name, f"The name belongs to {history.owner}. "
    title, cause, older = _story(thing, "Python" if library == "python" else library, history, ways_out[0], fact)
    who = calling.subject if calling else "the calling code"
    advice = f"Change the calling code so that it does without {thing}."
    if calling:
        advice = f"Move {who} to {'a newer' if older else 'an older'} release, one that does without {thing}."
    uninstalled = use.kind == "package" and not use.owner and library != "python"
    return Finding(
        id=f"api/{history.library}/{path.replace('(', '.').rstrip(')')}".lower(),
        title=f"{title}, and {who} {'still uses' if older else 'needs'} it" if calling else title,
        cause=where + cause + f" The caller is {who}." * bool(calling),
        severity="broken",
        stage="import" if use.imported else "use",
        feature="" if use.imported else f"using {thing}",
        subjects=(*([who] if calling else []), library),
        when=(f"{library} {' or '.join([*_gaps(history), *['absent'] * uninstalled])}",),
        seen={each.subject: each.text for each in (calling, fact) if each and (each.present or each.is_absent)},
        fixes=(*(Fix(require=(f"{library} {span.range}",)) for span in ways_out), Fix(advice=advice)),
        evidence="derived",
        origin="history",
    )


def _gaps(history: History) -> list[str]:
    """The ranges that lie outside every span with the name."""
    edges = [None, *(edge for span in history.present for edge in (span.start and span.first, span.end)), None]
    return [
        ",".join([f">={low}"] * bool(low) + [f"<{high}"] * bool(high))
        for low, high in zip(edges[::2], edges[1::2], strict=True)
        if low or high
    ]


def _lies_ahead(span: Span, fact: Fact) -> bool:
    return bool(span.start) and bool(fact.satisfies(parse_clause(f"{fact.subject} <{span.first}")))


def _nearest_first(history: History, fact: Fact) -> list[Span]:
    """Where a name went and came back, its old releases come first: a newer caller would have asked for the new."""
    behind = [span for span in history.present if span.end and not _lies_ahead(span, fact)]
    return [*reversed(behind), *(span for span in history.present if span not in behind)]


def _story(thing: str, library: str, history: History, span: Span, fact: Fact) -> tuple[str, str, bool]:
    """A title and a cause, and whether the caller is older than the library rather than newer."""
    place = history.spans.index(span)
    before, after = history.spans[:place], history.spans[place + 1 :]
    could_be_older = any(earlier.state in "-?" for earlier in before) and not (
        span.end and fact.satisfies(parse_clause(f"{fact.subject} >={span.end}"))
    )
    if not after or _lies_ahead(span, fact):
        known = f"{library} {before[-1].last} lacks it and" if before[-1].state != "?" else library
        return f"{thing} arrived in {library} {span.start}", f"{known} {span.first} has it.", False
    last = f"The last release {'known to have' if after[0].state == '?' else 'with'} it is {span.last}."
    last += "".join(f" It is back in {later.first}." for later in after if later.state == "+")
    if could_be_older:
        return f"{thing} exists only from {library} {span.start} to {span.last}", last, True
    if after[0].state == "?":
        return f"{library} dropped {thing} after {span.last}", last, True
    return f"{library} removed {thing} in {span.end}", last, True
