"""From a cloned repository to a Python and pins under which it runs. uv does the resolving; see docs/resolve.md."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compatcheck._advice.resolve import dating
from compatcheck._advice.resolve.commands import building_commands, refuse_to_replace, write_pins
from compatcheck._advice.resolve.concessions import Concessions
from compatcheck._advice.resolve.declared import Declared, read_declared, with_assumed
from compatcheck._advice.resolve.explaining import collision, gaps, reasons_for
from compatcheck._advice.resolve.imported import Code, read_code
from compatcheck._advice.resolve.judging import Checked, Judge
from compatcheck._advice.resolve.repairs import Repairs
from compatcheck._advice.resolve.request import Candidate, Request
from compatcheck._advice.resolve.resolution import Environment, Resolution
from compatcheck._advice.resolve.search import Search, Unresolvable, is_own_missing_import
from compatcheck._advice.resolve.solver import Solver
from compatcheck._advice.resolve.trying import tried
from compatcheck._checks.records import report_on, without_ignored
from compatcheck._inputs.assume import assuming
from compatcheck._inputs.machine.host import host_facts
from compatcheck._inputs.models.checkout import checkout_facts
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Facts
from compatcheck._model.progress import Progress
from compatcheck._model.report import Report


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options of the command. `command` is that of `--try`, and `seconds` the time that it is given."""

    python: str | None = None
    as_of: datetime.date | None = None
    may_build: bool = True
    read_files: bool = True
    command: str | None = None
    seconds: int = 600
    out: Path | None = None
    assume: Sequence[str] = ()
    ignore: Sequence[str] = ()


def resolve(path: Path, options: Options, index: Index, progress: Progress) -> Resolution:
    """The environment for a project, script or dependency file. Only `options.command` runs anything of it."""
    if options.out:
        refuse_to_replace(options.out)
    declared = read_declared(path, index, options.python)
    root, code = declared.code.root, read_code(declared.code, index)
    if not declared.files and not code.files:
        raise InputError(f"{path}: holds no Python code and no list of dependencies")
    surroundings = Facts(str(path), notes=declared.notes, code=declared.code)
    surroundings = assuming(
        surroundings.updated([*host_facts(index), *checkout_facts(root, index)]), options.assume, index
    )

    solver = Solver(index, options.python, may_build=options.may_build)
    request, is_guessed = _dated(declared, options, solver, index)
    progress(f"Resolving as of {request.day}")
    judge = Judge(surroundings, index, solver, options.ignore, progress)
    concessions = Concessions(solver, index, may_move=options.as_of is None)
    search = Search(code, declared.name, judge, concessions, Repairs(solver, index, is_guessed))
    try:
        if not options.python:
            request = _for_its_python(request, path, options, search)
        checked, trial = search.best(with_assumed(request, options.assume), read_files=options.read_files), None
    except Unresolvable as failure:
        finding, words = collision(failure.request, failure.refusals)
        report = replace(report_on(surroundings, index, [finding], []), collisions=(words,))
        return Resolution(report, None, failure.request.reasons)
    if options.command:
        checked, trial = tried(checked, options.command, options.seconds, root, search)

    environment = _environment(checked.candidate, judge, root, options.out)
    return Resolution(_report(checked, code, options), environment, tuple(reasons_for(checked, code, solver)), trial)


def _environment(candidate: Candidate, judge: Judge, root: Path, out: Path | None) -> Environment:
    solution, terms = candidate.solution, judge.solver.terms(candidate.request, candidate.python)
    if out:
        write_pins(out, solution, terms)
    # Without a pin, uv could turn to the source of one of those that are taken only as wheels.
    direct = [*candidate.request.named, *judge.index.document("resolve")["wheels_only"]]
    commands = building_commands(solution, direct, terms, root, out)
    return Environment(candidate.python, tuple(solution.pins), tuple(terms.arguments), tuple(commands))


def _report(checked: Checked, code: Code, options: Options) -> Report:
    """The report on the result, less the imports that the explanation lists as not added."""
    findings = tuple(each for each in checked.report.findings if not is_own_missing_import(each))
    report = replace(checked.report, findings=findings)
    if lead := gaps(checked, code):
        report = without_ignored(replace(report, leads=(lead, *report.leads)), options.ignore)
    if options.read_files and checked.modules is None:
        note = f"The packages' own code was not read, since Python {checked.candidate.python} is not on this machine."
        report = replace(report, notes=(*report.notes, note))
    return report


def _dated(declared: Declared, options: Options, solver: Solver, index: Index) -> tuple[Request, bool]:
    """The first request, and whether its date is only a guess."""
    if options.as_of:
        return declared.request.dated(options.as_of, "as you asked"), False
    request = dating.by_history(declared.request, declared.code.root, declared.dated_by)
    return (request, False) if request else (dating.by_pins(declared.request, solver, index), True)


def _for_its_python(request: Request, path: Path, options: Options, search: Search) -> Request:
    """The request as the files give it for the Python that suits it: a lock or a setup.py may differ by Python."""
    python = search.settled(with_assumed(request, options.assume)).python
    return replace(request, needs=read_declared(path, search.judge.index, python).request.needs)
