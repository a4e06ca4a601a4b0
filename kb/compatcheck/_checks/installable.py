"""Pins that the stated Python cannot install, and packages whose version a file hides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from packaging.version import Version

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS, Availability, Releases
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding, Verdict

# For each way in which a release falls short: the verdict, the title and the cause.
_SHORTFALLS: dict[Availability, tuple[Verdict, str, str]] = {
    "nothing": (
        "broken",
        "{pin} cannot be installed on Python {python}",
        "{pin} has no wheel for Python {python}, and no source archive to build one from.",
    ),
    "refused": (
        "broken",
        "{pin} cannot be installed on Python {python}",
        "{pin} requires Python {requires}.",
    ),
    "capped": (
        "at-risk",
        "{pin} does not support Python {python}",
        "{pin} requires Python {requires}. pip refuses it, while uv ignores such an upper bound and tries.",
    ),
    "source": (
        "at-risk",
        "{pin} must be compiled for Python {python}",
        "{pin} has no wheel for Python {python} on Linux x86_64. The installer builds it from source, which needs a "
        "compiler and often fails on a Python that is newer than the release.",
    ),
    "no-wheel": (
        "at-risk",
        "{pin} has no wheel for Python {python}",
        "{pin} has no wheel that Python {python} takes on Linux x86_64. The install fails, unless a source archive "
        "allows this Python and can be built.",
    ),
}


def uninstallable_pins(facts: Facts, project: Project, index: Index) -> Iterator[Finding]:
    """One finding for each exact pin that falls short. Only the public index and Linux on x86_64 are known."""
    system, machine = facts.about("host:os").word, facts.about("host:arch").word
    if not facts.about("python").present or system not in (None, "linux") or machine not in (None, "x86_64"):
        return
    releases = Releases(index, facts)
    for name in sorted(project.from_default_index):
        fact = facts.about(name)
        if releases.python is None or fact.version is None or not fact.present:
            continue
        availability = releases.availability(name, fact.version, releases.python, surely_linux=system == "linux")
        if availability == "refused" and project.tool == "uv-project" and releases.is_capped(name, fact.version):
            availability = "capped"
        if availability in _SHORTFALLS:
            yield _finding(fact, fact.version, availability, releases)


def _finding(fact: Fact, version: Version, availability: Availability, releases: Releases) -> Finding:
    name = fact.subject
    severity, title, cause = _SHORTFALLS[availability]
    words = {
        "pin": f"{name} {fact.text}",
        "python": releases.python,
        "requires": releases.requires_python(name, version),
    }
    fixes = []
    if pythons := [python for python in PYTHONS if releases.availability(name, version, python) == "ready"]:
        cause += f" It installs on Python {', '.join(pythons)}."
        fixes.append(Fix(require=(f"python {_spanning(pythons)}",)))
    if bound := _nearest_installable(name, version, releases):
        fixes.append(Fix(require=(f"{name} {bound}",)))
    return Finding(
        id=f"releases/{name}",
        title=title.format_map(words),
        cause=cause.format_map(words),
        severity=severity,
        stage="install",
        subjects=(name, "python"),
        seen={name: fact.text, "python": str(releases.python)},
        fixes=tuple(fixes),
        evidence="derived",
        origin="releases",
        file=fact.file,
        line=fact.line,
    )


def _spanning(pythons: Sequence[str]) -> str:
    """The range from the first Python to the last, less those between them that are not listed."""
    between = PYTHONS[PYTHONS.index(pythons[0]) : PYTHONS.index(pythons[-1])]
    gaps = [f"!={python}.*" for python in between if python not in pythons]
    return ",".join([f">={pythons[0]}", *gaps, f"<3.{Version(pythons[-1]).minor + 1}"])


def _nearest_installable(name: str, version: Version, releases: Releases) -> str | None:
    """A bound at the first later release that this Python installs, or else at the last earlier one."""
    python = str(releases.python)
    ready = [other for other in releases.listed(name) if releases.availability(name, other, python) == "ready"]
    if later := [other for other in ready if other > version]:
        return f">={later[0]}"
    return f"<={ready[-1]}" if ready else None


def hidden_versions(facts: Facts, project: Project, index: Index) -> Iterator[Finding]:
    """A lead, if the file hides the version of a package that some record speaks of."""
    subjects = {name: index.aliases.subject(name) for name in project.hidden if not facts.about(name).version}
    mentioned = index.mentioned({*subjects, *subjects.values()})
    names = tuple(sorted(name for name, subject in subjects.items() if {name, subject} & mentioned))
    if not names:
        return
    first = facts.about(names[0])
    which = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"
    yield Finding(
        id="releases/hidden-versions",
        title=f"The file does not show the version of {which}",
        cause="A line that names a folder (`@ file:///`) or a variable has no version to check. `pip freeze` writes "
        "such lines for the packages that conda installed.",
        severity="undecided",
        stage="install",
        subjects=names,
        seen={name: facts.about(name).text for name in names},
        missing=names,
        fixes=(
            Fix(advice="Check the output of `pip list --format freeze` or `conda list`, which show every version."),
        ),
        evidence="derived",
        origin="releases",
        file=first.file,
        line=first.line,
    )
