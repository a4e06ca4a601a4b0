"""The header of an ONNX model. The graph, which is nearly all of the file, is skipped unread."""

from __future__ import annotations

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from compatcheck._errors import InputError
from compatcheck._facts import Fact, Facts

MAX_FIELDS = 20_000
_LONGEST_KEPT = 256

# Field numbers of ModelProto and OperatorSetIdProto, and the sizes of protobuf's fixed-width wire types.
_IR, _PRODUCER, _PRODUCER_VERSION, _GRAPH, _OPSET = 1, 2, 3, 7, 8
_DOMAIN, _VERSION = 1, 2
_FIXED = {1: 8, 5: 4}


def read_onnx(path: Path) -> Facts:
    try:
        with path.open("rb") as file:
            fields = list(_fields(file, path.stat().st_size))
        opsets = dict(_opset(value) for number, value in fields if number == _OPSET)
        last = dict(fields)
        ir = last.get(_IR)
        if not isinstance(ir, int) or not isinstance(last.get(_GRAPH), bytes) or (ir >= 3 and not opsets):
            raise ValueError("it lacks an IR version, a graph or an opset")
    except ValueError as error:
        raise InputError(f"{path}: truncated, or not an ONNX model ({error}); download or export it again") from None
    facts = [Fact.exact("file:onnx.ir", str(ir))]
    if "ai.onnx" in opsets:
        facts.append(Fact.exact("file:onnx.opset", str(opsets["ai.onnx"])))
    producer = " ".join(filter(None, (_text(last.get(number)) for number in (_PRODUCER, _PRODUCER_VERSION))))
    parts = [f"IR version {ir}", *(f"opset {version} of {domain}" for domain, version in list(opsets.items())[:10])]
    note = f"{path} is an ONNX model{f' from {producer}' if producer else ''}: {', '.join(parts)}."
    return Facts(str(path), notes=(note,)).updated(fact.at(str(path)) for fact in facts)


def _opset(message: int | bytes) -> tuple[str, int]:
    fields = dict(_fields(io.BytesIO(message), len(message))) if isinstance(message, bytes) else {}
    version = fields.get(_VERSION)
    if not isinstance(version, int):
        raise ValueError("an opset has no version")
    return _text(fields.get(_DOMAIN)) or "ai.onnx", version


def _text(value: int | bytes | None) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else ""


def _fields(file: BinaryIO, size: int) -> Iterator[tuple[int, int | bytes]]:
    """Each field of a protobuf message, as a number or as its first bytes."""
    for _ in range(MAX_FIELDS):
        if file.tell() == size:
            return
        number, wire = divmod(_varint(file), 8)
        if not number or wire not in (0, 2, *_FIXED):
            raise ValueError(f"byte {file.tell()} begins no protobuf field")
        if wire == 0:
            yield number, _varint(file)
            continue
        length = _FIXED.get(wire) or _varint(file)
        end = file.tell() + length
        if end > size:
            raise ValueError(f"a field runs {end - size:,} bytes past its end")
        yield number, file.read(min(length, _LONGEST_KEPT))
        file.seek(end)
    raise ValueError(f"it has more than the limit of {MAX_FIELDS:,} top-level fields")


def _varint(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        if not (byte := file.read(1)):
            break
        value |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return value
    raise ValueError("a number does not end")
