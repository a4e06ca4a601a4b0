"""Turns an attributed failure into a draft record, by bisecting the library and then the package that it breaks."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from packaging.version import Version

from compatcheck._lab.attribute import NoDraft, Setup, shows, signature_in, version_in
from compatcheck._lab.tools import releases
from compatcheck._lab.trials import Trial
from compatcheck._model.bisection import Boundary, bisect_releases
from compatcheck._model.facts import Truth
from compatcheck._model.pins import by_name
from compatcheck._model.record import Fix, Record, Reproducer

# A bisection that meets more releases than this which cannot be judged is given up.
_MOST_UNJUDGED = 8


@dataclass
class EdgeSearch:
    """`setup` fails and pins the `victim`; it passes once the `culprit` is as in `good`.

    The `held` pins keep other failures out of the way, and are dropped for a later release that does without them.
    `samples` holds a few of the victim's releases, oldest first, between which its edges are looked for.
    `known` records of the same error in other packages hint at the culprit's edge.
    """

    setup: Setup
    good: Trial
    victim: str
    culprit: str
    held: Sequence[str]
    samples: Sequence[Version]
    known: Sequence[Record]
    signatures: list[str] = field(default_factory=list)
    passes: dict[Version, tuple[str, ...]] = field(default_factory=dict)
    latest: Version | None = None
    doubts: list[str] = field(default_factory=list)

    def record(self, module: str, feature: str) -> Record:
        """The draft record. A failure without a `feature` is one at import."""
        bad = self.setup.pinned(*self.held).run()
        self.signatures.append(signature_in(bad))
        failing, working, condition, way_out = self._culprit_side(bad)
        version = Version(bad.versions[self.victim])
        upper, lower = (self._victim_edge(version, failing, working, later) for later in (True, False))
        bounds = [edge.range for edge in (lower, upper) if edge]
        if not upper and self.latest != self.samples[-1]:
            bounds.append(f"<={self.latest}")  # what was not seen to fail is not claimed
        fixes = [f"{self.victim} {upper.other_range}"] if upper else []
        fixes += [f"{self.culprit} {way_out}".strip()]
        inside = upper.before if upper else version
        also = by_name(self.setup.pins)
        python = also.pop("python").partition("==")[2]
        when = (f"{self.victim} {','.join(bounds)}".strip(), f"{self.culprit} {condition}")
        passes = [(f"{self.victim}=={version}", working, *self.held)]
        if upper and self.held:
            passes.append(self.passes[upper.after])
        return Record(
            id=f"{self.victim}/{self.culprit}-{condition.replace('<', 'before-').removeprefix('>=')}",
            title=f"{when[0]} {'fails' if feature else 'cannot be imported'} with {when[1]}",
            cause=f"It ends with: {self.signatures[0]}",
            stage="use" if feature else "import",
            feature=feature,
            when=when,
            signatures=tuple(self.signatures),
            context=(module,),
            fixes=tuple(Fix(require=(fix,)) for fix in fixes),
            added=datetime.date.today(),
            reproducer=Reproducer(
                python=python,
                script=self.setup.script,
                fails=((f"{self.victim}=={inside}", failing, *self.held),),
                passes=tuple(passes),
                also=tuple(pin for name, pin in also.items() if name not in (self.victim, self.culprit)),
                as_of=self.setup.as_of,
            ),
        )

    def _culprit_side(self, bad: Trial) -> tuple[str, str, str, str]:
        """The failing and the working pin at the culprit's edge, then the failing and the working range."""
        name = self.culprit
        known = {str(version_in(self.good, name)): False, version_in(bad, name): True}
        if None in known:
            return f"{name} absent", f"{name}=={version_in(self.good, name)}", "absent", ""
        ends = {Version(str(text)): fails for text, fails in known.items()}

        def fails(version: Version) -> Truth:
            if version in ends:
                return ends[version]
            trial = self.setup.pinned(*self.held, f"{name}=={version}").run()
            return False if trial.outcome == "passes" else shows(trial, self.signatures) or None

        alike = [clause for record in self.known if shows(bad, record.signatures) for clause in record.clauses]
        hints = [edge for clause in alike if clause.subject == name for edge in clause.boundaries]
        edge = self._bisect(name, min(ends), max(ends), fails, hints)
        failing, working = (edge.after, edge.before) if edge.fails_after else (edge.before, edge.after)
        return f"{name}=={failing}", f"{name}=={working}", edge.range, edge.other_range

    def _victim_edge(self, start: Version, failing: str, working: str, later: bool) -> Boundary | None:
        """Where the failure ends on one side of a release, or None if no release there is seen to work."""

        def fails(version: Version) -> Truth:
            if version == start:
                return True
            for held in [(), self.held] if later else [self.held]:
                pins = (f"{self.victim}=={version}", failing, *held)
                trial = self.setup.pinned(*pins).run()
                if trial.outcome == "passes":
                    self.passes[version] = pins
                    return False
                if shows(trial, self.signatures):
                    return True
            # Another release may trip over the same change of the library in other words.
            if trial.outcome == "fails" and self.setup.pinned(*pins, working).run().outcome == "passes":
                self.signatures.append(signature_in(trial))
                return True
            return None

        last = start
        self.latest = self.latest or start
        for stop in [version for version in self.samples if version > start] if later else self._earlier(start):
            answer = fails(stop)
            if answer is False:
                return self._bisect(self.victim, min(last, stop), max(last, stop), fails)
            if answer and not later:
                return None
            if answer:
                last = self.latest = stop
            else:
                self.doubts.append(f"{self.victim} {stop} could not be judged.")
        return None

    def _earlier(self, start: Version) -> list[Version]:
        """The releases to try before one, oldest first. A few precede the `samples`, as the use of a name may too."""
        older = [version for version in releases(self.victim, self.setup.run().python) if version < self.samples[0]]
        return sorted({*older[len(older) // 2 :][:1], *older[-1:], *(v for v in self.samples if v < start)})

    def _bisect(
        self, name: str, first: Version, last: Version, fails: Callable[[Version], Truth], hints: Sequence[Version] = ()
    ) -> Boundary:
        unjudged = []

        def within_patience(version: Version) -> Truth:
            if (answer := fails(version)) is None:
                unjudged.append(str(version))
            if len(unjudged) > _MOST_UNJUDGED:
                raise NoDraft(f"{self.culprit} is to blame, but {name} {', '.join(unjudged)} could not be judged")
            return answer

        between = [version for version in releases(name, self.setup.run().python) if first < version < last]
        edge = bisect_releases([first, *between, last], within_patience, hints)
        if edge.untried:
            self.doubts.append(f"{name} {', '.join(map(str, edge.untried))} could not be judged.")
        return edge
