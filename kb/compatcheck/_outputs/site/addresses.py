"""Where the pages about releases, GPUs, operators and removed names are, below the site's root."""

from __future__ import annotations

import re


def releases_path(subject: str) -> str:
    """The table of all a subject's releases. That of `host:jetpack` is `releases/jetpack.html`."""
    return f"releases/{subject.removeprefix('host:')}.html"


def release_path(subject: str, release: str) -> str:
    """`release` is one that `releases.releases_with_pages` lists: a series such as 2.3, or an SDK's release."""
    return f"releases/{subject.removeprefix('host:')}/{release}.html"


def gpu_path(capability: str) -> str:
    """Each compute capability in `data/gpus.toml` has a page."""
    return f"releases/gpu/{capability}.html"


def operators_path(model_format: str) -> str:
    return f"operators/{model_format}.html"


def operator_path(model_format: str, operator: str) -> str:
    return f"{operators_path(model_format)}#{operator_anchor(operator)}"


def operator_anchor(operator: str) -> str:
    return "op-" + re.sub(r"[^\w.]", "-", operator)


def removals_path(subject: str) -> str:
    """The public names that each release of a library or repository removed. Each that has a history has a page."""
    return f"removals/{re.sub(r'[^a-z0-9.-]+', '_', subject)}.html"
