"""Screens one package: reads its releases, and drafts a record for each stretch that no record covers."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.shapes.lab import Survey, SurveyedPackage
from compatcheck._lab.attribute import NoDraft
from compatcheck._lab.draft_folder import DraftFolder
from compatcheck._lab.resolve import newest
from compatcheck._lab.screen.drafting import Drafter
from compatcheck._lab.screen.reading import Reader
from compatcheck._lab.screen.stretches import Stretch, stretches_of
from compatcheck._lab.tools import releases
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.listing import some
from compatcheck._model.record import Record
from compatcheck._system.uv import find_python

ORIGIN = "Found by lab screen."
_MOST_NAMED = 3


@dataclass
class Screening:
    name: str
    package: SurveyedPackage
    survey: Survey
    index: Index
    drafts: DraftFolder

    def run(self, *, prove: bool) -> Iterator[str]:
        """Yields a line for each stretch: its draft, the record that covers it, or why it has neither."""
        oldest = min(self.survey.pythons, key=Version)
        versions = sorted({*releases(self.name), *releases(self.name, oldest)})
        if not versions:
            yield "has no release that could be listed"
            return
        since = newest(self.name, find_python(oldest) or sys.executable, self.survey.pythons[oldest])
        stretches = list(stretches_of(versions, since or versions[0], self._reader.first_removals))
        if not stretches:
            yield "needs no name that is known to be removed"
        # Older ones come first, as a draft is tried just below its edge, where an older one may take over.
        for stretch in sorted(stretches, key=lambda stretch: stretch.oldest):
            library, edge = stretch.removal
            needs = f"{stretch.range} needs {some(stretch.names, _MOST_NAMED)}, gone from {library} {edge}"
            yield f"{needs}: {self._outcome(stretch, prove=prove)}"

    @cached_property
    def _reader(self) -> Reader:
        pythons = sorted(self.survey.pythons, key=Version)
        return Reader(self.name, self.package.script, pythons, self.index)

    def _outcome(self, stretch: Stretch, *, prove: bool) -> str:
        known = self.drafts.known()
        covering = [self._record_of(stretch, version, known) for version in stretch.uses]
        if names := sorted({record.id for record in covering if record}):
            return f"{'covered' if all(covering) else 'partly covered'} by {', '.join(names)}"
        if stretch.is_bounded:
            return "its own requirements rule that out"
        if not prove:
            return "no record"
        try:
            record, bad = Drafter(stretch, self.package, self.survey, self._reader).draft()
        except NoDraft as error:
            return f"no draft, as {error}"
        return self.drafts.add(record, ORIGIN, [], bad.output)

    def _record_of(self, stretch: Stretch, version: Version, known: list[Record]) -> Record | None:
        """A record on this package and the library that holds at the library's edge, with nothing else installed."""
        pins = [Fact.exact(self.name, str(version)), Fact.exact(*stretch.removal)]
        facts = Facts("", complete=True).updated(pins)
        judge = Evaluator(facts, self.index.aliases).judge
        pair = {self.index.aliases.subject(self.name), stretch.removal.library}
        on_both = (record for record in known if pair <= {clause.subject for clause in record.clauses})
        return next((record for record in on_both if not record.withdrawn and judge(record).truth), None)
