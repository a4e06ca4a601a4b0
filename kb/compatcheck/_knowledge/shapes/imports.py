"""The shape of imports.toml, which explains each key."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class EntryPoint(StrictTable):
    run: str
    when: NotRequired[list[str]]


class RefusedCall(StrictTable):
    id: str
    names: list[str]
    when: list[str]
    unless_set: NotRequired[str]
    title: str
    cause: str
    fix: str
    advice: str


class ImportsFile(StrictTable):
    format: int
    packages: list[str]
    skip: list[str]
    taken_for_granted: list[str]
    not_packages: list[str]
    not_code: list[str]
    system_modules: list[str]
    module_aliases: dict[str, str]
    refused_calls: list[RefusedCall]
    no_device: list[str]
    variables: dict[str, str]
    clues: dict[str, str]
    printed: dict[str, str]
    entries: dict[str, list[EntryPoint]]
