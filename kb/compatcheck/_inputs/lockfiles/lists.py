"""Files of one package a line: requirements, `pip list` and `conda list` in each of their forms."""

from __future__ import annotations

import re

from compatcheck._inputs.conda import conda_facts, spec_facts, split_archive
from compatcheck._inputs.lockfiles.requirements import Requirements, logical_lines
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.facts import Fact

Lines = list[tuple[int | None, str]]

_ROW = re.compile(r"(\w[\w.-]*)\s+(\d[\w.+!-]*)(?:\s+(\S+).*)?")
_TABLE_HEAD = re.compile(r"package\s+version\b.*|name\s+version\b.*|[-\s\u2500]+", re.IGNORECASE)
_CONDA_SPEC = re.compile(r"[\w:./-]+=\w[^=]*(=\S+)?")
_MOST_LISTED = 10


def read(source: Source, target: Target) -> Listing:
    lines = list(logical_lines(enumerate(source.lines, 1)))
    source.within_limit(lines)

    def most(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(text)) for _, text in lines) > len(lines) - 3 * (len(lines) > 2)

    if any(text.upper() == "@EXPLICIT" for _, text in lines):
        return _conda_list(source, target, lines, "explicit conda list")
    if any(_ROW.fullmatch(text) for _, text in lines) and most(_ROW):
        return _table(source, target, lines)
    if any(_CONDA_SPEC.fullmatch(text) for _, text in lines) and most(_CONDA_SPEC) and "==" not in source.text:
        return _conda_list(source, target, lines, "conda list")
    wanted = Requirements(target)
    wanted.read(source, lines)
    return Listing("requirements file", wanted.facts(), notes=wanted.notes)


def with_python(facts: list[Fact], target: Target) -> list[Fact]:
    """Conda lists Python among the packages. It goes to the target, and the rest are returned."""
    for fact in facts:
        if fact.subject == "python":
            target.allow_python(fact)
    return [fact for fact in facts if fact.subject != "python"]


def _conda_list(source: Source, target: Target, lines: Lines, kind: str) -> Listing:
    facts, notes = [], []
    for position, (number, text) in enumerate(lines):
        try:
            if "/" in text and "::" not in text:
                found = conda_facts(*split_archive(text), target.aliases)
            else:
                found = [] if text.startswith("@") else spec_facts(text, target.aliases)
        except ValueError:
            if position:
                raise source.error(f"{text[:80]!r} is not a conda package", number) from None
            notes.append(f"Skipped the heading at {source.path}:{number}.")
            continue
        facts += [source.place(fact, number) for fact in found]
    return Listing(kind, with_python(facts, target), tool="conda", notes=notes)


def _table(source: Source, target: Target, lines: Lines) -> Listing:
    """`conda list` has a build in its third column, where `pip list` may have the folder of an editable install."""
    rows = [(number, _ROW.fullmatch(text)) for number, text in lines if not _TABLE_HEAD.fullmatch(text)]
    conda = 2 * sum(bool(row and row[3] and not re.search(r"[/\\]", row[3])) for _, row in rows) > len(rows)
    facts = [
        source.place(fact, number)
        for number, row in rows
        if row
        for fact in (
            conda_facts(row[1], row[2], row[3] or "", target.aliases) if conda else [Fact.exact(row[1], row[2])]
        )
    ]
    odd = [str(number) for number, row in rows if not row]
    listed = ", ".join(odd[:_MOST_LISTED]) + ", ..." * (len(odd) > _MOST_LISTED)
    notes = [f"Skipped what is no package and version in {source.path}: line {listed}."] if odd else []
    kind = "conda list" if conda else "pip list"
    return Listing(kind, with_python(facts, target), tool="conda" if conda else "pip", notes=notes)


def read_json(source: Source, target: Target) -> Listing:
    """`pip list --format json` and `conda list --json`."""
    source.within_limit(source.json)
    conda = "build_string" in source.json[0]
    facts = [
        source.place(fact, None)
        for row in source.json
        for fact in conda_facts(row["name"], row["version"], row.get("build_string", "pypi"), target.aliases)
    ]
    return Listing("conda list" if conda else "pip list", with_python(facts, target), tool="conda" if conda else "pip")
