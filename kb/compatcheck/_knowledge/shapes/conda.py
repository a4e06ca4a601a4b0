"""The shape of conda.toml, which explains each key."""

from compatcheck._knowledge.shapes.strict import StrictTable


class CondaFile(StrictTable):
    native: str
    always_native: list[str]
    not_on_pypi: str
    python_without_build: list[str]
    cuda_builds: dict[str, str]
