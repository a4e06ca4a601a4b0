"""`--upgrade`: a stack as it would be after an upgrade, and what would break in it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version

from compatcheck._advice.plan.builds import Builds
from compatcheck._advice.plan.changes import Change
from compatcheck._advice.plan.choice import ReleaseChoice
from compatcheck._advice.plan.overlay import without_bounds
from compatcheck._advice.plan.stack import without_builds
from compatcheck._advice.plan.wheels import with_unknown_wheels
from compatcheck._checks.code import with_code
from compatcheck._checks.installable import uninstallable_pins
from compatcheck._checks.records import check_facts
from compatcheck._knowledge.history import releases_read
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.clause import Clause, has_prefix, is_package, parse_clause, tightest, version_range
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project
from compatcheck._model.record import Fix
from compatcheck._model.report import VERDICTS, Finding, Report, Verdict


@dataclass(frozen=True)
class Upgrade:
    """`changes` are what every plan must do, and `releases` what they are taken to install.

    `python` is the new minor version, if any. `refusals` are the findings on what has no release to move to.
    """

    changes: tuple[Change, ...] = ()
    releases: tuple[Fact, ...] = ()
    python: str = ""
    refusals: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, texts: Sequence[str], facts: Facts, index: Index) -> Upgrade:
        ranges = _ranges(texts, facts, index)
        upgrade = cls()
        if "python" in ranges:
            python = _python(ranges.pop("python"), facts)
            upgrade = cls(python=python, notes=(f"This is the stack as it would be on Python {python}.",))
        for name, specifiers in ranges.items():
            upgrade = upgrade._with(name, specifiers, upgrade._on_its_python(facts), index)
        return upgrade

    def _with(self, name: str, specifiers: str, facts: Facts, index: Index) -> Upgrade:
        """This upgrade and one more package's, to the newest release that an installer would find."""
        now, builds = facts.about(name), Builds(facts, index)
        allowed = ReleaseChoice(facts, index, builds).installable(name, specifiers)
        if isinstance(allowed, str):
            return replace(self, refusals=(*self.refusals, _refusal(name, specifiers, allowed, facts)))
        current, newest = now.any_build.version, max(allowed, default=None)
        if current and current in version_range(specifiers):
            if (newest and newest <= current) or Fact.within(name, specifiers).version:
                return replace(self, notes=(*self.notes, f"{name} is at {now.text} already, so it stays."))
            floor = next((f">={version}" for version in allowed if version > current), f">{current}")
            specifiers = tightest([*specifiers.split(","), floor])
        if newest:
            build = builds.of(name)
            release = Fact.exact(name, f"{newest}+{build.name}" if build and build.in_version else str(newest))
        else:
            release = Fact.within(name, specifiers)
        return replace(
            self,
            changes=(*self.changes, Change(name, specifiers)),
            releases=(*self.releases, replace(release, conda=now.conda)),
            notes=(*self.notes, _taken(release, specifiers, now)),
        )

    def report_after(self, before: Report, index: Index, *, read_code: bool) -> Report:
        """The report on the upgraded stack. It has no fix that would undo the upgrade."""
        report = check_facts(self._applied(before.facts, index), index)
        if read_code:
            report = with_code(report, index)
        findings = [*self.refusals, *report.findings, *self._without_wheels(report.facts, index)]
        notes = [*self.notes, *report.notes]
        earlier = {finding.id for finding in before.findings}
        if old := [finding.id for finding in findings if finding.id in earlier]:
            notes.insert(len(self.notes), f"Found without the upgrade too: {', '.join(old)}.")
        unknown = (lead for release in self.releases if (lead := _unknown(release, before.facts, index)))
        return replace(
            report,
            findings=self._forward(findings),
            leads=self._forward([*report.leads, *unknown, *self._unknown_wheels(report.facts, index)]),
            drift=before.drift,
            notes=tuple(notes),
        )

    def as_read(self, report: Report, result: Report, read: Collection[str]) -> Report:
        """The report with the findings of a `result` in which the upgrade was installed, and these packages read."""
        known = {finding.id for finding in report.findings}
        new = [finding for finding in result.findings if finding.id not in known]
        names = [each.subject for each in self.releases if each.subject in read]
        leads = [lead for lead in report.leads if lead.id not in known | {finding.id for finding in new}]
        settled = [f"upgrade/{name}/unknown" for name in names]
        notes = [
            f"Installed {name} {result.facts.about(name).text} in a throwaway folder, and read it." for name in names
        ]
        return replace(
            report,
            facts=report.facts.updated(result.facts.about(name) for name in names),
            findings=self._forward([*report.findings, *new]),
            leads=tuple(lead for lead in leads if lead.id not in settled),
            notes=(*report.notes, *notes),
        )

    def _on_its_python(self, facts: Facts) -> Facts:
        if not self.python:
            return facts
        if installation := facts.installation:
            full = f"{self.python}.0"
            markers = {"python_version": self.python, "python_full_version": full, "implementation_version": full}
            # The old standard library says nothing about the new one.
            installation = replace(
                installation,
                markers={**installation.markers, **markers},
                site_folders=tuple(
                    each for each in installation.site_folders if each not in installation.standard_library
                ),
                standard_library=(),
                builtin_modules=None,
            )
            facts = replace(facts, installation=installation)
        return facts.updated([Fact.series("python", self.python)])

    def _applied(self, facts: Facts, index: Index) -> Facts:
        """The facts after the upgrade. What the old releases require is dropped; their files stay, and go unread."""
        names = [release.subject for release in self.releases]
        facts = self._on_its_python(facts)
        facts = without_builds(facts, [name for name in names if not facts.about(name).conda], index.aliases)
        if installation := facts.installation:
            old = [installation.distributions[name] for name in names if name in installation.distributions]
            loosened = {each.name: replace(each, requires=without_bounds(each.requires)) for each in old}
            distributions = {**installation.distributions, **loosened}
            facts = replace(facts, installation=replace(installation, distributions=distributions))
        return facts.updated(self.releases)

    def _without_wheels(self, facts: Facts, index: Index) -> Iterator[Finding]:
        """A finding for each release in use that the new Python cannot install."""
        if self.python and facts.installation:
            distributions = facts.installation.distributions.values()
            names = frozenset(each.name for each in distributions if not (each.source or each.origin))
            from_index = frozenset(name for name in names if not facts.about(name).conda)
            yield from uninstallable_pins(facts, Project("pip", Path(), Path(), from_default_index=from_index), index)

    def _unknown_wheels(self, facts: Facts, index: Index) -> Iterator[Finding]:
        """A lead, if compiled packages are installed whose wheels are not listed."""
        names = [f"{name} {version}" for name, version in with_unknown_wheels(self.python, facts, index).items()]
        if names:
            title = f"Some compiled packages may have no wheel for Python {self.python}"
            cause = f"The list of releases does not cover {', '.join(names)}."
            fix = Fix(advice="Build the new environment beside this one, and let the installer tell.")
            yield _finding("python", "unknown", title, cause, "undecided", fix, facts)

    def _forward(self, findings: Sequence[Finding]) -> tuple[Finding, ...]:
        """The findings, worst first, without the fixes that go back."""
        kept = (
            replace(each, fixes=tuple(fix for fix in each.fixes if not any(map(self._undoes, fix.clauses))))
            for each in findings
        )
        return tuple(sorted(kept, key=lambda finding: VERDICTS.index(finding.severity)))

    def _undoes(self, clause: Clause) -> bool:
        ranges = {change.name: change.specifiers or "" for change in self.changes}
        if self.python:
            ranges["python"] = f"=={self.python}.*"
        return clause.subject in ranges and clause.versions.is_disjoint(version_range(ranges[clause.subject]))


def _ranges(texts: Sequence[str], facts: Facts, index: Index) -> dict[str, str]:
    """The range for each package. A clause on a family is about whichever of its members is installed."""
    ranges: dict[str, str] = {}
    for clause in map(parse_clause, texts):
        if has_prefix(clause.subject):
            raise InputError(f"--upgrade {clause}: this takes a package or python; use --assume for the machine")
        if clause.absent or len(clause.alternatives) > 1:
            raise InputError(f"--upgrade {clause}: write one range, such as '{clause.subject}>=2'")
        members = [fact.subject for fact in index.aliases.facts_about(clause.subject, facts) if fact.present]
        if not members and facts.complete:
            raise InputError(f"--upgrade {clause}: {clause.subject} is not installed")
        for name in members or [clause.subject]:
            ranges[name] = tightest([*ranges.get(name, "").split(","), *clause.alternatives[0].split(",")])
            if version_range(ranges[name]).is_empty:
                raise InputError(f"--upgrade {name}{ranges[name]}: this allows no version")
    return ranges


def _python(specifiers: str, facts: Facts) -> str:
    """The first minor version in the range that is newer than the one in use, or else the last in the range."""
    versions = version_range(re.sub(r"==(\d+\.\d+)(?![\d.])", r"==\1.*", specifiers))
    series = {each: version_range(f"=={each}.*") for each in PYTHONS}
    allowed = [each for each in PYTHONS if not versions.is_disjoint(series[each])]
    in_use = [each for each in PYTHONS if facts.about("python").versions.is_subset(series[each])]
    others = [each for each in allowed if each not in in_use]
    if not allowed:
        raise InputError(f"--upgrade python{specifiers}: the Pythons known are {PYTHONS[0]} to {PYTHONS[-1]}")
    if not others:
        raise InputError(f"--upgrade python{specifiers}: this environment has Python {in_use[0]} already")
    return next((each for each in others if in_use and Version(each) > Version(in_use[0])), others[-1])


def _taken(release: Fact, specifiers: str, now: Fact) -> str:
    name = release.subject
    if Fact.within(name, specifiers).version:
        which = ""
    elif release.version:
        which = f", the newest known release that fits {name}{specifiers} and this Python"
    else:
        which = f", as the releases of {name} are not listed"
    return f"This is the stack with {name} {release.text} in place of {now.text}{which}."


def _refusal(name: str, specifiers: str, reason: str, facts: Facts) -> Finding:
    title = f"{name} cannot be upgraded to {specifiers or 'a newer release'}"
    fix = Fix(advice="Ask for another range, or upgrade Python along with it.")
    return _finding(name, "impossible", title, f"{reason[0].upper()}{reason[1:]}.", "broken", fix, facts)


def _unknown(release: Fact, facts: Facts, index: Index) -> Finding | None:
    """A lead, if the history of names does not reach the new release."""
    name = release.subject
    read = releases_read(index, index.aliases.subject(name))
    if not read:
        cause = f"There is no history of the names in {name}, so only records and requirements were checked."
    elif not release.version or release.version.release[:2] > read[-1].release[:2]:
        cause = f"The history of the names in {name} ends at {read[-1]}."
    else:
        return None
    title = f"Code that uses {name} may break in ways that are not known"
    fix = Fix(advice="Add --verify-plan, which installs the new release in a throwaway folder and reads it.")
    return _finding(name, "unknown", title, cause, "undecided", fix, facts)


def _finding(name: str, kind: str, title: str, cause: str, severity: Verdict, fix: Fix, facts: Facts) -> Finding:
    return Finding(
        id=f"upgrade/{name}/{kind}",
        title=title,
        cause=cause,
        severity=severity,
        stage="import" if severity == "undecided" else "install",
        subjects=(name,),
        seen={name: facts.about(name).text},
        fixes=(fix,),
        evidence="derived",
        origin="history" if severity == "undecided" and is_package(name) else "releases",
    )
