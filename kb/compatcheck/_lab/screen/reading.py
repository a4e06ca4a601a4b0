"""Reads one release, without its dependencies, for the names on its import path that a library has since removed."""

from __future__ import annotations

import hashlib
import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from packaging.markers import default_environment
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from compatcheck._checks.code.faults import Fault
from compatcheck._checks.code.linker import Linker
from compatcheck._checks.code.modules import Modules
from compatcheck._checks.names.lacking import NameJudge
from compatcheck._inputs.environment.metadata import distributions_in
from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.summaries import Summaries
from compatcheck._inputs.source.summary import summarise
from compatcheck._knowledge.history import Kind, library_modules, releases_read
from compatcheck._knowledge.index.read import Index
from compatcheck._lab.resolve import wheels_only
from compatcheck._lab.tools import lab_folder, uv
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Distribution, Fact, Facts, Installation
from compatcheck._system.files import write_whole
from compatcheck._system.uv import find_python

_BUILD_SECONDS = 30
_IN_HISTORY: dict[str, Kind] = {"module": "package", "name": "module"}


class Removal(NamedTuple):
    """The release of a library, or of Python, from which some names are gone."""

    library: str
    edge: str


class Use(NamedTuple):
    """A removed name, and the module that needs it. It is `bounded` if the release's requirements rule the edge out."""

    library: str
    edge: str
    dotted: str
    module: str
    at_import: bool
    bounded: bool


@dataclass(frozen=True)
class Reader:
    """Reads the releases of the package `name`, along what its `script` runs. The first line is the plain import."""

    name: str
    script: str
    pythons: Sequence[str]
    index: Index

    def first_removals(self, version: Version) -> dict[Removal, list[Use]] | None:
        """For each library, the earliest of its releases that breaks this one. None if it cannot be read.

        What breaks the import counts before what only breaks the rest of the script.
        """
        uses = self.uses(version)
        if uses is None:
            return None
        by_library = defaultdict(list)
        for use in uses:
            by_library[use.library].append(use)
        found = {}
        for library, of_library in by_library.items():
            worst = [use for use in of_library if use.at_import] or of_library
            edge = min((use.edge for use in worst), key=Version)
            found[Removal(library, edge)] = [use for use in worst if use.edge == edge]
        return found

    def uses(self, version: Version) -> list[Use] | None:
        """None if the release cannot be installed. What was read is kept until the script or a history changes."""
        read = {library: str(newest) for library, newest in self._newest().items()}
        key = hashlib.sha256(json.dumps([self.script, read]).encode()).hexdigest()[:16]
        saved = lab_folder() / "screened" / self.name / f"{version}-{key}.json"
        if saved.is_file():
            return [Use(*fields) for fields in json.loads(saved.read_text(encoding="utf-8"))]
        with tempfile.TemporaryDirectory(dir=lab_folder()) as folder:
            if not self._unpack(version, Path(folder)):
                return None
            uses = list(dict.fromkeys(self._uses_in(folder)))
        write_whole(saved, json.dumps(uses))
        return uses

    def _newest(self) -> dict[str, Version]:
        """The last release in each history, other than the package's own."""
        libraries = [name for name in library_modules(self.index) if not name.startswith("git+")]
        own = self.index.aliases.subject(self.name)
        return {name: releases_read(self.index, name)[-1] for name in libraries if name != own}

    def _unpack(self, version: Version, folder: Path) -> bool:
        """Install a wheel for any of the Pythons, or else what a short build gives on the first."""
        command = ["pip", "install", "-q", "--no-deps", "--target", str(folder), f"{self.name}=={version}"]
        interpreters = [found for python in self.pythons if (found := find_python(python))]
        if any(uv(*command, "--python", each, "--only-binary=:all:").succeeded for each in interpreters):
            return True
        built = (uv(*command, "--python", each, *wheels_only(), seconds=_BUILD_SECONDS) for each in interpreters[:1])
        return any(done.succeeded for done in built)

    def _uses_in(self, folder: str) -> Iterator[Use]:
        distributions = {each.name: each for each in distributions_in(folder, [])}
        newest = [Fact.exact(self.index.aliases.members(name)[0], str(at)) for name, at in self._newest().items()]
        own = [Fact.exact(each.name, each.version) for each in distributions.values()]
        installation = Installation(
            "", folder, (folder,), {key: str(value) for key, value in default_environment().items()}, distributions
        )
        evaluator = Evaluator(Facts("", installation=installation).updated([*newest, *own]), self.index.aliases)
        judge = NameJudge(self.index, evaluator)
        disk = Disk()
        with Summaries(disk, lambda _: None) as summaries:
            linker = Linker(Modules(evaluator, self.index, (), disk, summaries))
            at_import = linker.follow_steps(summarise(self.script.partition("\n")[0]).steps)
            for fault in [*at_import, *linker.follow_steps(summarise(self.script).steps)]:
                site = fault.chain[0]
                removal = self._removal(fault, judge)
                if removal and site.distribution in distributions and not linker.excuses.at_last(fault):
                    is_at_import = any(each.chain[0] == site for each in at_import)
                    bounded = _rules_out(distributions[site.distribution], removal)
                    yield Use(*removal, fault.lack.dotted, site.module, is_at_import, bounded)

    def _removal(self, fault: Fault, judge: NameJudge) -> Removal | None:
        lack = fault.lack
        if not lack.library or lack.kind not in _IN_HISTORY:
            return None
        library = self.index.aliases.subject(lack.library)
        history = judge.history_of(library, _IN_HISTORY[lack.kind], lack.owner, lack.name)
        if not history or not history.present:
            return None
        gone = [span for span in history.spans[history.spans.index(history.present[-1]) :] if span.state in "-~"]
        return Removal(library, gone[0].start) if gone and gone[0].start else None


def _rules_out(distribution: Distribution, removal: Removal) -> bool:
    """Whether a requirement keeps the library below the edge."""
    for text in distribution.requires:
        try:
            requirement = Requirement(text)
        except InvalidRequirement:
            continue
        if normalize(requirement.name) == removal.library and "extra" not in str(requirement.marker):
            allowed = Fact.within(removal.library, str(requirement.specifier)).versions
            if allowed.is_disjoint(Fact.within(removal.library, f">={removal.edge}").versions):
                return True
    return False
