"""The lines of the explanation that follow from the result, and the finding for a request with no solution."""

from __future__ import annotations

from collections.abc import Iterator

from packaging.version import Version

from compatcheck._advice.resolve.additions import unmet
from compatcheck._advice.resolve.concessions import blamed
from compatcheck._advice.resolve.imported import Code, Import
from compatcheck._advice.resolve.judging import Checked
from compatcheck._advice.resolve.request import Candidate, Reason, Request
from compatcheck._advice.resolve.solver import Refusals, Solver, allows
from compatcheck._advice.throwaway import NoSolution
from compatcheck._model.errors import InputError
from compatcheck._model.listing import some
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_MOST_LISTED = 8


def reasons_for(checked: Checked, code: Code, solver: Solver) -> Iterator[Reason]:
    candidate = checked.candidate
    request, releases = candidate.request, candidate.solution.releases
    yield from (reason for reason in request.reasons if reason.kind == "date")
    yield Reason("python", _why_python(candidate, solver))
    for need in request.needs:
        if need.standing == "added" and need.name in releases:
            yield Reason("added", f"{need.name} {releases[need.name].version}: {need.source}", need.name)
    yield from (reason for reason in request.reasons if reason.kind != "date")
    later = [each for name, each in releases.items() if name in request.later and str(each.uploaded) > str(request.day)]
    later.sort(key=lambda release: release.name not in {need.name for need in request.needs})
    if later:
        yield Reason(
            "later",
            f"newer than the date, for the above: {some([f'{r.name} {r.version}' for r in later], _MOST_LISTED)}",
        )
    if unstable := [f"{r.name} {r.version}" for r in releases.values() if Version(r.version).is_prerelease]:
        yield Reason("unstable", f"no stable release meets what is asked of {some(unstable, _MOST_LISTED)}")
    if sources := [release.name for release in releases.values() if not release.has_wheel]:
        yield Reason("source", f"built from source, for want of a wheel: {some(sources, _MOST_LISTED)}")
    yield from _not_added(checked, code)


def _why_python(candidate: Candidate, solver: Solver) -> str:
    request, python = candidate.request, candidate.python
    if solver.python:
        why = "as you asked"
    elif (first := solver.pythons(request)[0]) == python:
        why = "fits the date"
    else:
        why = f"the result has wheels for it, and not for {first}"
    if not allows(request.python, python):
        why += f", though the project asks for Python {request.python}"
    is_here = solver.terms(request, python).interpreter is not None
    return f"{python}: {why}; {'it is' if is_here else 'it is not'} on this machine"


def _not_added(checked: Checked, code: Code) -> Iterator[Reason]:
    lacking = _lacking(checked, code)
    if unknown := [f"{each.top} ({each.place})" for each in lacking if not each.providers]:
        yield Reason("not added", f"no package is known to provide {some(unknown, _MOST_LISTED)}")
    if lazy := [f"{each.providers[0]} ({each.place})" for each in lacking if each.providers]:
        yield Reason("not added", f"imported only in a function or a branch: {some(lazy, _MOST_LISTED)}")


def _lacking(checked: Checked, code: Code) -> list[Import]:
    candidate = checked.candidate
    lacking = unmet(code, {*candidate.solution.releases, *candidate.request.left_out})
    return [each for each in lacking if each.is_shared or each.top not in (checked.modules or ())]


def gaps(checked: Checked, code: Code) -> Finding | None:
    """A lead that keeps the verdict open while something that the project needs is not in the environment."""
    reasons = (reason for reason in checked.candidate.request.reasons if reason.kind == "left out")
    names = [reason.package or reason.text.partition(" (")[0] for reason in reasons]
    names += [each.top for each in _lacking(checked, code) if each.when == "always"]
    if not names:
        return None
    return Finding(
        id="resolve/incomplete",
        title=f"The environment lacks {some(names, _MOST_LISTED)}",
        cause="The project asks for these or imports them, and they were left out or not added.",
        severity="undecided",
        kind="pitfall",
        stage="use",
        feature="running the code that needs them",
        subjects=(),
        fixes=(Fix(advice="Install those that you need yourself."),),
        evidence="derived",
        origin="code",
    )


def collision(request: Request, refusals: Refusals) -> tuple[Finding, str]:
    """The finding for a request with no solution, and uv's own words on it."""
    if not refusals.by_python:
        raise InputError(f"no Python is known that meets {' and '.join(request.python_bounds)}; use --python-version")
    python, refusal = min(refusals.by_python.items(), key=lambda item: _is_about_python(item[1]))
    needs = blamed(request, refusal)
    colliding = ", ".join(f"{need.text} ({need.source})" for need in needs) or "The requirements"
    finding = Finding(
        id="resolve/no-solution",
        title=f"{colliding} cannot be installed{' together' if len(needs) > 1 else ''}",
        cause=f"uv found no solution as of {request.day} for Python {', '.join(refusals.by_python)}.",
        severity="broken",
        stage="install",
        subjects=tuple(dict.fromkeys(need.name for need in needs)),
        fixes=(Fix(advice="Change or remove one of these requirements, or try another --as-of or --python-version."),),
        evidence="derived",
        origin="releases",
    )
    return finding, f"For Python {python}, uv says:\n{refusal.message}"


def _is_about_python(refusal: NoSolution) -> bool:
    """True where another Python may get further, so that its refusal tells more."""
    return any(words in refusal.message for words in ("no usable wheels", "no wheels with", "Python version"))
