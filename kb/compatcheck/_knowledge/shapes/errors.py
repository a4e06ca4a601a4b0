"""The shapes of errors.toml and installers.toml, which explain each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class ErrorWordings(StrictTable):
    patterns: list[str]
    ambiguous: list[str]
    short: dict[str, str]


class InstallerWordings(StrictTable):
    pass
