"""Whether the code in the folder where a command is run is meant for the environment that is checked."""

from __future__ import annotations

from pathlib import Path

from compatcheck._checks.code.reading import Reading
from compatcheck._inputs.lockfiles import Selection, read_lockfile
from compatcheck._inputs.project_files import find_lockfile
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import is_package
from compatcheck._model.code import OwnCode
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Facts


def as_far_as_related(reading: Reading, code: OwnCode, facts: Facts, index: Index) -> tuple[Reading, list[str]]:
    """The reading as it is, or for code that may have nothing to do with the environment, a milder one and a note."""
    if code.named or not (reading.failures or reading.imported) or _is_related(code, facts, index):
        return reading, []
    failures = [failure._replace(fatal=False) for failure in reading.failures if failure.fault.lack.library]
    note = "Nothing shows that this code is meant for this environment; `compatcheck inspect` judges it in full."
    return reading._replace(failures=failures, imported={}), [note] if failures != reading.failures else []


def _is_related(code: OwnCode, facts: Facts, index: Index) -> bool:
    """Whether the environment lies in the project, has it installed, or holds all that it asks for."""
    installation = facts.installation
    if installation is None or Path(installation.prefix).resolve().is_relative_to(code.root):
        return True
    if any(
        Path(each.source).resolve().is_relative_to(code.root)
        for each in installation.distributions.values()
        if each.source
    ):
        return True
    path = find_lockfile(code.root, lists_too=True)
    try:
        declared = read_lockfile(path, index, Selection(default_groups=False).suiting(facts)) if path else None
    except InputError:
        return False
    wanted = [fact for fact in declared.known.values() if fact.present and is_package(fact.subject)] if declared else []
    installed = (index.aliases.facts_about(index.aliases.subject(fact.subject), facts)[0].any_build for fact in wanted)
    pairs = zip(wanted, installed, strict=True)
    return bool(wanted) and all(
        have.present and not have.versions.is_disjoint(want.any_build.versions) for want, have in pairs
    )
