"""compatcheck: known failures of machine-learning stacks, and their fixes.

`__all__` is the whole public interface. Each name loads on first use, so that the command line starts quickly.
"""

from typing import TYPE_CHECKING

from compatcheck._model.errors import CompatcheckError

if TYPE_CHECKING:
    from compatcheck._api import check, diagnose, read_environment, read_lockfile, read_path, read_text
    from compatcheck._model.facts import Facts
    from compatcheck._model.report import Report

__all__ = [
    "CompatcheckError",
    "Facts",
    "Report",
    "check",
    "diagnose",
    "read_environment",
    "read_lockfile",
    "read_path",
    "read_text",
]


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext compatcheck` calls."""
    from compatcheck._api import diagnose
    from compatcheck._outputs.notebook import start_explaining

    start_explaining(shell, diagnose)


def unload_ipython_extension(shell: object) -> None:
    from compatcheck._api import diagnose
    from compatcheck._outputs.notebook import stop_explaining

    stop_explaining(shell, diagnose)


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'compatcheck' has no attribute {name!r}")
    from compatcheck import _api

    return getattr(_api, name)


def __dir__() -> list[str]:
    return __all__
