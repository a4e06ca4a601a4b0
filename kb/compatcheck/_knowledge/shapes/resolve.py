"""The shape of resolve.toml, which explains each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class BuildTools(StrictTable):
    names: list[str]
    earliest: str


class Pip(StrictTable):
    strict_since: str


class Companion(StrictTable):
    when: list[str]
    unless: list[str]
    add: str
    why: str


class ResolveFile(StrictTable):
    format: int
    wheels_only: list[str]
    built_after_torch: list[str]
    without_code: list[str]
    frameworks: list[str]
    build_tools: BuildTools
    pip: Pip
    misnamed: dict[str, str]
    companions: list[Companion]
    pythons: dict[str, str]
