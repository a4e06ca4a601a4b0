"""Failures that share a root cause, put as one finding."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from packaging.version import Version

from compatcheck._checks.code.faults import Fault, Lack
from compatcheck._checks.code.reading import Failure
from compatcheck._checks.names.lacking import NameJudge
from compatcheck._checks.names.use import Use
from compatcheck._checks.names.wording import finding_for
from compatcheck._knowledge.history import History, Kind, histories, library_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._knowledge.naming import records_naming
from compatcheck._model.clause import name_in, normalize, parse_clause
from compatcheck._model.evaluate import Evaluator, Judgement
from compatcheck._model.record import Fix, Record
from compatcheck._model.report import Finding, Location, Verdict

_MOST_PLACES = 200


class Wording:
    def __init__(self, evaluator: Evaluator, index: Index) -> None:
        self._evaluator, self._index = evaluator, index
        self._judge = NameJudge(index, evaluator)

    def root_cause(self, failure: Failure) -> tuple[object, ...]:
        """What failures have in common when one change mends them all."""
        lack, importer = failure.fault.lack, failure.fault.chain[0].distribution
        if lack.kind in ("extension", "call", "refusal"):
            return lack.kind, lack.library, importer
        if lack.library is None:
            return "absent", self.provider(failure.fault) or lack.dotted
        if importer:
            return "pair", lack.library, importer
        if lack.record:
            return "record", lack.record
        return ("change", lack.owner, self.boundary(failure)) if self._history(lack) else ("name", lack.dotted)

    def boundary(self, failure: Failure) -> tuple[int, ...]:
        """A key by which the failure that calls for the longest move of its library sorts first."""
        history = self._history(failure.fault.lack)
        if history is None:
            return (2,)
        last = history.present[-1]
        if last.end:
            return 0, *Version(last.end).release
        return 1, *(-number for number in Version(last.first).release)

    def finding(self, failures: Sequence[Failure]) -> Finding:
        """The first failure is described, and the others are listed."""
        fault = failures[0].fault
        described = self._described(fault)
        importers = (each.fault.chain[0].distribution for each in failures)
        sides = [*described.subjects[:-1], *filter(None, importers), *described.subjects[-1:]]
        subjects = tuple(dict.fromkeys(sides))
        facts = [self._evaluator.fact(subject) for subject in subjects]
        fixes = list(described.fixes)
        if renaming := self._renaming(failures, " ".join(fix.advice or "" for fix in fixes)):
            fixes.insert(1 if fixes and fixes[0].require else 0, Fix(advice=renaming))
        return replace(
            placed(described, failures),
            subjects=subjects,
            seen={fact.subject: fact.text for fact in facts if fact.present or fact.is_absent},
            missing=(fault.lack.library,) if fault.lack.certainty == "open" and fault.lack.library else (),
            matched=error_of(fault),
            fixes=tuple(fixes),
        )

    def provider(self, fault: Fault) -> str | None:
        """The distribution of a module that is not installed, if bundled data or its importer's metadata names one."""
        if fault.lack.kind != "module":
            return None
        known = providers(self._index, fault.lack.dotted)
        installation = self._evaluator.facts.installation
        importer = installation.distributions.get(fault.chain[0].distribution or "") if installation else None
        wishes = set(map(name_in, importer.requires)) if importer else set()
        wished = (name for name in (*known, normalize(fault.lack.dotted)) if name in wishes)
        return next(wished, known[0] if known else None)

    def _described(self, fault: Fault) -> Finding:
        lack, importer = fault.lack, fault.chain[0].distribution
        record = self._index.entry(lack.record) if lack.record else None
        if isinstance(record, Record):
            return self._evaluator.finding(record, Judgement(True), "broken")
        if history := self._history(lack):
            use = Use(kind=_HISTORY_KINDS[lack.kind], owner=history.owner, name=lack.name, imported=True)
            finding = finding_for(use, history, importer, self._evaluator)
            return replace(finding, origin="history" if lack.basis == "history" else "code")
        if lack.kind == "extension":
            return _old_extension(fault)
        if lack.kind == "call":
            return self._refused_call(fault)
        if lack.kind == "refusal":
            return _refusal(fault)
        return _without_boundary(fault) if lack.library else self._absent(fault)

    def _history(self, lack: Lack) -> History | None:
        """The history of what lacks, if it agrees that the release in use may be without it."""
        module = lack.owner or lack.name
        library = "python" if lack.library == "python" else library_of(self._index, module)
        if not library or lack.kind not in _HISTORY_KINDS:
            return None
        fact = self._evaluator.fact(library)
        if (
            lack.library not in (fact.subject, None)
            or (lack.library is None and not fact.is_absent)
            or (fact.is_absent and lack.owner)
        ):
            return None
        last = lack.owner.rpartition(".")[2]
        for owner in (last, f"{last}.__init__") if lack.kind == "keyword" else (lack.owner,):
            history = self._judge.history_of(library, _HISTORY_KINDS[lack.kind], owner, lack.name)
            if history and history.present and not self._has_it(history):
                return history
        return None

    def _has_it(self, history: History) -> bool:
        ranges = " or ".join(span.range or ">=0" for span in history.present)
        return bool(self._evaluator.holds(parse_clause(f"{history.library} {ranges}")))

    def _renaming(self, failures: Sequence[Failure], advice: str) -> str | None:
        """What the user can write in place of each name, where the advice does not say so already."""
        lacks = dict.fromkeys(each.fault.lack for each in failures if each.fault.chain[0].distribution is None)
        said = re.findall(r"\w+(?:\.\w+)*", advice)
        renamed = ((lack, new) for lack in lacks if (new := self._new_name(lack)) and new.rstrip("=") not in said)
        changes = [f"`{new}` for `{lack.dotted}`" for lack, new in renamed]
        return f"Write {', '.join(changes)}." if changes else None

    def _new_name(self, lack: Lack) -> str | None:
        if recorded := [record.names[lack.dotted] for record in records_naming(self._index, lack.dotted)]:
            return next(filter(None, recorded), None)
        history = self._history(lack) if lack.kind == "name" else None
        if history is None:
            return None
        # A name that came to another public module while this one still had it, or as it went, has moved there.
        gone = history.present[-1].end
        others = (
            each for each in histories(self._index, history.library, "module", lack.name) if "._" not in each.owner
        )
        homes = [
            each.owner for each in others if gone and each.present and each.present[-1].start and self._has_it(each)
        ]
        return f"{homes[0]}.{lack.name}" if len(homes) == 1 else None

    def _absent(self, fault: Fault) -> Finding:
        lack, importer = fault.lack, fault.chain[0].distribution
        provider, who = self.provider(fault), importer or "The code"
        if (
            lack.owner
            and importer is None
            and not provider
            and fault.chain[0].module.startswith(lack.owner.partition(".")[0])
        ):
            title, cause = f"The project has no {lack.dotted}", "One of its own modules asks for it."
            fix = Fix(advice="Build or install the project, if that makes it. Otherwise correct the import.")
        elif provider:
            title, cause = (
                f"{who} imports {lack.dotted}, and {provider} is not installed",
                "Nothing that is installed provides the module.",
            )
            fix = Fix(require=(provider,))
        else:
            title, cause = (
                f"{who} imports {lack.dotted}, which is not there",
                "Which distribution provides it is not known.",
            )
            fix = Fix(advice=f"Install the package that provides {lack.dotted}.")
        missing = provider or f"module:{lack.dotted.lower()}"
        return _finding(
            f"missing/{provider or lack.dotted}",
            title,
            cause,
            (missing,),
            fix,
            when=(f"{provider} absent",) if provider else (),
        )

    def _refused_call(self, fault: Fault) -> Finding:
        rule = next(
            rule for rule in self._index.document("imports")["refused_calls"] if fault.lack.dotted in rule["names"]
        )
        importer, library = fault.chain[0].distribution, fault.lack.library or ""
        fixes = [Fix(require=(rule["fix"],)), Fix(advice=f"Upgrade {importer}." if importer else rule["advice"])]
        title = f"{importer or 'The code'} {rule['title']}"
        return _finding(
            f"{importer or 'own'}/{rule['id']}", title, rule["cause"], (library,), *fixes, when=tuple(rule["when"])
        )


_HISTORY_KINDS: dict[str, Kind] = {"module": "package", "name": "module", "keyword": "def"}


def placed(finding: Finding, failures: Sequence[Failure]) -> Finding:
    """A finding with the severity, the place and the chain of imports of the first of these failures."""
    first, severity = failures[0], severity_of(failures[0])
    site = first.fault.chain[0]
    places = (each.fault for each in failures[:_MOST_PLACES])
    _, *others = dict.fromkeys(
        Location(each.chain[0].file, each.chain[0].line or None, each.lack.dotted.rstrip(".")) for each in places
    )
    return replace(
        finding,
        severity=severity,
        stage="import" if first.fatal else "use",
        feature="" if first.fatal else first.trigger,
        file=site.file,
        line=site.line or None,
        chain=tuple(Location(each.file, each.line or None, each.shown) for each in reversed(first.fault.chain)),
        also=tuple(others),
    )


def severity_of(failure: Failure) -> Verdict:
    certainty = failure.fault.lack.certainty
    if certainty == "open":
        return "undecided"
    return "broken" if failure.fatal and certainty == "sure" else "at-risk"


def error_of(fault: Fault) -> str | None:
    """The error that Python would raise, where its wording is known."""
    lack = fault.lack
    if lack.kind == "module":
        return f"ModuleNotFoundError: No module named '{lack.dotted}'"
    if lack.kind == "keyword":
        return f"TypeError: {lack.owner}() got an unexpected keyword argument '{lack.name}'"
    if lack.kind == "name" and fault.exception == "AttributeError":
        return f"AttributeError: module '{lack.owner}' has no attribute '{lack.name}'"
    return f"ImportError: cannot import name '{lack.name}' from '{lack.owner}'" if lack.kind == "name" else None


def _finding(
    name: str, title: str, cause: str, subjects: tuple[str, ...], *fixes: Fix, when: tuple[str, ...] = ()
) -> Finding:
    return Finding(
        id=f"code/{name}".lower(),
        title=title,
        cause=cause,
        severity="broken",
        stage="import",
        subjects=subjects,
        when=when,
        fixes=fixes,
        evidence="derived",
        origin="code",
    )


def _without_boundary(fault: Fault) -> Finding:
    lack, importer, library = fault.lack, fault.chain[0].distribution, fault.lack.library or ""
    thing = f"the argument {lack.name} of {lack.owner}()" if lack.kind == "keyword" else lack.dotted
    name = f"{library}/{lack.owner}.{lack.name}".replace("/.", "/")
    if importer == library:
        cause = "Its files may be of two releases, or the release itself may be faulty."
        fix = Fix(advice=f"Uninstall {library} and install it again, or take another release.")
        return _finding(name, f"{library} uses its own {thing}, which it does not have", cause, (library,), fix)
    cause = f"It was written for another release of {library}. Which releases have the name is not known."
    advice = f"Install the {library} that the code was written for, or change the code."
    if importer:
        advice = f"Upgrade whichever of the two is older. To keep {importer}, install the {library} of its own time."
    title = f"{importer or 'The code'} uses {thing}, which the installed {library} does not have"
    return _finding(name, title, cause, (library,), Fix(advice=advice))


def _old_extension(fault: Fault) -> Finding:
    importer = fault.chain[0].distribution
    title = f"{importer} was compiled for NumPy 1, and NumPy 2 cannot load it"
    cause = f"Its extension {fault.lack.owner} uses the binary interface that NumPy 2 changed."
    fixes = Fix(require=("numpy <2",)), Fix(advice=f"Move {importer} to a release that was built for NumPy 2.")
    return _finding(f"{importer}/numpy-1-extension", title, cause, ("numpy",), *fixes, when=("numpy >=2",))


def _refusal(fault: Fault) -> Finding:
    lack, importer = fault.lack, fault.chain[0].distribution
    who, library = importer or lack.owner, lack.library or ""
    cause = f"It tests the version, and raises {': '.join(filter(None, [fault.exception, lack.name]))}"
    fix = Fix(advice=f"Install the {library} that it asks for, or take a release of {who} that accepts this one.")
    return _finding(f"{who}/refuses-{library}", f"{who} refuses this version of {library}", cause, (library,), fix)
