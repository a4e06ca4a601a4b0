"""Several files as one install, as with `pip install -r first -r second`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from compatcheck._inputs.lockfiles.wanted import both
from compatcheck._model.clause import is_package
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Project


def together(parts: Sequence[Facts]) -> Facts:
    """What satisfies every file. Raises InputError for files that contradict each other."""
    known: dict[str, Fact] = {}
    for fact in (fact for part in parts for fact in part.known.values()):
        known[fact.subject] = _joined(known[fact.subject], fact) if fact.subject in known else fact
    return Facts(
        ", ".join(part.source for part in parts),
        known,
        complete=all(part.complete for part in parts),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        project=_one_project([part.project for part in parts if part.project]),
        unread=tuple(dict.fromkeys(cause for part in parts for cause in part.unread)),
    )


def _joined(earlier: Fact, later: Fact) -> Fact:
    if not is_package(earlier.subject) and earlier.subject != "python":
        return earlier if earlier.text == later.text else Fact.unknown(earlier.subject)
    try:
        return both(earlier, later)
    except InputError:
        first, second = (f"{fact.text[:80]}{_place(fact)}" for fact in (earlier, later))
        advice = "files that are named together are checked as one install, so name each by itself"
        raise InputError(f"{earlier.subject} {second} contradicts {first}; {advice}") from None


def _place(fact: Fact) -> str:
    return f" ({fact.file}{f':{fact.line}' if fact.line else ''})" if fact.file else ""


def _one_project(projects: Sequence[Project]) -> Project:
    """One tool's command would leave the other files as they are, unless pip or conda installs them all."""
    first = projects[0]
    plain = all(each.tool in ("pip", "conda") and each.medium == "list" for each in projects)
    return replace(
        first,
        tool=first.tool if plain else "pip",
        medium="list" if plain else "several",
        dependencies=tuple(dict.fromkeys(dependency for each in projects for dependency in each.dependencies)),
        indexes=tuple(dict.fromkeys(index for each in projects for index in each.indexes)),
        served_by={name: index for each in projects for name, index in each.served_by.items()},
        from_default_index=frozenset.intersection(*(_not_elsewhere(each, projects) for each in projects)),
        direct=frozenset.union(*(each.direct for each in projects)),
        hidden=frozenset.union(*(each.hidden for each in projects)),
    )


def _not_elsewhere(project: Project, projects: Sequence[Project]) -> frozenset[str]:
    """The packages from the default index that this file gives no other source. Its indexes serve every file."""
    if not project.from_default_index:
        return frozenset()
    elsewhere = {each.name for each in project.dependencies} - project.from_default_index
    return frozenset.union(*(each.from_default_index for each in projects)) - elsewhere
