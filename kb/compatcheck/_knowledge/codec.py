"""Validates, decodes and encodes the frozen dataclasses."""

from __future__ import annotations

from typing import Any, TypeVar

from pydantic import TypeAdapter

Shape = TypeVar("Shape")

_ADAPTERS: dict[type, TypeAdapter[Any]] = {}


def adapter(shape: type[Shape]) -> TypeAdapter[Shape]:
    """The validator and encoder of a shape. Building one takes milliseconds, so each is built once, when needed."""
    if shape not in _ADAPTERS:
        _ADAPTERS[shape] = TypeAdapter(shape)
    return _ADAPTERS[shape]


def encode(value: object) -> str:
    return adapter(type(value)).dump_json(value, exclude_defaults=True).decode()
