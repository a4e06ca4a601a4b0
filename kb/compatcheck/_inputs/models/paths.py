"""Checkouts and model files, named by their paths, as facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from compatcheck._inputs.models.checkout import checkout_facts
from compatcheck._inputs.models.weights import SUFFIXES, read_model_file
from compatcheck._inputs.models.weights.config import NoModelError
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts

MAX_FILES = 200


def read_paths(paths: Sequence[Path], index: Index) -> Facts:
    """All the paths as one stack. Model files that disagree, such as two of different opsets, are refused."""
    checkouts, models = _read(paths, index)
    return _stack(checkouts, models, index)


def read_stacks(paths: Sequence[Path], index: Index) -> list[Facts]:
    """One stack for each model file, with all the checkouts; the checkouts alone if there is no model file."""
    checkouts, models = _read(paths, index)
    return [_stack(checkouts, [model], index) for model in models] or [_stack(checkouts, [], index)]


def _read(paths: Sequence[Path], index: Index) -> tuple[list[Facts], list[Facts]]:
    if not paths:
        raise InputError("give the path of a checkout or a model file")
    checkouts, models = [], []
    for path in dict.fromkeys(paths):
        try:
            if path.is_dir():
                found, inside = checkout_facts(path, index), list(_models_in(path, index))
                if not found and not inside:
                    raise InputError(_nothing_in(path, index))
                checkouts += [_checkout(path, found)] if found else []
                models += inside
            elif path.is_file():
                models.append(read_model_file(path, index))
            else:
                raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}")
        except OSError as error:
            raise InputError(f"{error.filename or path}: {error.strerror}") from None
    return checkouts, list({model.source: model for model in models}.values())


def _models_in(folder: Path, index: Index) -> Iterator[Facts]:
    files = [path for path in folder.iterdir() if path.suffix.lower() in SUFFIXES or path.name.lower() == "config.json"]
    if len(files) > MAX_FILES:
        raise InputError(f"{folder}: more than the limit of {MAX_FILES} model files; name those that matter")
    for path in filter(Path.is_file, sorted(files)):
        with suppress(NoModelError):
            yield read_model_file(path, index)


def _nothing_in(folder: Path, index: Index) -> str:
    projects = ", ".join(project["subject"].removeprefix("git:") for project in index.documents("checkouts").values())
    return (
        f"{folder}: no model file lies directly in it, and it is not the top folder of a known project ({projects}); "
        "name the files, or use `compatcheck env` for an environment"
    )


def _checkout(folder: Path, facts: Sequence[Fact]) -> Facts:
    projects = [fact for fact in facts if fact.subject.startswith("git:")]
    notes = tuple(f"{folder} is {fact.subject.removeprefix('git:')}: {fact.text}." for fact in projects)
    return Facts(str(folder), notes=notes).updated(facts)


def _stack(checkouts: Sequence[Facts], models: Sequence[Facts], index: Index) -> Facts:
    """A fact read from no file is presumed of a project's published weights, and yields to a given checkpoint."""
    parts = [*checkouts, *models]
    presumed = not any("file:torch.format" in model.known for model in models)
    known: dict[str, Fact] = {}
    for fact in (fact for part in parts for fact in part.known.values() if fact.file or presumed):
        other = known.setdefault(fact.subject, fact)
        if other.text != fact.text:
            raise InputError(
                f"{other.file} and {fact.file} differ in {fact.subject} ({other.text}; {fact.text}); "
                "check them one at a time"
            )
    source = ", ".join(dict.fromkeys(part.source for part in parts))
    facts = Facts(source, known, notes=tuple(note for part in parts for note in part.notes))
    return facts.updated(_comparisons(known, index.documents("checkouts").values()))


def _comparisons(known: dict[str, Fact], projects: Iterable[dict[str, Any]]) -> Iterator[Fact]:
    """Whether each setting of a checkout equals what the weights need."""
    for setting in (setting for project in projects for setting in project.get("settings", [])):
        if setting["subject"] in known and setting.get("must_equal") in known:
            chosen, needed = known[setting["subject"]], known[setting["must_equal"]]
            word = "yes" if chosen.version == needed.version else "no"
            text = f"{word} (set to {chosen.text}; the weights have {needed.text})"
            yield replace(Fact.named(setting["result"], word), text=text, file=needed.file)
