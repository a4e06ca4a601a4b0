"""Reads and checks `[tool.compatcheck]`. Only a project that has settings pays for loading this."""

from __future__ import annotations

import tomllib
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from compatcheck._model.errors import InputError
from compatcheck._model.report import VERDICTS, Verdict


class SettingsTable(BaseModel):
    """Each description completes "should be"."""

    model_config = ConfigDict(extra="forbid", alias_generator=lambda name: name.replace("_", "-"))

    ignore: tuple[str, ...] = Field((), description="a list of strings")
    keep: tuple[str, ...] = Field((), description="a list of strings")
    data: tuple[str, ...] = Field((), description="a list of strings")
    fail_on: Verdict = Field("broken", description=f"one of {', '.join(VERDICTS)}")
    update_url: str = Field("", description="a string")


def settings_table(path: Path, text: str) -> SettingsTable | None:
    """None for a pyproject.toml that has no such table."""
    try:
        tools = tomllib.loads(text).get("tool")
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    if not isinstance(tools, dict) or "compatcheck" not in tools:
        return None
    try:
        return SettingsTable.model_validate(tools["compatcheck"])
    except ValidationError as error:
        place = error.errors()[0]["loc"]
    raise InputError(f"{path}: [tool.compatcheck] {_fault(str(place[0])) if place else 'should be a table'}")


def _fault(key: str) -> str:
    expected = {str(field.alias): field.description for field in SettingsTable.model_fields.values()}
    if key in expected:
        return f"{key} should be {expected[key]}"
    return f"has the unknown key {key!r}; the keys are {', '.join(expected)}"
