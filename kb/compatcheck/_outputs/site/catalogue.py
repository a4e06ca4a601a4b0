"""The index as the site sees it: each entry and subject with its address, and the versions of each subject."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from functools import cached_property

from compatcheck._knowledge.history import listed_name, repositories
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.clause import is_checkout, is_package
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.record import Entry, Receipt, Record, Row, clauses_of, subjects_of
from compatcheck._outputs.render.rows import holder_of


def entry_path(name: str) -> str:
    return f"records/{name}.html"


def row_anchor(row: Row) -> str:
    """The place on a pairing's page of the need that this row is about. It outlasts changes to the other rows."""
    return f"need-{zlib.crc32(repr([holder_of(row), row.needs]).encode()):08x}"


def subject_path(subject: str) -> str:
    return f"packages/{re.sub(r'[^a-z0-9.-]+', '_', subject)}.html"


class Catalogue:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.entries = index.entries()
        self.live = [entry for entry in self.entries if not entry.withdrawn]
        self.records = [entry for entry in self.live if isinstance(entry, Record)]
        self._releases = Releases(index, Facts(""))
        self._steps: dict[str, list[Fact]] = {}
        self._between: dict[tuple[str, str], list[Entry]] = {}

    def subjects(self, entry: Entry) -> list[str]:
        return list(dict.fromkeys(map(self.index.aliases.subject, subjects_of(entry))))

    @cached_property
    def about(self) -> dict[str, list[Entry]]:
        """The entries in force that speak of each subject, by subject. One that only has a history has none."""
        found: dict[str, list[Entry]] = defaultdict(list, {subject: [] for subject in self.with_history})
        for entry in self.live:
            for subject in self.subjects(entry):
                found[subject].append(entry)
        return dict(sorted(found.items(), key=lambda pair: self.label(pair[0]).lower()))

    @cached_property
    def with_history(self) -> list[str]:
        """The libraries and repositories that have a history of names."""
        listed = {listed_name(subject): subject for subject in repositories(self.index)}
        return [listed.get(name, name) for name in self.index.history.libraries]

    def namesakes(self, subject: str) -> list[str]:
        """The repositories that bear a package's name, or the package that bears a repository's."""
        if is_checkout(subject):
            name = subject.rpartition("/")[2]
            return [name] if name in self.about else []
        return [other for other in self._checkouts if other.endswith(f"/{subject}")]

    @cached_property
    def _checkouts(self) -> list[str]:
        """Those with the most records first."""
        return sorted(filter(is_checkout, self.about), key=lambda subject: -len(self.about[subject]))

    def between(self, one: str, other: str) -> list[Entry]:
        """The entries that versions alone can show, and whose condition names both subjects."""
        if (one, other) not in self._between:
            self._between[one, other] = [
                entry
                for entry in min(self.about.get(one, []), self.about.get(other, []), key=len)
                if not entry.needs_log and {one, other} <= {clause.subject for clause in clauses_of(entry)}
            ]
        return self._between[one, other]

    @cached_property
    def receipts(self) -> dict[str, Receipt]:
        found = {entry.id: self.index.receipt(entry.id) for entry in self.entries}
        return {name: receipt for name, receipt in found.items() if receipt}

    def label(self, subject: str) -> str:
        return self.index.subjects.get(subject) or subject.removeprefix("git:")

    def kind(self, subject: str) -> str:
        if is_package(subject) or subject == "python":
            return "Packages"
        return {"git": "Model repositories", "file": "Model files"}.get(
            subject.partition(":")[0], "Machines and builds"
        )

    def steps(self, subject: str) -> list[Fact]:
        """A subject's releases or landmarks, oldest first; none where they are not known."""
        if subject not in self._steps:
            self._steps[subject] = self._list_steps(subject)
        return self._steps[subject]

    @cached_property
    def days_of_commits(self) -> dict[tuple[str, str], str]:
        """By subject and name, the day of each landmark that is no tag, since nobody knows a commit by its hash."""
        return {
            (project["subject"], mark["name"]): str(mark["date"])
            for project in self.index.documents("checkouts").values()
            for mark in project.get("landmarks", ())
            if "date" in mark and mark.get("commit", "").startswith(mark["name"])
        }

    def _list_steps(self, subject: str) -> list[Fact]:
        if subject == "python":
            return [Fact.series(subject, minor) for minor in PYTHONS]
        if names := self.index.landmarks.get(subject):
            texts = ["the start", *(self.days_of_commits.get((subject, name), name) for name in names)]
            return [Fact.placed(subject, text, names[:count], names[count:]) for count, text in enumerate(texts)]
        return [Fact.exact(subject, str(version)) for version in self._releases.listed(subject)]
