"""Errors in which a package states the versions that it accepts of another. These need no record."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._inputs.logs.vocabulary import Vocabulary, squashed
from compatcheck._model.clause import normalize, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_CONTINUED = re.compile(r"(?:[^\n]{0,1000}:\n){0,4}[^\n]{0,1000}")


def guard_finding(traceback: Traceback, log: Log, evaluator: Evaluator, vocabulary: Vocabulary) -> Finding | None:
    """A finding if the version in use is known to be refused; a lead if it is unknown, as it may not be installed."""
    for name, accepted, found in _demands(_message(traceback, log), vocabulary):
        library = evaluator.aliases.subject(vocabulary.names.get(squashed(name), (normalize(name),))[0])
        clause = parse_clause(f"{library} {accepted}")
        fact = evaluator.fact(library)
        fact = Fact.exact(fact.subject, found) if found else fact
        met = fact.satisfies(clause)
        is_library = squashed(name) in vocabulary.names or traceback.error.startswith("ImportError")
        if met or fact.is_absent or ":" in library or not is_library:
            continue
        caller = traceback.caller([library])
        caller = caller and evaluator.fact(caller).subject
        return Finding(
            id=f"guard/{fact.subject}",
            title=f"{caller or 'The failing code'} accepts only {fact.subject} {accepted}",
            cause="It checks the version as it runs, and says so in the error. An installer does not see that check.",
            severity="undecided" if met is None else "broken",
            stage="use",
            feature="running the code in the log",
            subjects=(caller, fact.subject) if caller else (fact.subject,),
            seen={fact.subject: fact.text} if fact.present else {},
            missing=(fact.subject,) if met is None else (),
            matched=log.searchable.quote(traceback.position),
            fixes=(Fix(require=(f"{fact.subject} {accepted}",)),),
            evidence="derived",
            origin="error",
        )
    return None


def _message(traceback: Traceback, log: Log) -> str:
    """A line that ends in a colon goes on below, as where a lazy import wraps the error that it met."""
    whole = _CONTINUED.match(log.text, traceback.position)
    return whole[0] if whole else traceback.error


def _demands(error: str, vocabulary: Vocabulary) -> Iterator[tuple[str, str, str]]:
    """Each name that an error asks for, with the range, and the version that it says it found, if any."""
    found = vocabulary.found.search(error)
    for guard in vocabulary.guards:
        for match in guard.finditer(error):
            about_it = found and squashed(found["name"] or match["name"]) == squashed(match["name"])
            yield match["name"], _range(match.groupdict("")), found["version"] if found and about_it else ""


def _range(groups: dict[str, str]) -> str:
    """A `most` of 2.0 admits 2.0.2."""
    if "most" in groups:
        series, _, last = groups["most"].rpartition(".")
        return f"<{series}.{int(last) + 1}"
    return f">={groups['least']}" if "least" in groups else groups["range"].replace(" ", "")
