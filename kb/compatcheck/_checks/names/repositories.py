"""Explains a name missing from a repository that is on no index, such as YOLOv5, by the history of its tags."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence

from packaging.version import Version

from compatcheck._checks.names.use import Use
from compatcheck._checks.names.wording import described, finding_id
from compatcheck._knowledge.history import DATED, History, Span, histories, repositories
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.shapes.history import Repository
from compatcheck._model.clause import parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_SEVERAL_WORDS = re.compile(r"[a-z\d][A-Z_][A-Za-z]|[A-Z]{2}[a-z]")


def repository_finding(
    use: Use, frames: Sequence[str], loaded_from: str | None, index: Index, evaluator: Evaluator
) -> Finding | None:
    """A finding if the name's owner is shown to be a repository's, and some of its releases have the name.

    `frames` are the paths of the traceback, outermost first, and `loaded_from` is the module's file, if known.
    """
    for subject, repository in repositories(index).items():
        if not _is_owner(repository, use, frames, loaded_from) or _asks_itself(repository, frames):
            continue
        for history in histories(index, subject, use.kind, use.name):
            if history.owner == use.owner and not _has_it(history, evaluator):
                return _finding(use, history, repository["title"], evaluator)
    return None


def _is_owner(repository: Repository, use: Use, frames: Sequence[str], loaded_from: str | None) -> bool:
    """Whether the module, class or function is this repository's. Most projects have a `utils` and a `models`."""
    in_its_folder = any(re.search(f"{_folder(repository)}/", path) for path in frames)
    if use.kind in ("class", "def"):
        return in_its_folder and bool(_SEVERAL_WORDS.search(use.owner.partition(".")[0]))
    top = use.owner.partition(".")[0]
    if top in repository.get("evident", ()):
        return True
    if top not in repository["modules"]:
        return False
    return bool(re.search(rf"{_folder(repository)}/{top}[/.]", loaded_from)) if loaded_from else in_its_folder


def _asks_itself(repository: Repository, frames: Sequence[str]) -> bool:
    """Whether one of its own modules failed. Then its files are mixed, or another `utils` came first on the path."""
    modules, evident = "|".join(repository["modules"]), repository.get("evident", ())
    places = [rf"{_folder(repository)}/(?:{modules})[/.]", *(f"-packages/{module}/" for module in evident)]
    return any(re.search(place, path) for path in frames[-1:] for place in places)


def _folder(repository: Repository) -> str:
    return f"(?:^|/)(?i:{repository['folder']})"


def _has_it(history: History, evaluator: Evaluator) -> bool:
    """Whether the checkout is known to lie among the releases that have the name."""
    for span in history.present:
        bounds = [f">=v{span.first}", f"<v{span.last}"] if span.end else [f">=v{span.first}"]
        if evaluator.holds(parse_clause(f"{history.library} {','.join(bounds)}")):
            return True
    return evaluator.fact(history.library).text in [f"v{span.last}" for span in history.present]


def _finding(use: Use, history: History, project: str, evaluator: Evaluator) -> Finding:
    thing, where = described(use, history)
    title, cause, way_out = _story(thing, project, history, history.present[-1])
    fact = evaluator.fact(history.library)
    return Finding(
        id=finding_id(use, history),
        title=title,
        cause=where + cause,
        severity="broken",
        stage="import" if use.imported else "use",
        feature="" if use.imported else f"using {thing}",
        subjects=(history.library,),
        seen={fact.subject: fact.text} if fact.present else {},
        fixes=(Fix(advice=way_out), Fix(advice=f"Change the calling code so that it does without {thing}.")),
        evidence="derived",
        origin="history",
    )


def _story(thing: str, project: str, history: History, span: Span) -> tuple[str, str, str]:
    """A title, a cause and the way out. Commits between two releases were not read, so no change is put in either."""
    place = history.spans.index(span)
    before, after = history.spans[:place], history.spans[place + 1 :]
    first, last = _point(span.first), _point(span.last)
    if not after:
        cause = f"It is in {first}, and was not seen in {_point(before[-1].last)}."
        way_out = f"Update {project}, or take an older release of the calling code."
        return f"{thing} arrived in {project} after {_point(before[-1].last)}", cause, way_out
    cause = f"It is in {last}, and was not seen in {_point(after[0].first)}."
    way_out = f"Check out {last} of {project}, or take a release of the calling code that was made for yours."
    if any(earlier.state in "-?" for earlier in before):
        return f"{thing} is known in {project} only from {first} to {last}", cause, way_out
    return f"{project} removed {thing} after {last}", cause, way_out


def _point(release: str) -> str:
    if release.startswith(DATED):
        return f"the commit of {datetime.date.fromisoformat(release.removeprefix(DATED))}"
    return "the main branch" if Version(release).is_postrelease else f"v{release}"
