"""The base of the shapes that the code reads as plain tables."""

from pydantic import with_config
from typing_extensions import TypedDict  # pydantic takes the standard one only from Python 3.12 on


@with_config(extra="forbid")
class StrictTable(TypedDict):
    """A table in which lint refuses an unknown key."""
