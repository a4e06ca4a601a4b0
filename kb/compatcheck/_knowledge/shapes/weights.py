"""The shapes of weights.toml and of the known projects. docs/inspect.md explains the keys."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class Condition(StrictTable, total=False):
    format: str
    has: list[str]
    lacks: list[str]
    mentions: str
    count: str


class FactRule(Condition, total=False):
    value: str
    per: int
    less: int


class NoteRule(Condition):
    note: str


class ConfigFact(StrictTable):
    subject: str
    keys: list[str]
    unless: NotRequired[list[str]]
    unless_equal: NotRequired[dict[str, str | int]]
    essential: NotRequired[bool]


class ConfigRules(StrictTable):
    facts: list[ConfigFact]
    loaded_by_class: list[str]
    nested: dict[str, list[str]]


class WeightsFile(StrictTable):
    essential: list[str]
    runtimes: list[list[str]]
    config: ConfigRules
    facts: dict[str, list[FactRule]]
    notes: list[NoteRule]


class MarkerPart(StrictTable):
    files: list[str]
    has: NotRequired[str]
    lacks: NotRequired[str]


class Landmark(StrictTable):
    name: str
    commit: str
    date: str
    marker: NotRequired[list[MarkerPart]]
    branch: NotRequired[bool]


class Setting(StrictTable):
    subject: str
    files: NotRequired[list[str]]
    pattern: NotRequired[str]
    word: NotRequired[str]
    marker: NotRequired[list[MarkerPart]]
    must_equal: NotRequired[str]
    result: NotRequired[str]


class KnownProject(StrictTable):
    """A file under `checkouts/` as the index returns it. Users write these too, so `shared.py` is what checks them."""

    subject: str
    marker: list[MarkerPart]
    folder: NotRequired[str]
    landmarks: NotRequired[list[Landmark]]
    settings: NotRequired[list[Setting]]
    published: NotRequired[dict[str, str]]
