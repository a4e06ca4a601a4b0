"""The shape of imports.toml, which explains each key."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class EntryPoint(StrictTable):
    run: str
    when: NotRequired[list[str]]


class ImportsFile(StrictTable):
    format: int
    packages: list[str]
    skip: list[str]
    taken_for_granted: list[str]
    no_device: list[str]
    variables: dict[str, str]
    clues: dict[str, str]
    printed: dict[str, str]
    entries: dict[str, list[EntryPoint]]
