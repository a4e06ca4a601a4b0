"""Which distributions provide a module, by `modules.toml`. A name is never guessed."""

from __future__ import annotations

from compatcheck._knowledge.index.read import Index


def providers(index: Index, dotted_module: str) -> tuple[str, ...]:
    """The normalized names of the well-known distributions that provide a module, the usual one first.

    The longest listed prefix decides. Empty for a module that is not listed, and for a namespace such as `google`.
    """
    listed: dict[str, list[str]] = index.document("modules").get("providers", {})
    while dotted_module and dotted_module not in listed:
        dotted_module = dotted_module.rpartition(".")[0]
    return tuple(listed.get(dotted_module, ()))
