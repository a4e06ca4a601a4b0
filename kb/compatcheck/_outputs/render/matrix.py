"""The answer of `compatcheck matrix`, for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from compatcheck._advice.matrix import Matrix
from compatcheck._advice.matrix.partners import Partner
from compatcheck._advice.matrix.stacks import Stack
from compatcheck._outputs.render.text import Terminal

_MOST_RANGES = 3


def render_matrix(matrix: Matrix, terminal: Terminal) -> str:
    blocks = [_stacks(matrix, terminal)] if matrix.stacks else []
    if matrix.partners:
        rows = [(p.release, p.subject, _ranges(p), p.strength) for p in matrix.partners]
        blocks.append(_table(("with", "goes", "in version", "which is"), rows, terminal))
    if matrix.advice:
        blocks.append(terminal.field("install", matrix.advice))
    return "\n\n".join(map("\n".join, blocks))


def _stacks(matrix: Matrix, terminal: Terminal) -> Iterator[str]:
    names = list(dict.fromkeys(name for stack in matrix.stacks for name in stack.companions))
    rows = [
        (stack.torch, *(stack.companions.get(name, "").lstrip("=") for name in names), stack.python, _builds(stack))
        for stack in matrix.stacks
    ]
    if matrix.advice:
        yield from _table(("torch", *names), [row[:-2] for row in rows], terminal)
        return
    yield from _table(("torch", *names, "Python", "builds (* is the default)"), rows, terminal)
    faults: dict[str, set[str]] = {}
    for stack in matrix.stacks:
        for build, record in stack.ruled_out.items():
            faults.setdefault(record, set()).add(build)
    yield ""
    for record, builds in faults.items():
        yield from terminal.field("left out", f"{', '.join(sorted(builds))} ({record})")
    if matrix.install:
        yield terminal.command("install", matrix.install)
    else:
        yield from terminal.field("install", "No published build fits; choose another release or build.")


def _builds(stack: Stack) -> str:
    return " ".join(f"{build}*" if build == stack.default else build for build in stack.builds)


def _ranges(partner: Partner) -> str:
    newest = [text.removeprefix("==") for text in reversed(partner.ranges[-_MOST_RANGES:])]
    if len(partner.ranges) > _MOST_RANGES:
        newest.append("some older")
    return " or ".join(newest)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], terminal: Terminal) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, *rows]:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield terminal.styled(line.rstrip(), "1" if row is header else "")
