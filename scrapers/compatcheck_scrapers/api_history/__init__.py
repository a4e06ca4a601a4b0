"""Writes `data/api/`: the names that came and went over each library's releases. See docs/api-history.md."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path

from compatcheck._model.errors import CompatcheckError, InputError
from compatcheck_scrapers.api_history.changes import changes_text
from compatcheck_scrapers.api_history.library import Library
from compatcheck_scrapers.api_history.sampling import samples


def refresh_api_history(data: Path, cache: Path, subjects: Sequence[str], progress: Callable[[str], None]) -> None:
    """Rewrite the history of these libraries; by default of all. One that cannot be read keeps its last history."""
    listing = data / "api-libraries.toml"
    table = tomllib.loads(listing.read_text(encoding="utf-8"))["libraries"]
    if unknown := [subject for subject in subjects if subject not in table]:
        raise InputError(f"{listing}: has no line for {', '.join(unknown)}; add one")
    (data / "api").mkdir(exist_ok=True)
    failures = []
    for subject in subjects or table:
        library = Library(subject, **table[subject])
        try:
            text = changes_text(library, samples(library, cache, progress))
        except CompatcheckError as error:
            failures.append(f"{subject}: {error}")
        else:
            (data / "api" / f"{subject}.txt").write_text(text, encoding="utf-8", newline="\n")
    if failures:
        raise CompatcheckError("\n".join(failures))
