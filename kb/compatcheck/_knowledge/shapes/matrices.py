"""The shape of each table in matrices.toml, which explains the keys."""

from typing import NotRequired

from compatcheck._knowledge.shapes.strict import StrictTable


class Axis(StrictTable, total=False):
    subject: str
    label: str
    since: str
    values: dict[str, list[str]]


class OfficialPairs(StrictTable):
    table: str
    key: str
    entry: str


class MatrixTable(StrictTable):
    title: str
    about: str
    columns: Axis
    rows: Axis
    listed: NotRequired[OfficialPairs]
