"""The two sides of a failed import that nothing else explains."""

from __future__ import annotations

import re
from dataclasses import dataclass

from compatcheck._checks.imports.running import Failure
from compatcheck._inputs.environment.owners import Owners
from compatcheck._inputs.logs.tracebacks import Frame, Traceback
from compatcheck._knowledge.shapes.imports import ImportsFile
from compatcheck._model.clause import name_in, normalize
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Installation

_PATH = re.compile(r"(?<![\w:/])(?:[A-Za-z]:\\|/)[^\s:'\")]+")
_WORD = re.compile(r"https?://\S+|[A-Za-z_][\w-]*(?:\.\w+)*")
_PACKAGE_OR_LOADER = re.compile(r"-packages|importlib|ctypes|child\.py$")


@dataclass(frozen=True)
class Blame:
    installation: Installation
    owners: Owners
    evaluator: Evaluator
    table: ImportsFile

    def sides(self, target: str, failure: Failure) -> tuple[str, str | None]:
        """The distribution whose code failed, and what it tripped over, if that shows."""
        frames = [Frame(file, package=self.owners.of_file(file)) for file, _ in failure.frames]
        # The importer is the last one whose module-level code was running. Any frame after that is a call of its.
        importing = [
            n for n, (_, function) in enumerate(failure.frames) if function == "<module>" and frames[n].package
        ]
        frames = frames[max(importing, default=0) :]
        importer = (frames[0].package if frames else None) or target
        if failure.missing:
            return importer, self.owners.of_module(failure.missing) or self.provider(failure.missing)
        other = Traceback(tuple(frames)).sides(self._named(failure, importer), caller=importer).library
        if not other and frames and _is_standard_library(frames[-1]):
            other = "python"
        return importer, other

    def provider(self, module: str) -> str | None:
        """The distribution to install for a missing module. A name that nothing vouches for could be anyone's."""
        name = self.evaluator.aliases.subject_of_module(module)
        lists = (self.table["packages"], self.table["entries"], self.table["taken_for_granted"])
        known = any(name in names for names in (*lists, self.evaluator.aliases.modules.values()))
        asked = any(name in self.wishes(other) for other in self.installation.distributions)
        return self.evaluator.aliases.members(name)[0] if known or asked else None

    def wishes(self, name: str) -> set[str]:
        """All that a distribution requires, with any extra and on any platform."""
        return set(map(name_in, self.installation.distributions[name].requires))

    def _named(self, failure: Failure, importer: str) -> list[str]:
        """The distributions that the error speaks of. A word such as `requests` counts only for a known partner."""
        clues = [subject for text, subject in self.table["clues"].items() if text in failure.error]
        # A compiled module prints the real reason, and then raises an error that says little.
        printed = [subject for text, subject in self.table["printed"].items() if text in failure.output]
        files = [self.owners.of_file(path) for path in _PATH.findall(failure.error)]
        words = _WORD.findall(_PATH.sub(" ", failure.error.partition(":")[2]))
        spoken = [self._distribution_called(word) for word in words]
        partners = self.wishes(importer) | {*self.table["packages"], *self.table["entries"]}
        spoken = [name for name in spoken if name and {name, self.evaluator.aliases.subject(name)} & partners]
        facts = [self.evaluator.fact(name) for name in (*clues, *spoken, *files, *printed) if name]
        return [fact.subject for fact in facts if fact.present]

    def _distribution_called(self, word: str) -> str | None:
        fact = self.evaluator.fact(normalize(word))
        module = self.owners.of_module(word) or self.owners.of_module(word.lower())
        return module or (fact.subject if fact.subject in self.installation.distributions else None)


def _is_standard_library(frame: Frame) -> bool:
    """Whether a frame is in Python's own code, other than that which only loads or runs a package's."""
    return not frame.package and frame.path.endswith(".py") and not _PACKAGE_OR_LOADER.search(frame.path)
