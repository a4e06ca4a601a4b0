"""Proves a record: its pins fail with its signature, both sides of each edge behave, and each fix works."""

from __future__ import annotations

import datetime
import itertools
import json
import platform
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from packaging.version import Version

from compatcheck._knowledge.codec import encode
from compatcheck._knowledge.load import receipt_path
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._lab.tools import releases
from compatcheck._lab.trials import Trial, run_trial
from compatcheck._lab.written import Written, write_file
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import FAR_FUTURE, Clause, is_package, kind_of
from compatcheck._model.errors import InputError
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.pins import by_name, pinned_facts
from compatcheck._model.record import Entry, Receipt, Record, Run, Writer, subjects_of
from compatcheck._model.signature import matched_line
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python

Status = Literal["proved", "disproved", "inconclusive"]
Expected = Literal["fails", "passes"]

# A receipt is published, so it does not say where this machine keeps its Pythons.
_OWN_PYTHON = re.compile(r"(?<![\w/])/(?!lab/)[^\s()']*(?=/lib/python3)")
# Asked for releases when the reproducer's own Python has none on the far side of an edge. Hardly any release is
# for one Python alone, so every other one will do.
_OTHER_PYTHONS = PYTHONS[::2]
_OLD_SAMPLES = 4


@dataclass(frozen=True)
class _Attempt:
    """What one trial is given. `writer` wrote the file that the script reads."""

    pins: dict[str, str]
    script: str
    writer: Writer | None
    uninstalled: tuple[str, ...]


@dataclass
class _Observation:
    attempt: _Attempt
    trial: Trial
    outcome: Expected | None
    proves: list[str] = field(default_factory=list)

    @property
    def pins(self) -> dict[str, str]:
        return self.attempt.pins


class Verification:
    """Runs the author's pins first. A claim that they do not cover is tried on a variant of the first of them.

    Beyond an edge the script must pass, unless another of the `known` entries takes over there.
    Where the script reads a file, that is the first writer's, and each further writer's is tried once.
    """

    def __init__(
        self, record: Record, known: Sequence[Entry], aliases: Aliases, progress: Callable[[str], None]
    ) -> None:
        assert record.reproducer
        self.record, self.reproducer = record, record.reproducer
        self.known, self.aliases, self.progress = known, aliases, progress
        self.observations: list[_Observation] = []
        self.written: dict[Writer, Written] = {}
        self.disproved: list[str] = []
        self.inconclusive: list[str] = []

    @property
    def status(self) -> Status:
        if self.disproved:
            return "disproved"
        return "inconclusive" if self.inconclusive else "proved"

    def run(self) -> Status:
        for writer in self.reproducer.writers:
            self._write(writer)
        if self.status != "proved":
            return self.status
        for pins in self.reproducer.fails:
            self._expect(self._observe(pins), "fails", "the failure")
        if self.status != "proved":
            return self.status
        for pins in self.reproducer.passes:
            self._expect(self._observe(pins), "passes", "a working set")
        for clause in self.record.clauses:
            if _can_be_pinned(clause) and clause.boundaries:
                self._check_edges(clause)
        if main := self._main_package():
            self._check_old_end(main)
            self._check_later_python(main)
        for fix in self.record.fixes:
            if fix.require and all(map(_can_be_pinned, fix.clauses)):
                self._check_fix(fix.clauses)
        for writer in self.reproducer.writers[1:]:
            seen = self._observe(self.reproducer.fails[0], writer=writer)
            if writer.passes:
                self._expect(seen, "passes", "a file that works")
            else:
                self._expect(seen, "fails", "another file that fails")
        if self.status == "proved" and not any(seen.outcome == "passes" for seen in self.observations):
            self.inconclusive.append("nothing passed, so the script may fail everywhere; add `passes`")
        return self.status

    def _main_package(self) -> Clause | None:
        """The first clause if it is on a package. The file that the script reads does not count."""
        clauses = [clause for clause in self.record.clauses if not (self.written and _is_on_file(clause))]
        return clauses[0] if clauses and is_package(clauses[0].subject) else None

    def _with_common_pins(self, pins: Sequence[str]) -> dict[str, str]:
        return by_name([f"python=={self.reproducer.python}", *self.reproducer.also, *pins])

    def _write(self, writer: Writer) -> None:
        """Write one file. The record's clauses on files must be true of it, unless it is a near miss."""
        reproducer = self.reproducer
        pins = list(self._with_common_pins(writer.pins).values())
        script = writer.script or reproducer.writers[0].script
        try:
            written = write_file(reproducer.file, pins, script, writer.as_of or reproducer.as_of)
        except InputError as error:
            self.inconclusive.append(str(error))
            return
        self.written[writer] = written
        self.progress(f"{' '.join(pins)}: wrote {reproducer.file}")
        evaluator = Evaluator(written.trial.facts.updated(written.facts), self.aliases)
        for clause in filter(_is_on_file, self.record.clauses):
            if not writer.passes and not evaluator.holds(clause):
                found = evaluator.fact(clause.subject).text
                self.disproved.append(f"{clause} is not true of the file from {' '.join(pins)}, where it is {found}")

    def _observe(
        self, pins: Sequence[str], *, script: str = "", writer: Writer | None = None, uninstalled: Sequence[str] = ()
    ) -> _Observation:
        reproducer = self.reproducer
        writer = writer or next(iter(reproducer.writers), None)
        attempt = _Attempt(self._with_common_pins(pins), script or reproducer.script, writer, tuple(uninstalled))
        if known := next((seen for seen in self.observations if seen.attempt == attempt), None):
            return known
        files = self.written[writer].folder if writer else None
        trial = run_trial(
            list(attempt.pins.values()), attempt.script, reproducer.as_of, files=files, uninstalled=uninstalled
        )
        failing = "not-installed" if self.record.stage == "install" else "fails"
        shown = trial.outcome == failing and matched_line(self.record, trial.output)
        seen = _Observation(attempt, trial, "fails" if shown else "passes" if trial.outcome == "passes" else None)
        self.observations.append(seen)
        self.progress(f"{_describe(seen)}: {trial.outcome}")
        return seen

    def _expect(self, seen: _Observation, expected: Expected, claim: str) -> None:
        trial = seen.trial
        truth = self._evaluator(seen).judge(self.record).truth
        if seen.outcome == expected and trial.versions and truth is (expected == "passes"):
            self.disproved.append(f"{claim}: {_describe(seen)} {expected}, yet `when` is {str(truth).lower()} there")
        elif seen.outcome == expected:
            if claim not in seen.proves:
                seen.proves.append(claim)
        elif seen.outcome is None and trial.outcome != "fails":
            self.inconclusive.append(f"{claim}: {_describe(seen)} is {trial.outcome}: {trial.output.strip()[-400:]}")
        else:
            found = "passes" if trial.outcome == "passes" else f"fails with: {trial.error}"
            wanted = "pass" if expected == "passes" else "fail with the signature and context"
            self.disproved.append(f"{claim}: {_describe(seen)} should {wanted}, but {found}")

    def _evaluator(self, seen: _Observation) -> Evaluator:
        return Evaluator(seen.trial.facts.updated(self._file_facts(seen)), self.aliases)

    def _file_facts(self, seen: _Observation) -> tuple[Fact, ...]:
        return self.written[seen.attempt.writer].facts if seen.attempt.writer else ()

    def _variant(self, pins: Sequence[str]) -> _Observation:
        return self._observe([*self.reproducer.fails[0], *pins])

    def _distribution(self, subject: str) -> str:
        """The member of a family that the failing environment holds."""
        first = self.observations[0]
        names = self.aliases.members(subject)
        return next((name for name in names if name in first.pins or name in first.trial.versions), names[0])

    def _releases(self, clause: Clause) -> list[Version]:
        name = self._distribution(clause.subject)
        found = releases(name, self.observations[0].trial.python)
        edges = clause.boundaries
        if edges and not (found and found[0] < edges[0] and edges[-1] <= found[-1]):
            found = sorted({*found, *(version for python in _OTHER_PYTHONS for version in releases(name, python))})
        return found

    def _check_edges(self, clause: Clause) -> None:
        name = self._distribution(clause.subject)
        versions = self._releases(clause)
        others = [text for text, other in zip(self.record.when, self.record.clauses, strict=True) if other != clause]
        if not versions:
            self.inconclusive.append(f"no release of {name} could be listed, so its edges cannot be checked")
            return
        for version in _beside_edges(versions, clause):
            expected: Expected = "fails" if version in clause.versions else "passes"
            covering = (
                seen
                for seen in self.observations
                if seen.outcome == expected
                and self._version(seen, clause.subject) == version
                and (not seen.trial.versions or self._evaluator(seen).holds_all(others) is not False)
            )
            seen = next(covering, None) or self._variant([f"{name}=={version}"])
            claim = f"{'inside' if expected == 'fails' else 'beyond'} the edge of {clause}"
            other = explanation(seen.trial, self.known, self.aliases, self._file_facts(seen))
            if expected == "passes" and not seen.outcome and other and other.id != self.record.id:
                seen.proves.append(f"{claim}, where {other.id} applies instead")
            elif not seen.outcome and seen.trial.outcome == "fails":
                self.inconclusive.append(f"{claim}: {_describe(seen)} fails with another error: {seen.trial.error}")
            else:
                self._expect(seen, expected, claim)
        self._check_open_end(clause, name, versions)

    def _check_open_end(self, clause: Clause, name: str, versions: list[Version]) -> None:
        """Expect the newest release in an open range not to pass. Failing in another way disproves nothing."""
        newest = next((v for v in reversed(versions) if name != "python" or find_python(str(v))), None)
        if newest and newest in clause.versions and versions[-1] in clause.versions:
            seen = self._variant([f"{name}=={newest}"])
            unrun = seen.trial.outcome not in ("passes", "fails") and clause in (
                self.record.clauses[0],
                self._main_package(),
            )
            if unrun or self._is_claimed(seen):
                self._expect(seen, "fails", f"the newest {name}")

    def _check_later_python(self, clause: Clause) -> None:
        """Expect the newest release in an open range not to pass, where it needs a later Python than the script's."""
        name, own = self._distribution(clause.subject), self.observations[0].trial.python
        if FAR_FUTURE not in clause.versions:
            return
        newest = max(releases(name), default=None)
        if newest is None or newest in releases(name, own):
            return
        later = (python for python in PYTHONS if Version(python) > Version(own) and find_python(python))
        if python := next((python for python in later if newest in releases(name, python)), None):
            seen = self._variant([f"{name}=={newest}", f"python=={python}"])
            if self._is_claimed(seen):
                self._expect(seen, "fails", f"the newest {name}")

    def _check_old_end(self, clause: Clause) -> None:
        """Expect a few of the earliest releases in a range not to pass. They may predate the use of what is gone."""
        name = self._distribution(clause.subject)
        versions = releases(name, self.observations[0].trial.python)
        inside = list(itertools.takewhile(clause.versions.contains, versions))
        for version in sorted({inside[len(inside) * n // _OLD_SAMPLES] for n in range(_OLD_SAMPLES) if inside}):
            seen = self._variant([f"{name}=={version}"])
            if self._is_claimed(seen):
                self._expect(seen, "fails", f"an earlier {name}")

    def _is_claimed(self, seen: _Observation) -> bool:
        """True if a run passed or showed the signature, in an environment of which the record says that it fails."""
        return bool(seen.outcome and self._evaluator(seen).judge(self.record).truth)

    def _version(self, seen: _Observation, subject: str) -> Version | None:
        pinned = Evaluator(pinned_facts(seen.pins.values()), self.aliases).fact(subject).version
        return pinned or self._evaluator(seen).fact(subject).version

    def _check_fix(self, clauses: list[Clause]) -> None:
        texts = [str(clause) for clause in clauses]
        claim = f"the fix {' and '.join(texts)}"
        if any(clause.versions.is_empty for clause in clauses):
            self._check_removal(clauses, claim)
            return
        covering = (s for s in self.observations if s.outcome == "passes" and self._evaluator(s).holds_all(texts))
        seen = next(covering, None) or self._variant([self._nearest_pin(clause) for clause in clauses])
        self._expect(seen, "passes", claim)

    def _check_removal(self, clauses: list[Clause], claim: str) -> None:
        """Expect the failing environment to pass once the packages are uninstalled from it, every build of them."""
        failing, script = self.reproducer.fails[0], self.reproducer.indirect
        if script:
            self._expect(self._observe(failing, script=script), "fails", "the failure by way of other code")
        gone = [name for clause in clauses if clause.versions.is_empty for name in self.aliases.members(clause.subject)]
        moves = [self._nearest_pin(clause) for clause in clauses if not clause.versions.is_empty]
        seen = self._observe([*failing, *moves], script=script, uninstalled=gone)
        if not seen.outcome and "No module named" in seen.trial.error and not script:
            self.inconclusive.append(f"{claim}: the script needs what is removed ({seen.trial.error}); add `indirect`")
        else:
            self._expect(seen, "passes", claim)

    def _nearest_pin(self, clause: Clause) -> str:
        """The release that satisfies a fix with the smallest move from the failing environment."""
        name = self._distribution(clause.subject)
        current = self._version(self.observations[0], clause.subject)
        allowed = [version for version in self._releases(clause) if version in clause.versions] if current else []
        if not current or not allowed:
            return f"{name}{clause.range}"
        return f"{name}=={next((version for version in allowed if version >= current), allowed[-1])}"

    def receipt(self) -> Receipt:
        return Receipt(
            record=self.record.id,
            digest=self.record.digest,
            date=datetime.date.today(),
            platform=f"{platform.system().lower()}-{platform.machine()}",
            runs=tuple(self._run_of(seen) for seen in self.observations if seen.proves),
        )

    def _run_of(self, seen: _Observation) -> Run:
        """An observation as a receipt keeps it, with only the versions that are pinned or that the record names."""
        named = {*seen.pins, *(name for subject in subjects_of(self.record) for name in self.aliases.members(subject))}
        versions = seen.trial.versions or pinned_facts(seen.pins.values()).packages
        error = ""
        if seen.outcome == "fails":
            error = matched_line(self.record, seen.trial.output) or ""
        elif seen.outcome is None:
            error = seen.trial.error
        return Run(
            python=seen.trial.python,
            versions={name: version for name, version in sorted(versions.items()) if version and name in named},
            outcome=seen.outcome or "fails",
            error=publishable(error),
            proves=tuple(seen.proves),
            written_by=self._written_by(seen.attempt.writer) if seen.attempt.writer else {},
        )

    def _written_by(self, writer: Writer) -> dict[str, str]:
        trial, pinned = self.written[writer].trial, by_name(writer.pins)
        return {**{name: version for name, version in trial.versions.items() if name in pinned}, "python": trial.python}


def publishable(error: str) -> str:
    """An error's line as a receipt keeps it."""
    return _OWN_PYTHON.sub("/python", error)[:300]


def explanation(trial: Trial, known: Sequence[Entry], aliases: Aliases, of_file: Sequence[Fact] = ()) -> Entry | None:
    """A record or pairing whose condition holds in a failed trial and whose signature it shows."""
    judge = Evaluator(trial.facts.updated(of_file), aliases).judge
    current = (record for record in known if trial.outcome == "fails" and not (record.needs_log or record.withdrawn))
    return next((record for record in current if judge(record).truth and matched_line(record, trial.output)), None)


def is_open_ended(record: Record) -> bool:
    """True if `when` takes in releases that are yet to come."""
    return any(_can_be_pinned(clause) and FAR_FUTURE in clause.versions for clause in record.clauses)


def _can_be_pinned(clause: Clause) -> bool:
    return is_package(clause.subject) or clause.subject == "python"


def _is_on_file(clause: Clause) -> bool:
    return kind_of(clause.subject) == "file"


def _beside_edges(versions: list[Version], clause: Clause) -> Iterator[Version]:
    """The two releases on either side of each place where the clause changes its answer."""
    for before, after in itertools.pairwise(versions):
        if (before in clause.versions) != (after in clause.versions):
            yield from (before, after)


def _describe(seen: _Observation) -> str:
    attempt = seen.attempt
    words = list(attempt.pins.values())
    if attempt.uninstalled:
        words.append(f"without {', '.join(attempt.uninstalled)}")
    if attempt.writer:
        words.append(f"on the file from {' '.join(attempt.writer.pins)}")
    return " ".join(words)


def file_result(verification: Verification, folder: Path) -> None:
    """Write the receipt of a proved record and remove that of a disproved one. An inconclusive run changes nothing."""
    path = receipt_path(folder, verification.record.id)
    if verification.status == "proved":
        receipt = json.loads(encode(verification.receipt()))
        write_whole(path, json.dumps({"format": 1, **receipt}, indent=1) + "\n")
    elif verification.status == "disproved":
        path.unlink(missing_ok=True)
