"""How people import an installed distribution: its main module, and the entry points that imports.toml lists."""

from __future__ import annotations

from collections.abc import Sequence
from fnmatch import fnmatchcase

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.clause import normalize
from compatcheck._model.evaluate import Evaluator


def main_module(distribution: str, roots: Sequence[str], index: Index) -> str | None:
    """The outermost module that is named like a distribution, is known as its own, or is its only one."""
    names = (distribution, index.aliases.subject(distribution))
    public = [
        root for root in roots if not root.startswith("_") and root not in index.document("imports")["not_packages"]
    ]
    namesakes = [root for root in roots if normalize(root) in names and "._" not in root]
    known = [root for root in public if distribution in providers(index, root)]
    only = public if len(public) == 1 else []
    in_its_name = [root for root in public if f"-{normalize(root)}-" in f"-{distribution}-"]
    return next(iter(namesakes or known or only or in_its_name), None)


def entry_points(distribution: str, evaluator: Evaluator, index: Index) -> tuple[str, ...]:
    """The listed import statements whose conditions hold here."""
    listed = index.document("imports")["entries"].get(index.aliases.subject(distribution), ())
    return tuple(entry["run"] for entry in listed if evaluator.holds_all(entry.get("when", ())))


def is_skipped(distribution: str, index: Index) -> bool:
    """Whether nobody imports it, although nothing requires it: an installer, say, or a plug-in."""
    return any(fnmatchcase(distribution, pattern) for pattern in index.document("imports")["skip"])
