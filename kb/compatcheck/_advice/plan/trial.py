"""Tries a plan on a copy of an environment, and reads the result's code. Nothing of the packages is imported."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.plan.dry_run import Installer
from compatcheck._advice.plan.overlay import overlaid, relocated, site_packages
from compatcheck._advice.plan.stack import without_builds
from compatcheck._advice.throwaway import throwaway
from compatcheck._checks.code import with_code
from compatcheck._checks.records import check_facts, without_ignored
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.progress import Progress
from compatcheck._model.report import Plan, Report

_SITE_PACKAGES = Path("site-packages")


def is_too_large(name: str, index: Index) -> bool:
    """True for a package that is not worth fetching to be read: the history of its names stands in for its files."""
    return index.aliases.subject(name) in index.document("plan")["large"] or _is_gpu_library(name, index)


def _is_gpu_library(name: str, index: Index) -> bool:
    return re.search(index.document("plan")["gpu_libraries"], name) is not None


def in_brief(names: Sequence[str], index: Index) -> str:
    """The names, with the GPU libraries among them only counted."""
    named = sorted(name for name in names if not _is_gpu_library(name, index))
    libraries = len(names) - len(named)
    return ", ".join([*named, f"{libraries} GPU libraries"] if libraries > 1 else sorted(names))


def read_through(facts: Facts, site: Path, index: Index, ignore: Collection[str]) -> Report:
    """The report on an environment whose packages lie in a throwaway `site` folder."""
    report = without_ignored(with_code(check_facts(facts, index), index), ignore)
    return replace(
        report,
        findings=tuple(relocated(finding, site, _SITE_PACKAGES) for finding in report.findings),
        leads=tuple(relocated(lead, site, _SITE_PACKAGES) for lead in report.leads),
    )


class Trials:
    """Its methods raise `NotInstallable` or `CouldNotAsk`."""

    def __init__(
        self, facts: Facts, installer: Installer, index: Index, ignore: Collection[str], progress: Progress
    ) -> None:
        self.facts, self.terms = facts, installer.terms
        self._installer, self._index, self._ignore, self._progress = installer, index, ignore, progress

    def releases_after(self, plan: Plan) -> list[Fact]:
        """What the installer would put in, with all that it brings along."""
        if not plan.install:
            return []
        self._progress(f"Trying {' '.join(plan.install)}")
        afresh = [name for name in map(name_in, plan.install) if name in plan.remove]
        return self._installer.would_install(plan.install, afresh)

    @contextmanager
    def result(self, plan: Plan, releases: Sequence[Fact]) -> Iterator[Report]:
        """The report on the environment after the plan. Only the packages that move are fetched."""
        pins = [f"{each.subject}=={each.text}" for each in releases if not is_too_large(each.subject, self._index)]
        with (
            self._installer.fetching(pins, plan.install) as terms,
            throwaway(pins, terms, self._index, no_deps=True, progress=self._progress if pins else None) as new,
        ):
            assert new.installation
            moved = [*plan.remove, *(each.subject for each in releases)]
            facts = overlaid(
                without_builds(self.facts, moved, self._index.aliases), new.installation, releases, plan.remove
            )
            self._progress("Reading the code of the result")
            yield read_through(facts, site_packages(new.installation), self._index, self._ignore)
