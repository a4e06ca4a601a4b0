"""Installs what a lockfile or a dependency list asks for in a throwaway environment, to read its code."""

from __future__ import annotations

import platform
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from packaging.version import Version

from compatcheck._advice.declarations import Declarations
from compatcheck._advice.installers.pip import pip_arguments
from compatcheck._advice.order import Wanted
from compatcheck._advice.plan.overlay import placeholder, site_packages
from compatcheck._advice.plan.trial import in_brief, is_too_large, read_through
from compatcheck._advice.throwaway import CouldNotAsk, NoSolution, NotInstallable, Terms, solve, throwaway
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.clause import is_package, name_in, version_range
from compatcheck._model.facts import Distribution, Fact, Facts
from compatcheck._model.inert import inert
from compatcheck._model.progress import Progress
from compatcheck._model.record import Fix
from compatcheck._model.report import VERDICTS, Finding, Plan, Report
from compatcheck._system.uv import find_python

_NEEDS_A_BUILD = re.compile(r"no usable wheels|--no-build|building from source is disabled", re.IGNORECASE)
_NOT_ON_THE_INDEX = re.compile(r"was not found in|there is no version of")
_SYSTEMS = {"Linux": "linux", "Darwin": "macos", "Windows": "windows"}
_MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


def reason_not_to_install(facts: Facts) -> str | None:
    """Why uv on this machine cannot stand in for the file's own install, as a clause; None if it can."""
    system, machine = facts.about("host:os").word, facts.about("host:arch").word
    here = platform.machine().lower()
    if any(fact.conda for fact in facts.known.values()):
        return "conda provides some of its packages"
    if system not in (None, _SYSTEMS.get(platform.system())) or machine not in (None, here, _MACHINES.get(here)):
        return "it was read for another platform than this machine's"
    return None


def terms_for(facts: Facts, index: Index) -> Terms:
    """The file's Python and indexes. Nothing is built where it names an unknown one, as that could run its code."""
    wanted = [Wanted(name, "") for name in facts.packages]
    indexes = [argument for argument in pip_arguments(wanted, facts) if argument.startswith("-")]
    strategy = ["--index-strategy=unsafe-best-match"] if indexes else []
    official = tuple(leader["index"].format(build="") for leader in index.document("plan")["leaders"].values())
    may_build = all(option.partition("=")[2].startswith(official) for option in indexes)
    return Terms(_python(facts), may_build=may_build, options=(*indexes, *strategy))


def _python(facts: Facts) -> str:
    """A Python that the facts allow and that is on this machine: the one that is running, or else the newest."""
    running, versions = f"{sys.version_info.major}.{sys.version_info.minor}", facts.about("python").versions
    allowed = [each for each in (running, *reversed(PYTHONS)) if not versions.is_disjoint(version_range(f"=={each}.*"))]
    if found := next(filter(find_python, allowed), None):
        return found
    raise CouldNotAsk(f"--online needs Python {facts.python} on this machine; `uv python install` can get it")


@contextmanager
def installed(
    facts: Facts, terms: Terms, index: Index, ignore: Collection[str], progress: Progress
) -> Iterator[Report]:
    """The report on a throwaway environment with the file's packages. Raises `NotInstallable` or `CouldNotAsk`."""
    declarations = Declarations(facts)
    direct = [name for name in facts.packages if declarations.is_direct(name)]
    progress(f"Resolving for Python {terms.python}")
    solution = solve(_requirements(facts).values(), terms, no_deps=facts.complete)
    if isinstance(solution, NoSolution):
        raise NotInstallable(solution)
    chosen = (each for each in solution.releases.values() if each.name not in direct)
    releases = [_placed(Fact.exact(each.name, each.version), facts) for each in chosen]
    with ExitStack() as stack:
        new = _fetched(releases, terms, index, progress, stack)
        assert new.installation
        site = site_packages(new.installation)
        unread = [each for each in releases if each.subject not in new.installation.distributions]
        seeded = [name for name in _seeded(facts, terms) if name not in solution.releases]
        distributions = [
            *new.installation.distributions.values(),
            *(placeholder(each, site) for each in unread),
            *(Distribution(name, "", str(site / name)) for name in (*direct, *seeded)),
        ]
        marked = {each.name: replace(each, requested=each.name in declarations.names) for each in distributions}
        there = replace(
            facts,
            complete=facts.complete or not direct,
            installation=replace(new.installation, distributions=marked, faults=()),
            code=facts.code and replace(facts.code, named=True),
        )
        there = there.updated([*releases, *map(Fact.within, seeded), _placed(new.about("python"), facts)])
        count = len(releases) - len(unread)
        there = there.noting(f"Installed {count} of {len(releases)} packages for Python {terms.python} to read them.")
        if unread or direct:
            names = [*(each.subject for each in unread), *direct]
            there = there.noting(f"Judged by version alone: {in_brief(names, index)}.")
        progress("Reading their code")
        yield read_through(there, site, index, ignore)


def _seeded(facts: Facts, terms: Terms) -> Sequence[str]:
    """What a new virtual environment may hold before a list is installed in it."""
    if facts.complete or Version(terms.python) >= Version("3.12"):
        return ()
    return ("setuptools",)


def resolves_with(plan: Plan, facts: Facts, terms: Terms) -> bool:
    """Whether uv finds a solution once the plan's requirements stand in place of the file's."""
    planned = {name_in(text): text for text in plan.install if not text.startswith("-")}
    staying = {name: text for name, text in _requirements(facts).items() if name not in plan.remove}
    return not isinstance(solve((staying | planned).values(), terms), NoSolution)


def _requirements(facts: Facts) -> dict[str, str]:
    """What the file asks of an index, by package."""
    declarations = Declarations(facts)
    names = (name for name in facts.packages if not declarations.is_direct(name))
    return {name: _requirement(facts.about(name), declarations) for name in names}


def _fetched(releases: Sequence[Fact], terms: Terms, index: Index, progress: Progress, stack: ExitStack) -> Facts:
    """An environment with those releases that are not too large, and that can be built here."""
    pins = [f"{each.subject}=={each.text}" for each in releases if not is_too_large(each.subject, index)]
    while True:
        try:
            return stack.enter_context(throwaway(pins, terms, index, no_deps=True, progress=progress))
        except NotInstallable as failure:
            if failure.refusal.unbuildable not in pins:
                raise
            pins = [pin for pin in pins if name_in(pin) != name_in(failure.refusal.unbuildable)]


def _requirement(fact: Fact, declarations: Declarations) -> str:
    declared = declarations.of(fact.subject)
    extras = sorted({extra for each in declared for extra in each.extras})
    if fact.version:
        specifiers = f"=={fact.text}"
    else:
        specifiers = ",".join(
            each.specifiers for each in declared if each.specifiers and fact.versions.is_subset(each.versions)
        )
    return f"{fact.subject}[{','.join(extras)}]{specifiers}"


def _placed(fact: Fact, facts: Facts) -> Fact:
    """The fact, at the line of the file that asks for its subject."""
    asked = facts.about(fact.subject)
    return replace(fact, file=asked.file, line=asked.line)


def as_the_file_s(result: Report, report: Report) -> Report:
    """The throwaway environment's report as one on the file, whose plan is for the file's own tool."""
    known = {name: fact for name, fact in result.facts.known.items() if fact.version or not is_package(name)}
    facts = replace(
        result.facts,
        known={**report.facts.known, **known},
        installation=None,
        complete=report.facts.complete,
        code=report.facts.code,
    )
    read = result.findings if report.facts.complete else map(_allowing_for_other_installs, result.findings)
    of_the_pins = [finding for finding in report.findings if finding.origin == "releases"]
    findings = sorted([*read, *of_the_pins], key=lambda finding: VERDICTS.index(finding.severity))
    return replace(result, facts=facts, findings=tuple(findings))


def _allowing_for_other_installs(finding: Finding) -> Finding:
    """A list need not be all that is installed, so a package that the user's code imports and it lacks is a risk."""
    is_unlisted = finding.id.startswith("code/missing/") and len(finding.subjects) == 1
    return replace(finding, severity="at-risk") if is_unlisted and finding.severity == "broken" else finding


def with_refusal(report: Report, refusal: NoSolution, terms: Terms, bounds: Sequence[str]) -> Report:
    """The report with uv's reason not to install the file.

    A failed build or a missing release may be this machine's doing, and so is only a risk.
    `bounds` are clauses under which uv does find a solution, if any are known.
    """
    words = " ".join(inert(refusal.message).split())
    if not terms.may_build and _NEEDS_A_BUILD.search(words):
        raise CouldNotAsk(
            f"--online builds nothing for a file that names its own index, and uv says:\n{refusal.message}"
        )
    project, python = report.facts.project, report.facts.about("python")
    is_one_install = not (project and project.steps)
    is_that_python = python.present and python.versions.is_subset(version_range(f"=={terms.python}.*"))
    is_proof = is_one_install and is_that_python and not refusal.unbuildable and not _NOT_ON_THE_INDEX.search(words)
    by_hand = Fix(advice="Change what uv names, or let `compatcheck resolve` find a Python and pins that work.")
    finding = Finding(
        id="requirements/unresolvable",
        title=f"uv cannot install these requirements on Python {terms.python}",
        cause=words,
        severity="broken" if is_proof else "at-risk",
        stage="install",
        subjects=("python",),
        fixes=(Fix(require=tuple(bounds)), by_hand) if bounds else (by_hand,),
        evidence="derived",
        origin="error",
    )
    findings = sorted([*report.findings, finding], key=lambda each: VERDICTS.index(each.severity))
    return replace(report, findings=tuple(findings))
