"""Whether the release in use lacks a name, by its library's history."""

from __future__ import annotations

import re
from collections.abc import Iterator

from packaging.version import Version

from compatcheck._knowledge.history import History, Kind, Span, histories
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import FAR_FUTURE, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Certainty


class NameJudge:
    def __init__(self, index: Index, evaluator: Evaluator) -> None:
        self._index, self._evaluator = index, evaluator
        self._releases: Releases | None = None

    def history_of(self, library: str, kind: Kind, owner: str, name: str) -> History | None:
        return next((each for each in histories(self._index, library, kind, name) if each.owner == owner), None)

    def lacks(self, library: str, kind: Kind, owner: str, name: str) -> Certainty | None:
        """None if the library has the name, or the history cannot tell."""
        history = self.history_of(library, kind, owner, name)
        if history is None or self._evaluator.fact(library).is_absent:
            return None
        if self._may_be_served_by_another(library, f"{owner}.{name}"):
            return None
        gaps = list(_gaps(history))
        if not gaps:
            return None
        if self._evaluator.holds(parse_clause(f"{library} {' or '.join(seen for seen, _ in gaps)}")):
            return "sure"
        presumed = f"{library} {' or '.join(presumed for _, presumed in gaps)}"
        holds = self._evaluator.holds(parse_clause(presumed))
        if holds is None and self.would_hold(presumed):
            return "open"
        return "likely" if holds else None

    def _may_be_served_by_another(self, library: str, dotted: str) -> bool:
        """Whether a package is present that can stand in for this part of the library, as tf-keras can."""
        line = self._index.document("api-libraries")["libraries"].get(library)
        stand_ins = line.get("stand_ins", {}) if line else {}
        return any(self._evaluator.fact(name).present and re.search(part, dotted) for name, part in stand_ins.items())

    def would_hold(self, text: str) -> bool:
        """Whether a clause holds for the newest release that the facts allow, which an installer would choose."""
        clause = parse_clause(text)
        fact = self._evaluator.fact(clause.subject)
        if clause.subject == "python" or fact.version:
            return False
        self._releases = self._releases or Releases(self._index, self._evaluator.facts)
        allowed = [version for version in self._releases.installable(fact.subject) if version in fact.versions]
        newest = allowed[-1] if allowed else FAR_FUTURE
        return newest in fact.versions and newest in clause.versions


def _gaps(history: History) -> Iterator[tuple[str, str]]:
    """For each span without the name: the releases that are known to lack it, and those that presumably do."""
    for number, span in enumerate(history.spans):
        if span.state == "-":
            # The name may have stayed in the releases before `first`, which were not read.
            was_there = number > 0 and history.spans[number - 1].state in "+?"
            start = span.first if was_there else span.start or _series_start(span)
            yield f">={start},<{span.end or _series_end(span)}", span.range if span.start else f">={start},{span.range}"


def _series_start(span: Span) -> str:
    version = Version(span.first)
    return f"{version.major}.{version.minor}"


def _series_end(span: Span) -> str:
    version = Version(span.last)
    return f"{version.major}.{version.minor + 1}"
