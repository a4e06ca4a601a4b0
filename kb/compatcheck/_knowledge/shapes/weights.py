"""The shape of weights.toml. docs/inspect.md explains the keys."""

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


class WeightsFile(StrictTable):
    facts: dict[str, list[FactRule]]
    notes: list[NoteRule]
