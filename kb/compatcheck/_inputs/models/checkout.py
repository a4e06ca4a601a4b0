"""A project's checkout as facts: which project it is, and which of that project's landmarks it has reached.

The files under `data/checkouts/` describe the projects. Nothing in a checkout is run.
"""

from __future__ import annotations

import datetime
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Truth
from compatcheck._system.text import read_text_file

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.weights import KnownProject, Landmark, MarkerPart

MAX_SOURCE_BYTES = 2 * 2**20
MAX_COMMITS = 100_000
_GIT_SECONDS = 10


@dataclass
class _Tree:
    """The files of one folder, each read once. One that is missing, unreadable or too large holds nothing."""

    root: Path
    texts: dict[str, str] = field(default_factory=dict)

    def text(self, name: str) -> str:
        if name not in self.texts:
            path = self.root / name
            try:
                self.texts[name] = read_text_file(path, MAX_SOURCE_BYTES) if path.is_file() else ""
            except (InputError, OSError):
                self.texts[name] = ""
        return self.texts[name]

    def search(self, pattern: str, names: Sequence[str]) -> re.Match[str] | None:
        return next(filter(None, (re.search(pattern, text) for text in map(self.text, names) if text)), None)

    def shows(self, marker: Sequence[MarkerPart]) -> bool:
        """Each part holds if one of its files `has` a pattern, and none has the pattern that it `lacks`."""
        return all(
            ("has" not in part or self.search(part["has"], part["files"]))
            and not ("lacks" in part and self.search(part["lacks"], part["files"]))
            for part in marker
        )


def known_projects(index: Index) -> list[KnownProject]:
    return [cast("KnownProject", project) for project in index.documents("checkouts").values()]


def checkout_facts(folder: Path, index: Index) -> list[Fact]:
    """What a folder shows of the known projects. For any other folder this costs a few `stat` calls."""
    facts: list[Fact] = []
    top = _Tree(folder)
    for project in known_projects(index):
        trees = [top, _Tree(folder / project["folder"])] if "folder" in project else [top]
        if tree := next((tree for tree in trees if tree.shows(project["marker"])), None):
            facts += [_position(project, tree).at(str(folder)), *_settings(project, tree)]
    return facts


def _position(project: KnownProject, tree: _Tree) -> Fact:
    """The checkout's place, by its history. A marker can only move it forward, as a fix applied by hand does."""
    landmarks = project.get("landmarks", [])
    shown = [tree.shows(mark["marker"]) if "marker" in mark else None for mark in landmarks]
    history = _history(tree.root) if landmarks else []
    commits = set(history)
    passed = [number for number, mark in enumerate(landmarks) if mark["commit"] in commits and "branch" not in mark]
    if passed:
        states: list[Truth] = [number <= passed[-1] or bool(seen) for number, seen in enumerate(shown)]
        text = _by_history(landmarks[: passed[-1] + 1], history[0])
    else:
        states = [_between_markers(shown, number) for number in range(len(shown))]
        text = _by_markers(landmarks, states)
    named = [(mark["name"], state) for mark, state in zip(landmarks, states, strict=True)]
    reached = [name for name, state in named if state is True]
    not_reached = [name for name, state in named if state is False]
    return Fact.placed(project["subject"], text, reached, not_reached)


def _between_markers(shown: Sequence[Truth], number: int) -> Truth:
    """Whether a landmark was reached. One with no marker is settled where the nearest on both sides agree."""
    before = next((seen for seen in shown[number::-1] if seen is not None), True)
    after = next((seen for seen in shown[number:] if seen is not None), False)
    return before if before == after else None


def is_tag(landmark: Mapping[str, object]) -> bool:
    """False for a landmark that is named after its commit."""
    return not str(landmark["commit"]).startswith(str(landmark["name"]))


def _by_history(passed: Sequence[Landmark], head: str) -> str:
    last = next(filter(is_tag, reversed(passed)), None)
    if last and last["commit"] == head:
        return last["name"]
    return f"{head[:7]} (after {last['name']})" if last else head[:7]


def _by_markers(landmarks: Sequence[Landmark], states: Sequence[Truth]) -> str:
    """The place in words, up to the first landmark that is missing: a later marker is a fix applied by hand."""
    line = [(mark, state) for mark, state in zip(landmarks, states, strict=True) if "branch" not in mark]
    end = next((number for number, (_, state) in enumerate(line) if state is False), len(line))
    bounds = [f"from {mark['date']} on" for mark, state in line[:end] if state][-1:]
    bounds += [f"before {mark['date']}" for mark, _ in line[end : end + 1]]
    tags = [mark["name"] for mark, state in line[:end] if state is None]
    span = f"code {', '.join(bounds) or 'of unknown age'}, judged by its files"
    return f"about {tags[-1]} ({span})" if tags else span


def last_change(folder: Path, patterns: Sequence[str]) -> tuple[str, datetime.date] | None:
    """The newest commit that touched a file below the folder with one of these names, and its day (UTC)."""
    words = _rev_list(folder, "--max-count=1", "--timestamp", "HEAD", "--", *patterns)
    try:
        return words[1], datetime.datetime.fromtimestamp(int(words[0]), datetime.UTC).date()
    except (IndexError, ValueError, OverflowError, OSError):
        return None


def _history(folder: Path) -> list[str]:
    """The commits behind HEAD, newest first."""
    return _rev_list(folder, f"--max-count={MAX_COMMITS}", "HEAD", "--")


def _rev_list(folder: Path, *arguments: str) -> list[str]:
    """The words that `git rev-list` prints; none where git cannot tell.

    It starts no hook, filter, pager or file monitor. It could fetch a missing commit through a command
    that the repository's configuration names, so every transport is forbidden.
    """
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1"}
    # A relative entry would find a `git` that the checkout ships.
    environment["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path())) or os.devnull
    command = ["git", "-C", str(folder), "--no-pager", "rev-list", *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return []
    return done.stdout.decode().split()


def _settings(project: KnownProject, tree: _Tree) -> Iterator[Fact]:
    """What users set by editing the source, and what holds of the weights that the project publishes."""
    for setting in project.get("settings", []):
        if "word" in setting:
            if tree.shows(setting["marker"]):
                yield Fact.named(setting["subject"], setting["word"]).at(str(tree.root))
        elif match := tree.search(setting["pattern"], setting["files"]):
            yield Fact.exact(setting["subject"], match[1]).at(str(tree.root))
    for subject, word in project.get("published", {}).items():
        yield replace(Fact.named(subject, word), text=f"{word} (in the project's published weights)")
