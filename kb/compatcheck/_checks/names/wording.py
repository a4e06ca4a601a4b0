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
    thing, where = described(use, history)
    title, cause, older = _story(thing, "Python" if library == "python" else library, history, ways_out[0], fact)
    who = calling.subject if calling else "the calling code"
    advice = f"Change the calling code so that it does without {thing}."
    if calling:
        advice = f"Move {who} to {'a newer' if older else 'an older'} release, one that does without {thing}."
    lacking = _gaps(history)
    if use.kind == "package" and not use.owner and library != "python":
        lacking.append("absent")
    return Finding(
        id=finding_id(use, history),
        title=f"{title}, and {who} {'still uses' if older else 'needs'} it" if calling else title,
        cause=f"{where}{cause} The caller is {who}." if calling else where + cause,
        severity="broken",
        stage="import" if use.imported else "use",
        feature="" if use.imported else f"using {thing}",
        subjects=(*([who] if calling else []), library),
        when=(f"{library} {' or '.join(lacking)}",),
        seen={each.subject: each.text for each in (calling, fact) if each and (each.present or each.is_absent)},
        fixes=(*(Fix(require=(f"{library} {span.range}",)) for span in ways_out), Fix(advice=advice)),
        evidence="derived",
        origin="history",
    )


def finding_id(use: Use, history: History) -> str:
    dotted = f"{history.owner}.{use.name}".lstrip(".")
    return f"api/{history.library.removeprefix('git:')}/{dotted}".lower()


def described(use: Use, history: History) -> tuple[str, str]:
    """What to call the name in a title, and a sentence to begin the cause with if that leaves out its module."""
    if use.kind == "def":
        return f"the argument {use.name} of {history.owner}()", ""
    dotted = f"{history.owner}.{use.name}".lstrip(".")
    if use.kind == "module" and len(dotted) > _LONGEST_NAME:
        return use.name, f"The name belongs to {history.owner}. "
    return dotted, ""


def _gaps(history: History) -> list[str]:
    """The ranges that lie outside every span with the name."""
    edges = [None, *(edge for span in history.present for edge in (span.start and span.first, span.end)), None]
    return [
        ",".join(f"{operator}{edge}" for operator, edge in ((">=", low), ("<", high)) if edge)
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
        surely_new = before[-1].state != "?"
        known = f"{library} {before[-1].last} lacks it and" if surely_new else library
        when = f"in {library} {span.start}" if span.is_exact and surely_new else f"by {library} {span.first}"
        return f"{thing} arrived {when}", f"{known} {span.first} has it.", False
    gone = after[0]
    is_exact = gone.is_exact and gone.state != "?"
    last = f"The last release {'with' if is_exact else 'known to have'} it is {span.last}."
    last += "".join(f" It is back in {later.first}." for later in after if later.state == "+")
    if could_be_older:
        if span.is_exact and is_exact:
            return f"{thing} exists only from {library} {span.start} to {span.last}", last, True
        return f"{thing} is known only from {library} {span.first} to {span.last}", last, True
    if gone.state == "?":
        return f"{library} dropped {thing} after {span.last}", last, True
    if not is_exact:
        return f"{library} removed {thing} between {span.last} and {gone.first}", last, True
    return f"{library} removed {thing} in {span.end}", last, True
