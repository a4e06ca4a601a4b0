"""The shape of text.toml, which explains each key."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class VersionPattern(StrictTable):
    pattern: str
    facts: dict[str, str]
    rank: NotRequired[str]
    values: NotRequired[dict[str, str]]


class TextFile(StrictTable):
    codes: list[list[str]]
    margins: list[list[str]]
    unsaid: list[str]
    fillers: list[str]
    four_part: list[str]
    packages: list[str]
    vendored: str
    version_checks: list[str]
    version_refusals: list[str]
    found: str
    version: str
    readers: list[VersionPattern]
    names: dict[str, list[str]]
    crashes: dict[str, str]
    banners: dict[str, str]
