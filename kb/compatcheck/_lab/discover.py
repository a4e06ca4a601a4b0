"""Looks for failures that have no record, by running a package's releases in the environments of other times."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from compatcheck._knowledge.shapes.lab import Package, Season, Survey
from compatcheck._lab.attribute import Setup, Unexplained, attribute, signature_in
from compatcheck._lab.bench import Trial
from compatcheck._lab.bisect import NoBoundary
from compatcheck._lab.draft import draft_text
from compatcheck._lab.edges import EdgeSearch
from compatcheck._lab.resolve import newest, resolve
from compatcheck._lab.traces import packages_in
from compatcheck._lab.verify import Verification, explanation, file_result
from compatcheck._model.aliases import Aliases
from compatcheck._model.record import Record
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python

ORIGIN = "Found by lab discover."


@dataclass
class Discovery:
    """The search of one package. `known` gives the records so far, drafts in `out` included."""

    name: str
    package: Package
    survey: Survey
    aliases: Aliases
    known: Callable[[], list[Record]]
    out: Path

    def run(self) -> Iterator[str]:
        """Yields a line for each failure: its draft, the record that explains it, or why it has neither."""
        if not self._spread:
            yield "no release could be resolved"
            return
        yield from self._past_releases()
        yield from self._older_libraries()

    @cached_property
    def _seasons(self) -> list[Season]:
        return [season for season in self.survey.seasons if find_python(season.python)]

    @cached_property
    def _spread(self) -> dict[Version, int]:
        """The releases to try, oldest first, each with the season in which it was the newest."""
        spread: dict[Version, int] = {}
        for number, season in enumerate(self._seasons):
            if season.releases and (version := newest(self.name, str(find_python(season.python)), season.day)):
                spread.setdefault(version, number)
        return dict(sorted(spread.items()))

    @property
    def _import(self) -> str:
        return self.package.script.partition("\n")[0]

    def _setup(self, version: Version, season: Season) -> Setup:
        pins = (f"python=={season.python}", *self.survey.also, *self.package.also, f"{self.name}=={version}")
        return Setup(pins, self.package.script, season.day)

    def _past_releases(self) -> Iterator[str]:
        """Each release starts from the last season in which the one after it worked, so no failure is met twice."""
        frontier = len(self._seasons) - 1
        for version, born in reversed(self._spread.items()):
            setups = [self._setup(version, season) for season in self._seasons]
            latest = max(born, frontier)
            if _fails_at_import(setups[latest].run()):
                setups = [replace(setup, script=self._import) for setup in setups[:latest]] + setups[latest:]
            good, bad = _first_break(setups, born, latest)
            if bad is not None and good is None:
                yield f"{version} fails even in its own time: {setups[bad].run().error}"
            elif bad is not None and good is not None:
                yield f"{version}: {self._follow(setups[bad], setups[good].run())}"
            frontier = frontier if good is None else good

    def _older_libraries(self) -> Iterator[str]:
        """Today's release with core libraries from the past, as far as its declared bounds allow them."""
        version, born = max(self._spread.items())
        for season in (season for season in self._seasons[:born] if season.libraries):
            today = replace(self._setup(version, season), as_of=datetime.date.today())
            interpreter = str(find_python(season.python))
            pins = [pin for pin in today.pins if not pin.startswith("python==")]
            installed = {line.partition("==")[0] for line in resolve(pins, interpreter, today.as_of).lines}
            older: list[str] = []
            for library in (name for name in self.survey.core if name in installed - {self.name}):
                then = newest(library, interpreter, season.day)
                pin = f"{library}=={then}"
                if then and resolve([*pins, *older, pin], interpreter, today.as_of).is_declared:
                    older.append(pin)
            if not older or today.pinned(*older).run().outcome != "fails":
                return
            if (good := today.run()).outcome == "passes":
                yield f"{version} with older libraries: {self._follow(today.pinned(*older), good)}"

    def _follow(self, setup: Setup, good: Trial) -> str:
        bad = setup.run()
        known = self.known()
        if explained := explanation(bad, known, self.aliases):
            return f"explained by {explained.id}"
        if at_import := _fails_at_import(bad):
            setup = replace(setup, script=self._import)
        try:
            culprit, others = attribute(setup, good, self.name, self.survey.core, self.aliases)
            edges = EdgeSearch(setup, good, self.name, culprit, others, list(self._spread), known)
            record = edges.record(self.package.module, "" if at_import else self.package.feature)
        except (Unexplained, NoBoundary) as error:
            return f"no draft for {signature_in(bad)!r}: {error}"
        callers = [name for name in packages_in(bad.output, self.aliases) if name != culprit]
        if callers and callers[0] != self.aliases.subject_of_module(self.package.module):
            edges.doubts.append(f"The error is raised in {callers[0]}, which may be the package that breaks.")
        return self._file(record, edges.doubts, bad)

    def _file(self, record: Record, doubts: list[str], bad: Trial) -> str:
        while (path := self.out / "records" / f"{record.id}.toml").exists():
            record = replace(record, id=f"{record.id}-again")
        verification = Verification(record, self.known(), self.aliases, lambda _: None)
        verification.run()
        file_result(verification, self.out)
        reasons = [" ".join(reason.split()) for reason in verification.disproved + verification.inconclusive]
        write_whole(self.out / "logs" / f"{record.id}.log", bad.output)
        write_whole(path, draft_text(record, [ORIGIN, *(f"Check: {text}" for text in doubts + reasons)]))
        return f"drafted {record.id}, {verification.status}"


def _fails_at_import(trial: Trial) -> bool:
    return trial.outcome == "fails" and 'File "reproducer.py", line 1,' in trial.output


def _first_break(setups: list[Setup], first: int, last: int) -> tuple[int | None, int | None]:
    """The last season that passes and the next that fails, of those that can be run. Either may be missing."""
    left = list(range(first, last + 1))
    good = bad = None
    while left:
        number = left[-1] if bad is None else left[len(left) // 2]
        outcome = setups[number].run().outcome
        if outcome == "passes":
            good, left = number, [later for later in left if later > number]
        elif outcome == "fails":
            bad, left = number, [earlier for earlier in left if earlier < number]
        else:
            left.remove(number)
    return good, bad
