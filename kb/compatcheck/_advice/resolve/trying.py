"""`--try`: runs the user's command in a throwaway environment, and mends what its failure shows."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from compatcheck._advice.resolve.judging import Checked
from compatcheck._advice.resolve.request import Candidate
from compatcheck._advice.resolve.search import Search
from compatcheck._advice.throwaway import throwaway
from compatcheck._checks.errors import diagnose_text
from compatcheck._knowledge.modules import providers
from compatcheck._model.facts import Facts
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding
from compatcheck._system.processes import Finished, run

MOST_ROUNDS = 5
_NO_MODULE = re.compile(r"No module named '?([\w.]+)")
_LONGEST_OUTPUT = 30
"""In lines."""


@dataclass(frozen=True)
class Trial:
    """How the command ended the last time. `status` is None if it was still running when its time was up."""

    command: str
    status: int | None
    runs: int
    output: str


def tried(checked: Checked, command: str, seconds: int, root: Path, search: Search) -> tuple[Checked, Trial]:
    """The last candidate that the command ran in, with what explains its failure there as further findings."""
    judge, candidate = search.judge, checked.candidate
    seen = [candidate.solution.pins]
    while True:
        done = _run(command, seconds, root, candidate, search)
        facts = judge.facts(candidate)
        findings = list(_explanations(done.output, facts, search)) if done.status else []
        others = (
            other
            for finding in findings
            for other in search.repairs.candidates(finding, candidate, facts, forcing=True)
        )
        other = (
            next((each for each in others if each.solution.pins not in seen), None) if len(seen) < MOST_ROUNDS else None
        )
        if other is None:
            break
        candidate = other
        seen.append(candidate.solution.pins)
    if candidate != checked.candidate:
        checked = judge.by_versions(candidate) if checked.modules is None else judge.by_files(candidate)
    merged = {finding.id: finding for finding in (*findings, *checked.report.findings)}
    output = "\n".join(done.output.strip().splitlines()[-_LONGEST_OUTPUT:])
    report = replace(checked.report, findings=tuple(merged.values()))
    return replace(checked, report=report), Trial(command, done.status, len(seen), output)


def _run(command: str, seconds: int, root: Path, candidate: Candidate, search: Search) -> Finished:
    """Runs the command in the project's folder, as its shell would with the environment activated."""
    judge = search.judge
    terms = judge.solver.terms(candidate.request, candidate.python)
    with throwaway(candidate.solution.pins, terms, judge.index, no_deps=True, progress=judge.progress) as facts:
        assert facts.installation
        judge.progress(f"Running {command}")
        variables = {
            "PATH": os.pathsep.join([str(Path(facts.installation.python).parent), *os.get_exec_path()]),
            "VIRTUAL_ENV": facts.installation.prefix,
            "PYTHONPATH": os.pathsep.join(str(each) for each in (root, root / "src") if each.is_dir()),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        shell = [os.environ.get("COMSPEC", "cmd"), "/c"] if os.name == "nt" else ["/bin/sh", "-c"]
        return run([*shell, command], seconds=seconds, environment=os.environ | variables, folder=root)


def _explanations(output: str, facts: Facts, search: Search) -> Iterator[Finding]:
    index = search.judge.index
    for module in _NO_MODULE.findall(output)[-1:]:
        known = providers(index, module)
        if known and not any(facts.about(name).present for name in known):
            yield Finding(
                id=f"code/missing/{known[0]}",
                title=f"The command imports {module}, and {known[0]} is not installed",
                cause="Nothing that is installed provides the module.",
                severity="broken",
                stage="import",
                subjects=(known[0],),
                fixes=(Fix(require=(known[0],)),),
                evidence="derived",
                origin="error",
            )
    yield from diagnose_text(output, index, facts).findings
