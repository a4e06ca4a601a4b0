"""Asks the installer what a plan would install. This uses the network, so it runs only with `--verify-plan`."""

from __future__ import annotations

import json
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from compatcheck._advice.installers.shell import without_credentials
from compatcheck._advice.plan.protected import Protected
from compatcheck._checks.records import check_facts
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import name_in
from compatcheck._model.errors import CompatcheckError
from compatcheck._model.facts import Fact, Facts, Installation
from compatcheck._model.report import Finding, Plan
from compatcheck._system.processes import Finished, run
from compatcheck._system.uv import run_uv

_SECONDS = 600
_LONGEST_REFUSAL = 240


class _Refused(Exception):
    """The installer found no way to carry the plan out."""


def fault_of(plan: Plan, facts: Facts, index: Index, protected: Protected) -> str | None:
    """What is wrong with the versions that the installer would choose; None if nothing is."""
    installation = facts.installation
    assert installation, "only an installed environment's plan is verified"
    try:
        installed = _would_install(plan, facts, installation) if plan.install else []
    except _Refused as refusal:
        return f"the installer says: {refusal}"
    for fact in installed:
        was = facts.about(fact.subject).version
        if was and fact.version and (protected.reason_not_to_replace(fact.subject) or was.local != fact.version.local):
            return f"it would replace {fact.subject} {was} with {fact.text}"
    moved = {*plan.remove, *(fact.subject for fact in installed)}
    unmoved = {name: each for name, each in installation.distributions.items() if name not in moved}
    after = replace(facts, installation=replace(installation, distributions=unmoved, faults=()))
    after = after.updated([*map(Fact.absent, plan.remove), *installed])
    allowed = {finding.id for finding in check_facts(facts, index).findings} - set(plan.clears)
    found = check_facts(after, index).findings
    new = [finding.id for finding in found if finding.id not in allowed and not _is_pin(finding, facts)]
    return f"the result would have {', '.join(new)}" if new else None


def _is_pin(finding: Finding, facts: Facts) -> bool:
    """True for a requirement that only the user's own checkouts state, which a plan may override."""
    distributions = facts.installation.distributions if facts.installation else {}
    return finding.origin == "requirement" and all(distributions[name].source for name in finding.subjects[1:])


def _would_install(plan: Plan, facts: Facts, installation: Installation) -> list[Fact]:
    """The releases that a dry run would install. One that is to be installed afresh must be found on an index.

    pip is asked where the environment has one that can answer (22.2 or later), and otherwise uv.
    """
    afresh = [name for name in map(name_in, plan.install) if name in plan.remove]
    pip = facts.about("pip").version
    if pip and pip.release >= (22, 2) and installation.tool != "uv" and not afresh:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder, "report.json")
            command = [installation.python, "-m", "pip", "install", "--dry-run", "--quiet", f"--report={report}"]
            _output_of(run([*command, *plan.install], seconds=_SECONDS))
            installs = json.loads(report.read_bytes())["install"]
        return [Fact.exact(each["metadata"]["name"], each["metadata"]["version"]) for each in installs]
    options = ["--dry-run", "--index-strategy=unsafe-best-match", "--python", installation.python]
    options += [f"--reinstall-package={name}" for name in afresh]
    log = _output_of(run_uv("pip", "install", *options, *plan.install, seconds=_SECONDS))
    return [Fact.exact(name, version) for name, version in re.findall(r"^ \+ ([\w.-]+)==(\S+)", log, re.MULTILINE)]


def _output_of(done: Finished) -> str:
    if done.timed_out:
        raise CompatcheckError(f"--verify-plan: the installer gave no answer in {_SECONDS} seconds")
    if not done.succeeded:
        words = [without_credentials(word) if "://" in word else word for word in done.output.split()]
        raise _Refused(" ".join(words)[-_LONGEST_REFUSAL:].rstrip("."))
    return done.output
