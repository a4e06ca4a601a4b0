"""The shape of wheels.toml, whose heading explains each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class Published(StrictTable):
    releases: str
    requires_python: str
    source: bool
    compiled: bool
    linux: str
    any_platform: str


WheelsFile = dict[str, list[Published]]
