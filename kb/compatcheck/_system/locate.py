"""Where the bundled files, the cache and pyenv's Pythons are."""

from __future__ import annotations

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def bundled() -> Path:
    """The folder that holds `data/`, `site/` and `docs/`: inside the installed wheel, or else the checkout."""
    inside = _PACKAGE / "_bundled"
    return inside if inside.is_dir() else _PACKAGE.parent.parent


def updated_index() -> Path:
    """Where `compatcheck update` keeps its index. The number goes up whenever the tables change."""
    return cache_folder() / "update-2.sqlite"


def former_updated_index() -> Path:
    """Where release 0.1.0 kept it. That one is used until the next update."""
    return cache_folder() / "update-1.sqlite"


def cache_folder() -> Path:
    if chosen := os.environ.get("COMPATCHECK_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("compatcheck", appauthor=False)


def pyenv_pythons(version: str) -> list[Path]:
    """pyenv's interpreters of this minor version. Its shims for them fail unless that version is selected."""
    root = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    return sorted(root.glob(f"versions/{version}.*/bin/python{version}"))
