"""The shape of plan.toml, which explains each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class Leader(StrictTable):
    companions: list[str]
    index: str
    published: list[str]
    builds: str


class PlanFile(StrictTable):
    large: list[str]
    follows: dict[str, str]
    leaders: dict[str, Leader]
