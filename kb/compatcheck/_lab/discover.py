"""Looks for failures that have no record, by running a package's releases in the environments of other times."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import Version

from compatcheck._knowledge.shapes.lab import Snapshot, Survey, SurveyedPackage
from compatcheck._lab.attribute import NoDraft, Setup, attribute, signature_in
from compatcheck._lab.draft_folder import DraftFolder
from compatcheck._lab.edges import EdgeSearch
from compatcheck._lab.resolve import newest, resolve
from compatcheck._lab.traces import last_traceback
from compatcheck._lab.trials import Trial
from compatcheck._lab.verify import explanation
from compatcheck._model.aliases import Aliases
from compatcheck._model.bisection import NoBoundary, bisect
from compatcheck._system.uv import find_python

ORIGIN = "Found by lab discover."


@dataclass
class Discovery:
    """The search of one package."""

    name: str
    package: SurveyedPackage
    survey: Survey
    aliases: Aliases
    drafts: DraftFolder

    def run(self) -> Iterator[str]:
        """Yields a line for each failure: its draft, the record that explains it, or why it has neither."""
        if not self._samples:
            yield "no release could be resolved"
            return
        yield from self._past_releases()
        yield from self._older_libraries()

    @cached_property
    def _snapshots(self) -> list[Snapshot]:
        return [snapshot for snapshot in self.survey.seasons if find_python(snapshot.python)]

    @cached_property
    def _samples(self) -> dict[Version, int]:
        """The releases to try, oldest first, each with the snapshot in which it was the newest."""
        samples: dict[Version, int] = {}
        for number, snapshot in enumerate(self._snapshots):
            if snapshot.releases and (version := newest(self.name, str(find_python(snapshot.python)), snapshot.day)):
                samples.setdefault(version, number)
        return dict(sorted(samples.items()))

    @property
    def _import(self) -> str:
        return self.package.script.partition("\n")[0]

    def _setup(self, version: Version, snapshot: Snapshot) -> Setup:
        pins = (f"python=={snapshot.python}", *self.survey.also, *self.package.also, f"{self.name}=={version}")
        return Setup(pins, self.package.script, snapshot.day)

    def _past_releases(self) -> Iterator[str]:
        """A line for each sampled release that fails with later dependencies.

        Each starts from the last snapshot in which the one after it worked, so no failure is met twice.
        """
        last_working = len(self._snapshots) - 1
        for version, newest_in in reversed(self._samples.items()):
            setups = [self._setup(version, snapshot) for snapshot in self._snapshots]
            latest = max(newest_in, last_working)
            if _fails_at_import(setups[latest].run()):
                setups = [replace(setup, script=self._import) for setup in setups[:latest]] + setups[latest:]
            good, bad = _first_break(setups, newest_in, latest)
            if bad is not None and good is None:
                yield f"{version} fails even in its own time: {setups[bad].run().error}"
            elif bad is not None and good is not None:
                yield f"{version}: {self._follow(setups[bad], setups[good].run())}"
            last_working = last_working if good is None else good

    def _older_libraries(self) -> Iterator[str]:
        """A line for each failure of today's release with past core libraries that its declared bounds allow."""
        version, newest_in = max(self._samples.items())
        for snapshot in (snapshot for snapshot in self._snapshots[:newest_in] if snapshot.libraries):
            today = replace(self._setup(version, snapshot), as_of=datetime.date.today())
            interpreter = str(find_python(snapshot.python))
            pins = [pin for pin in today.pins if not pin.startswith("python==")]
            installed = {line.partition("==")[0] for line in resolve(pins, interpreter, today.as_of).lines}
            older: list[str] = []
            for library in (name for name in self.survey.core if name in installed - {self.name}):
                then = newest(library, interpreter, snapshot.day)
                pin = f"{library}=={then}"
                if then and resolve([*pins, *older, pin], interpreter, today.as_of).is_declared:
                    older.append(pin)
            if not older or today.pinned(*older).run().outcome != "fails":
                return
            if (good := today.run()).outcome == "passes":
                yield f"{version} with older libraries: {self._follow(today.pinned(*older), good)}"

    def _follow(self, setup: Setup, good: Trial) -> str:
        bad = setup.run()
        known = self.drafts.known()
        if explained := explanation(bad, known, self.aliases):
            return f"explained by {explained.id}"
        if at_import := _fails_at_import(bad):
            setup = replace(setup, script=self._import)
        try:
            culprit, others = attribute(setup, good, self.name, self.survey.core, self.aliases)
            edges = EdgeSearch(setup, good, self.name, culprit, others, list(self._samples), known)
            record = edges.record(self.package.module, "" if at_import else self.package.feature)
        except (NoDraft, NoBoundary) as error:
            return f"no draft for {signature_in(bad)!r}: {error}"
        caller = last_traceback(bad.output, self.aliases).sides([culprit]).caller
        if caller and caller != self.aliases.subject_of_module(self.package.module):
            edges.doubts.append(f"The error is raised in {caller}, which may be the package that breaks.")
        return self.drafts.add(record, ORIGIN, edges.doubts, bad.output)


def _fails_at_import(trial: Trial) -> bool:
    return trial.outcome == "fails" and 'File "reproducer.py", line 1,' in trial.output


def _first_break(setups: list[Setup], first: int, last: int) -> tuple[int | None, int | None]:
    """The last snapshot that passes and the next that fails, of those that can be run. Either may be missing."""

    def last_then_halves(_good: int | None, untried: Sequence[int], bad: int | None) -> int:
        return untried[-1] if bad is None else untried[len(untried) // 2]

    return bisect(range(first, last + 1), lambda number: setups[number].run().failed, last_then_halves)
