"""The shape of plan.toml, which explains each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class Leader(StrictTable):
    companions: list[str]
    index: str
    published: list[str]
    builds: str
    unlisted_builds: list[str]


class Vendor(StrictTable):
    name: str
    when: list[str]
    packages: list[str]


class PlanFile(StrictTable):
    large: list[str]
    gpu_libraries: str
    keep_first: list[list[str]]
    conda_variants: str
    vendors: list[Vendor]
    follows: dict[str, str]
    leaders: dict[str, Leader]
