"""How a long job tells what it is doing."""

from collections.abc import Callable

Progress = Callable[[str], None]
