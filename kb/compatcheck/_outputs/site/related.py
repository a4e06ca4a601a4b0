"""The other records that a reader of one record may really be after."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from compatcheck._model.clause import Clause
from compatcheck._model.record import Entry, Record
from compatcheck._outputs.site.catalogue import Catalogue
from compatcheck._outputs.site.ranges import Stretch


class Related:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        records = [entry for entry in catalogue.entries if isinstance(entry, Record)]
        self._conditions = {record.id: {clause.subject: clause for clause in record.clauses} for record in records}
        self._by_signature: dict[str, list[Entry]] = defaultdict(list)
        for entry in catalogue.live:
            for signature in entry.signatures:
                self._by_signature[signature.casefold()].append(entry)

    def with_same_error(self, entry: Entry) -> list[Entry]:
        """The entries that share a signature with this one, those about its own subject first."""
        found = {other.id: other for text in entry.signatures for other in self._by_signature[text.casefold()]}
        found.pop(entry.id, None)
        own = entry.id.partition("/")[0]
        return sorted(found.values(), key=lambda other: (other.id.partition("/")[0] != own, other.id))

    def affecting(self, record: Record, clause: Clause, spared: Stretch) -> Iterator[tuple[Record, Stretch]]:
        """The records that strike releases which this one spares, under its other conditions, with those releases.

        They have its error, or are about the same two or more subjects. A library's every other failure is no answer.
        """
        own = self._conditions[record.id]
        same_error = {other.id for other in self.with_same_error(record)}
        for other in self._catalogue.about.get(self._catalogue.index.aliases.subject(clause.subject), ()):
            if not isinstance(other, Record) or other.id == record.id:
                continue
            theirs = self._conditions[other.id]
            is_same_pair = len(own) > 1 and theirs.keys() == own.keys() and not other.needs_log
            is_same_failure = other.id in same_error and theirs.keys() <= own.keys()
            if clause.subject not in theirs or not (is_same_pair or is_same_failure):
                continue
            if all(_may_both_hold(own[name], theirs[name]) for name in theirs if name != clause.subject):
                struck = tuple(step for step in spared.steps if step.satisfies(theirs[clause.subject]))
                if struck:
                    yield other, Stretch(struck, (True,))


def _may_both_hold(one: Clause, other: Clause) -> bool:
    if one.landmarks or other.landmarks or (one.absent and other.absent):
        return True
    return not (one.words.isdisjoint(other.words) and one.versions.is_disjoint(other.versions))
