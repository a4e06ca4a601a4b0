"""What the tables of onnxruntime and OpenVINO share: the versions of an operator, and its refused forms."""

from __future__ import annotations

import re
from collections.abc import Sequence

from compatcheck._checks.operators.lack import Lack
from compatcheck._knowledge.operators import OperatorTable
from compatcheck._model.model_files import Node, Value

ALTERNATIVE = " | "
_GIVEN, _ABSENT = "given", "absent"
_NUMBERED = re.compile(r"(input|output|scalar|fed)(\d+)")
_TENSOR = re.compile(r"\btensor\((\w+)\)")


def domain_key(domain: str) -> str:
    return f"domain {domain or 'ai.onnx'}"


def refusals_key(version_key: str) -> str:
    return f"{version_key} refuses"


def short_type(value: Value | None) -> str | None:
    """`float` or `seq(float)`, as the tables write types."""
    return _TENSOR.sub(r"\1", value.type.replace(" ", "")) if value and value.type else None


def version_key(node: Node, opset: int, table: OperatorTable, release: str) -> str | None:
    """The key of the operator's version that this opset selects, such as `Conv-11`. None if it selects none."""
    begun = [since for since in table.state(node.full_name, release).split() if int(since) <= opset]
    return f"{node.full_name}-{begun[-1]}" if begun else None


def missing_version(node: Node, table: OperatorTable, release: str) -> Lack:
    """The lack of a node whose version has no entry, with the opsets that select one that has."""
    opsets = range(1, int(table.state(domain_key(node.domain), release)) + 1)
    working = [
        str(opset)
        for opset in opsets
        if (key := version_key(node, opset, table, release)) and table.state(key, release)
    ]
    return Lack("version", accepted=tuple(working)) if working else Lack("operator")


def refused_form(node: Node, key: str, table: OperatorTable, release: str) -> Lack | None:
    """The first of a version's refusals whose every trait the node is known to have."""
    for rule in filter(None, table.state(refusals_key(key), release).split(ALTERNATIVE)):
        traits = dict(trait.split("=", 1) for trait in rule.split())
        if all(trait_of(node, name) == value for name, value in traits.items()):
            if list(traits) == ["type"]:
                return Lack("type", traits["type"])
            return Lack("form", " with ".join(trait_in_words(name, value) for name, value in traits.items()))
    return None


def trait_of(node: Node, name: str) -> str | None:
    """The value of `rank`, `type`, `input2`, `output1`, `scalar2`, `fed2` or an attribute. None if unknown."""
    first = _at(node.inputs, 0)
    if name == "rank":
        return str(first.rank) if first and first.rank is not None else None
    if name == "type":
        return short_type(first)
    if numbered := _NUMBERED.fullmatch(name):
        value = _at(node.outputs if numbered[1] == "output" else node.inputs, int(numbered[2]))
        if numbered[1] == "fed":
            return "yes" if value and not value.constant and not node.within else None
        if numbered[1] == "scalar":
            return "yes" if value and value.rank == 0 else None
        return _GIVEN if value else _ABSENT
    if name not in node.attributes:
        return _ABSENT
    return _GIVEN if node.attributes[name] is None else str(node.attributes[name])


def _at(values: Sequence[Value | None], place: int) -> Value | None:
    return values[place] if place < len(values) else None


def trait_in_words(name: str, value: str) -> str:
    if name == "rank":
        return f"{value}-D input"
    if name == "type":
        return f"{value} input"
    if numbered := _NUMBERED.fullmatch(name):
        if numbered[1] == "fed":
            return f"input {numbered[2]} computed at run time"
        if numbered[1] == "scalar":
            return f"a scalar as input {numbered[2]}"
        name = f"{numbered[1]} {numbered[2]}"
    return {_GIVEN: f"{name} given", _ABSENT: f"{name} left out"}.get(value, f"{name}={value}")
