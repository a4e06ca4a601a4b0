"""Files of one package a line: requirements, `pip list` and `conda list` in each of their forms."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from compatcheck._inputs.conda import InvalidSpecError, conda_facts, spec_facts, split_archive
from compatcheck._inputs.lockfiles.requirement_lines import is_heading, logical_lines
from compatcheck._inputs.lockfiles.requirements import RequirementsFiles
from compatcheck._inputs.lockfiles.source import Shape, Source, quoted
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._inputs.package_rows import CONDA_HEADER, PIP_HEADER, parse_row
from compatcheck._model.facts import Fact

_RULE = re.compile(r"[-\s\u2500]+")
_EXPORT_HEADER = re.compile(r"#\s*(platform: \w+-\w+|\$ conda create )")
_CONDA_SPEC = re.compile(r"[\w.-]+=\w[^=]*")
_CONDA_ONLY_SPEC = re.compile(r"[\w.-]+=[\w.+!*-]+=[\w.+*]+|[\w./-]+::\w.*")
_PIN = re.compile(r"[\w.\[\],-]+\s*[<>=~!]=\s*\d")
_MOST_LISTED = 10


class _JsonRow(Shape):
    name: str
    version: str
    build_string: str = "pypi"
    channel: str = ""


class _JsonRows(Shape):
    rows: tuple[_JsonRow, ...]


def _content(source: Source) -> list[tuple[int | None, str]]:
    lines = list(logical_lines(enumerate(source.lines, 1)))
    source.within_limit(lines)
    return lines


def reader_by_marks(source: Source) -> Callable[[Source, Target], Listing] | None:
    """The reader that a header, a build string or a pin calls for. None for a file that has no such mark."""
    lines = [text for _, text in _content(source)]
    whole_lines = [line.strip() for line in source.lines]
    has_pins = any(map(_PIN.match, lines))
    if any(text.upper() == "@EXPLICIT" for text in lines):
        return partial(read_conda_list, kind="explicit conda list")
    if any(map(parse_row, lines)):
        if any(map(CONDA_HEADER.match, whole_lines)):
            return partial(_read_table, conda=True)
        if any(map(PIP_HEADER.match, lines)):
            return partial(_read_table, conda=False)
    if any(map(_EXPORT_HEADER.match, whole_lines)) and any(map(_CONDA_SPEC.match, lines)):
        return read_conda_list
    if has_pins:
        return _read_requirements
    if any(map(_CONDA_ONLY_SPEC.fullmatch, lines)):
        return read_conda_list
    rows = [parse_row(text) for text in lines if not _RULE.fullmatch(text)]
    if rows and all(rows[1:]) and rows[-1]:
        return partial(_read_table, conda=any(row.has_build_string for row in rows if row))
    return None


def reader_by_name(source: Source) -> Callable[[Source, Target], Listing]:
    """`numpy=2.0.2` is right for conda and a slip in pip's format, and only the name says which was meant."""
    if "conda" in source.path.name.lower() and any(_CONDA_SPEC.fullmatch(text) for _, text in _content(source)):
        return read_conda_list
    return _read_requirements


def without_python(facts: list[Fact], target: Target) -> list[Fact]:
    """The facts other than Python's, which conda lists among the packages. That one goes to the target."""
    for fact in facts:
        if fact.subject == "python":
            target.allow_python(fact)
    return [fact for fact in facts if fact.subject != "python"]


def _read_requirements(source: Source, target: Target) -> Listing:
    files = RequirementsFiles(target)
    files.read(source, _content(source))
    return files.listing("requirements file")


def read_conda_list(source: Source, target: Target, kind: str = "conda list") -> Listing:
    facts, notes = [], []
    for position, (number, text) in enumerate(_content(source)):
        try:
            facts += [source.place(fact, number) for fact in _conda_line(text, target)]
        except InvalidSpecError:
            if position or not is_heading(text):
                raise source.error(f"{quoted(text)} is not a conda package", number) from None
            notes.append(f"Skipped the heading at {source.path}:{number}.")
    return Listing(kind, without_python(facts, target), tool="conda", notes=notes, installable=True)


def _conda_line(text: str, target: Target) -> list[Fact]:
    if text.startswith("@"):
        return []
    if "/" in text and "::" not in text:
        return conda_facts(*split_archive(text), target.aliases, channel=text)
    return spec_facts(text, target.aliases)


def _read_table(source: Source, target: Target, *, conda: bool) -> Listing:
    facts, skipped = [], []
    for number, text in _content(source):
        if row := parse_row(text):
            facts += [source.place(fact, number) for fact in (row.as_conda(target.aliases) if conda else row.as_pip())]
        elif _PIN.match(text):
            raise source.error(f"{quoted(text)} is a requirement in a table of packages; keep one of the two", number)
        elif not (_RULE.fullmatch(text) or PIP_HEADER.match(text) or CONDA_HEADER.match(text)):
            skipped.append(str(number))
    if len(skipped) > _MOST_LISTED:
        skipped[_MOST_LISTED:] = ["..."]
    notes = [f"Skipped what is no package and version in {source.path}: line {', '.join(skipped)}."] if skipped else []
    return _installed(facts, target, notes, conda=conda)


def read_json(source: Source, target: Target) -> Listing:
    """`pip list --format json` and `conda list --json`."""
    source.within_limit(source.json)
    rows = source.shaped(_JsonRows, {"rows": source.json}).rows
    facts = [
        source.place(fact, None)
        for row in rows
        for fact in conda_facts(row.name, row.version, row.build_string, target.aliases, channel=row.channel)
    ]
    return _installed(facts, target, [], conda=any(row.build_string != "pypi" for row in rows))


def _installed(facts: list[Fact], target: Target, notes: list[str], *, conda: bool) -> Listing:
    facts = without_python(facts, target)
    if conda:
        return Listing("conda list", facts, tool="conda", notes=notes, installable=True)
    return Listing("pip list", facts, notes=notes, installable=True)
