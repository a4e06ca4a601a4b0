"""Writes `data/api/`: the names that came and went over each library's releases. See docs/api-history.md."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

from compatcheck._knowledge.history import listed_name
from compatcheck._model.errors import CompatcheckError, InputError
from compatcheck_scrapers.api_history.changes import changes_text
from compatcheck_scrapers.api_history.library import Library
from compatcheck_scrapers.api_history.sampling import samples
from compatcheck_scrapers.api_history.tags import tagged_samples


def refresh_api_history(
    data: Path, cache: Path, subjects: Sequence[str], progress: Callable[[str], None], git: Path | None = None
) -> None:
    """Rewrite the history of these libraries; by default of all on an index. One that cannot be read keeps its last.

    A repository is read from `git`, a clone of it.
    """
    subjects = [listed_name(subject.lower()) for subject in subjects]
    listing = data / "api-libraries.toml"
    table = tomllib.loads(listing.read_text(encoding="utf-8"))["libraries"]
    if unknown := [subject for subject in subjects if subject not in table]:
        raise InputError(f"{listing}: has no line for {', '.join(unknown)}; add one")
    (data / "api").mkdir(exist_ok=True)
    failures = []
    for subject in subjects or [name for name, line in table.items() if "repository" not in line]:
        library = Library(subject, **table[subject])
        try:
            read = tagged_samples(library, git, progress) if library.repository else samples(library, cache, progress)
            text = changes_text(library, read)
        except CompatcheckError as error:
            failures.append(f"{subject}: {error}")
        else:
            (data / "api" / f"{subject}.txt").write_text(text, encoding="utf-8", newline="\n")
    if failures:
        raise CompatcheckError("\n".join(failures))
