"""Asks an environment's installer what some arguments would install there, and fetches that as it would."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.throwaway import CouldNotAsk, NoSolution, NotInstallable, Terms
from compatcheck._model.facts import Fact, Facts
from compatcheck._system.processes import Finished, run
from compatcheck._system.uv import neutral_folder, run_uv

_SECONDS = 1800
_NO_ANSWER = re.compile(
    r"Failed to fetch|could not be queried|Could not fetch URL|Retrying \(|No space left|quota exceeded", re.IGNORECASE
)
_ADDED = re.compile(r"^ \+ ([\w.-]+)==(\S+)", re.MULTILINE)


class Installer:
    """The environment's pip where it can answer (22.2 or later), and otherwise uv with these terms.

    Its methods raise `NotInstallable` or `CouldNotAsk`, each with all that the installer said.
    """

    def __init__(self, facts: Facts, terms: Terms) -> None:
        assert facts.installation
        pip = facts.about("pip").version
        self.terms = terms
        self._python = facts.installation.python
        self._is_pip = pip is not None and pip.release >= (22, 2) and facts.installation.tool != "uv"

    def would_install(self, arguments: Sequence[str], afresh: Sequence[str] = ()) -> list[Fact]:
        """The releases that a dry run takes. One that is to be installed `afresh` must be found on an index."""
        with neutral_folder() as folder:
            if self._is_pip and not afresh:
                report = folder / "report.json"
                self._pip("install", "--dry-run", f"--report={report}", *arguments)
                installs = json.loads(report.read_bytes())["install"]
                return [Fact.exact(each["metadata"]["name"], each["metadata"]["version"]) for each in installs]
            options = [*self._with(arguments).arguments, *(f"--reinstall-package={name}" for name in afresh)]
            command = ["pip", "install", "--dry-run", "--python", self._python, *options, *_requirements(arguments)]
            log = _output_of(run_uv(*command, seconds=_SECONDS, folder=folder))
        return [Fact.exact(name, version) for name, version in _ADDED.findall(log)]

    @contextmanager
    def fetching(self, pins: Sequence[str], arguments: Sequence[str]) -> Iterator[Terms]:
        """The terms under which uv finds these pins. pip fetches them itself, as uv does not know pip's index."""
        if not (self._is_pip and pins):
            yield self._with(arguments)
            return
        with neutral_folder() as folder:
            self._pip("wheel", "--no-deps", f"--wheel-dir={folder}", *_options(arguments), *pins)
            yield Terms(self.terms.python, options=("--no-index", f"--find-links={folder}"))

    def _with(self, arguments: Sequence[str]) -> Terms:
        """The terms with the indexes among these arguments, which are searched together as pip does."""
        options = [*self.terms.options, *_options(arguments)]
        if any(option.startswith("--extra-index-url=") for option in options):
            options.append("--index-strategy=unsafe-best-match")
        return replace(self.terms, options=tuple(dict.fromkeys(options)))

    def _pip(self, *arguments: str | Path) -> None:
        # In the current folder, a project's own `pip.py` would be run.
        with neutral_folder() as folder:
            _output_of(run([self._python, "-m", "pip", "--quiet", *arguments], seconds=_SECONDS, folder=folder))


def _options(arguments: Sequence[str]) -> list[str]:
    return [argument for argument in arguments if argument.startswith("-")]


def _requirements(arguments: Sequence[str]) -> list[str]:
    return [argument for argument in arguments if not argument.startswith("-")]


def _output_of(done: Finished) -> str:
    if done.timed_out:
        raise CouldNotAsk(f"the installer gave no answer in {_SECONDS} seconds")
    if done.succeeded:
        return done.output
    if _NO_ANSWER.search(done.output):
        raise CouldNotAsk(f"the installer could not finish:\n{done.output.strip()}")
    raise NotInstallable(NoSolution(done.output.strip()))
