"""The answer of `compatcheck matrix`, for the terminal. The site shares its words."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Mapping, Sequence

from compatcheck._advice.matrix import Matrix
from compatcheck._advice.matrix.partners import Partner
from compatcheck._advice.matrix.stacks import Stack
from compatcheck._advice.matrix.targets.target import Limit, Target
from compatcheck._outputs.render.text import Terminal

_MOST_RANGES = 3
_NOT_KNOWN = "not known"


def render_matrix(matrix: Matrix, labels: Mapping[str, str], terminal: Terminal) -> str:
    """`labels` gives people's words for the subjects that are no package."""
    blocks = [_stacks(matrix, terminal)] if matrix.stacks else []
    if len(matrix.targets) == 1:
        blocks.append(_target(matrix.targets[0], terminal))
    elif matrix.targets:
        blocks.append(_targets(matrix.targets, terminal))
    if partners := other_partners(matrix):
        blocks.append(_partners(partners, labels, terminal))
    if matrix.advice:
        blocks.append(terminal.field("install", matrix.advice))
    return "\n\n".join(map("\n".join, blocks))


def other_partners(matrix: Matrix) -> list[Partner]:
    """The partners, without those that the matrix's stacks or targets already state."""
    told = {name for stack in matrix.stacks for name in (*stack.companions, "python")}
    untold = (partner for partner in matrix.partners if partner.subject not in told)
    return [partner for partner in untold if not (matrix.targets and _is_told_by_target(partner))]


def partner_versions(partner: Partner) -> list[str]:
    """Newest first."""
    return [text.removeprefix("==") for text in reversed(partner.allowed_by or partner.ranges)]


def partner_standing(partner: Partner) -> str:
    """`required` would say that the partner's other releases fail, which a table read backwards does not tell."""
    return "allowed" if partner.allowed_by and partner.strength == "required" else partner.strength


def _partners(partners: Sequence[Partner], labels: Mapping[str, str], terminal: Terminal) -> Iterator[str]:
    rows = [
        (each.release.replace("==", ""), labels.get(each.subject, each.subject), _ranges(each), partner_standing(each))
        for each in partners
    ]
    return _table(("with", "goes", "in version", "which is"), rows, terminal)


def _is_told_by_target(partner: Partner) -> bool:
    return partner.strength == "listed" or partner.subject in ("file:onnx.opset", "file:onnx.ir")


def _target(target: Target, terminal: Terminal) -> Iterator[str]:
    yield terminal.styled(f"{target.name} {target.release}", "1")
    for label, limit in (("opset", target.opset), ("IR", target.ir)):
        yield from terminal.field(label, ". ".join(filter(None, [limit_in_words(limit), limit.remark])))
    for component in target.components:
        remark = f" ({component.remark})" if component.version and component.remark else ""
        yield from terminal.field(component.name, (component.version or _NOT_KNOWN) + remark)
    yield ""
    if target.exports:
        yield terminal.styled("To export a model for it", "1")
    for export in target.exports:
        yield terminal.command(export.step, export.call)
        yield from terminal.field("", export.remark)
    yield terminal.command("check", f"compatcheck inspect model.onnx --assume {shlex.quote(target.assume)}")


def _targets(targets: Sequence[Target], terminal: Terminal) -> Iterator[str]:
    names = [component.name for component in targets[0].components]
    rows = [
        (
            each.release,
            limit_in_words(each.opset),
            limit_in_words(each.ir),
            *(part.version or _NOT_KNOWN for part in each.components),
        )
        for each in targets
    ]
    yield from _table((targets[0].name, "opset", "IR", *names), rows, terminal)
    yield ""
    yield f"For the export calls, name one release: compatcheck matrix {targets[0].name.lower()} {targets[0].release}"


def limit_in_words(limit: Limit) -> str:
    wordings = {"exact": f"up to {limit.highest}", "at-least": f"up to {limit.highest}, maybe more", "unchecked": "any"}
    return wordings.get(limit.kind, _NOT_KNOWN)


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
    versions = partner_versions(partner)
    if len(versions) > _MOST_RANGES:
        versions[_MOST_RANGES:] = ["some older"]
    return " or ".join(versions)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], terminal: Terminal) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in [header, *rows]:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        yield terminal.styled(line.rstrip(), "1" if row is header else "")
