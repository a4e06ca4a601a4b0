"""Turns a stretch of releases that reading has condemned into a draft record, with a reproducer that runs."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from compatcheck._knowledge.shapes.lab import Survey, SurveyedPackage
from compatcheck._lab.attribute import NoDraft, Setup, attribute, signature_in, version_in
from compatcheck._lab.measure.axes import time_of, upload_day
from compatcheck._lab.screen.reading import Reader
from compatcheck._lab.screen.stretches import Stretch
from compatcheck._lab.tools import releases
from compatcheck._lab.trials import Trial
from compatcheck._model.listing import some
from compatcheck._model.pins import by_name
from compatcheck._model.record import Fix, Record, Reproducer

_MOST_NAMED = 3


@dataclass
class Drafter:
    stretch: Stretch
    package: SurveyedPackage
    survey: Survey
    reader: Reader

    def draft(self) -> tuple[Record, Trial]:
        """The record, and the run that shows its failure."""
        name, stretch = self.reader.name, self.stretch
        library, edge = stretch.removal
        setup = self._telling_setup()
        newest = self._pins(stretch.newest, self._failing)
        edges = [stretch.oldest, *stretch.beyond]
        sets = [newest, *(self._judging(setup, version) for version in edges)]
        trials = {pins: setup.pinned(*pins).run() for pins in sets}
        with_latest = setup.pinned(*self._pins(stretch.newest, self._releases[-1])).run()
        errors = filter(self._is_the_removal, [*trials.values(), with_latest])
        fixes = [f"{name} {stretch.upper.other_range}"] if stretch.upper else []
        also = by_name(setup.pins)
        python = also.pop("python").partition("==")[2]
        when = (f"{name} {stretch.range}", *self._condition())
        ways_out = [*fixes, *self._stand_ins, f"{library} <{edge}"]
        modules = list(dict.fromkeys(use.module for use in stretch.uses[stretch.newest]))
        needed = some(stretch.names, _MOST_NAMED)
        record = Record(
            id=f"{name}/{library}-{edge.replace('.', '-')}",
            title=f"{when[0]} {'cannot be imported' if stretch.at_import else 'fails'} with {when[1]}",
            cause=f"{library} {edge} removed {needed}, which it uses in {some(modules, _MOST_NAMED)}.",
            stage="import" if stretch.at_import else "use",
            feature="" if stretch.at_import else self.package.feature,
            when=when,
            signatures=tuple(dict.fromkeys(map(signature_in, errors))),
            context=(self.package.module,),
            fixes=tuple(Fix(require=(fix,)) for fix in ways_out),
            added=datetime.date.today(),
            reproducer=Reproducer(
                python=python,
                script=setup.script,
                fails=tuple(pins for pins, trial in trials.items() if self._is_the_removal(trial)),
                passes=(
                    self._pins(stretch.newest, self._working),
                    *(pins for pins, trial in trials.items() if trial.outcome == "passes"),
                ),
                also=tuple(pin for each, pin in also.items() if each not in by_name(newest)),
                as_of=setup.as_of,
            ),
        )
        return record, trials[newest]

    def _condition(self) -> list[str]:
        """The clauses on the library. A module that it once brought along is just as missing where it is absent."""
        library, edge = self.stretch.removal
        is_whole_module = library != "python" and all("." not in name for name in self.stretch.names)
        absent = [f"{name} absent" for name in self._stand_ins]
        return [f"{library} >={edge}{' or absent' if is_whole_module else ''}", *absent]

    @cached_property
    def _stand_ins(self) -> list[str]:
        """The package that supplies all that is missing, if there is one."""
        found = {self.survey.stand_ins.get(name.partition(".")[0], "") for name in self.stretch.names}
        return list(found) if len(found) == 1 and "" not in found else []

    @cached_property
    def _library(self) -> str:
        return self.reader.index.aliases.members(self.stretch.removal.library)[0]

    @cached_property
    def _releases(self) -> list[Version]:
        listed = {version for python in self.survey.pythons for version in releases(self._library, python)}
        edge = Version(self.stretch.removal.edge)
        if not (listed and min(listed) < edge <= max(listed)):
            raise NoDraft(f"{self._library} cannot be installed on both sides of {edge}")
        return sorted(listed)

    @property
    def _failing(self) -> Version:
        return min(version for version in self._releases if version >= Version(self.stretch.removal.edge))

    @property
    def _working(self) -> Version:
        return max(version for version in self._releases if version < self._failing)

    def _pins(self, version: Version, of_library: Version) -> tuple[str, ...]:
        """One release beside one of the library. Each other library that would break it is held below its edge."""
        edges: dict[str, Version] = {}
        for use in self.reader.uses(version) or ():
            if use.library not in (self.stretch.removal.library, "python") and (
                use.at_import or not self.stretch.at_import
            ):
                edges[use.library] = min(Version(use.edge), edges.get(use.library, Version(use.edge)))
        members = self.reader.index.aliases.members
        held = [f"{members(library)[0]}<{edge}" for library, edge in sorted(edges.items())]
        absent = [f"{name} absent" for name in self._stand_ins]
        return (f"{self.reader.name}=={version}", f"{self._library}=={of_library}", *held, *absent)

    def _telling_setup(self) -> Setup:
        """The first setup in which the newest release fails for the removal, and passes just before it.

        It tries the packages of the release's own time, and then of the removal's.
        """
        newest = self.stretch.newest
        days = [self._time_of(self.reader.name, newest)]
        if self._library != "python":
            days.append(self._time_of(self._library, self._failing))
        complaint = "no Python of the survey can install it"
        for setup in filter(None, map(self._setup_of, dict.fromkeys(days))):
            good = setup.pinned(*self._pins(newest, self._working)).run()
            if good.outcome != "passes":
                complaint = f"beside {self._library} {self._working} it is {good.outcome}: {good.error}"
                continue
            bad = setup.pinned(*self._pins(newest, self._failing)).run()
            if self._is_the_removal(bad):
                return setup
            complaint = f"beside {self._library} {self._failing} it is {bad.outcome}: {bad.error}"
            if bad.outcome == "passes":
                break
        raise NoDraft(complaint)

    def _judging(self, setup: Setup, version: Version) -> tuple[str, ...]:
        """Pins under which another release either passes or shows the removal, if any are found.

        An old release may need the Python of its time, and some of the packages.
        """
        pins = self._pins(version, self._failing)
        if self._is_telling(setup.pinned(*pins).run()):
            return pins
        then = self._setup_of(self._time_of(self.reader.name, version))
        if then is None:
            return pins
        if then.pins != setup.pins and self._library != "python":
            pins = (*pins, by_name(then.pins)["python"])
        working = (*pins, f"{self._library}=={self._working}")
        if self._is_telling(setup.pinned(*pins).run()) or setup.pinned(*working).run().outcome != "fails":
            return pins
        if (good := then.pinned(*working).run()).outcome != "passes":
            return pins
        try:
            aliases = self.reader.index.aliases
            culprit, others = attribute(setup.pinned(*working), good, self.reader.name, self.survey.core, aliases)
        except NoDraft:
            return pins
        return tuple(by_name([*pins, f"{culprit}=={version_in(good, culprit)}", *others]).values())

    def _is_telling(self, trial: Trial) -> bool:
        return trial.outcome == "passes" or self._is_the_removal(trial)

    def _time_of(self, name: str, version: Version) -> datetime.date:
        """A release without a wheel has no known day, and is taken to be of today."""
        return time_of(upload_day(name, str(version), list(self.survey.pythons)) or datetime.date.today())

    def _setup_of(self, day: datetime.date) -> Setup | None:
        """All but the pins of the package and the library. None if no Python will do."""
        script = self.package.script.partition("\n")[0] if self.stretch.at_import else self.package.script
        python = self._python_of(day)
        return Setup((f"python=={python}", *self.survey.also, *self.package.also), script, day) if python else None

    def _python_of(self, day: datetime.date) -> str | None:
        """Of those that take the library on both sides of its edge, the newest in use on a day, or else the oldest."""
        able: Mapping[str, datetime.date] = {
            python: since
            for python, since in self.survey.pythons.items()
            if {self._working, self._failing} <= {*releases(self._library, python)}
        }
        in_use = [python for python, since in able.items() if since <= day]
        return max(in_use, key=Version) if in_use else min(able, key=Version, default=None)

    def _is_the_removal(self, trial: Trial) -> bool:
        """Whether a trial's error names something that the library removed and one of these releases needs."""
        uses = [use for version in self.stretch.uses for use in self.reader.uses(version) or ()]
        names = {use.dotted.rpartition(".")[2] for use in uses if use.library == self.stretch.removal.library}
        return trial.outcome == "fails" and any(name in trial.error for name in names)
