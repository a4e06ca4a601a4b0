"""Tells a Jetson from a desktop, whose wheels it cannot use."""

from __future__ import annotations

from compatcheck._knowledge.index.read import Index
from compatcheck._model.facts import Fact, Facts


def jetpack_of(facts: Facts, index: Index) -> Fact | None:
    """The JetPack that is known, or else those that a Jetson with this GPU can run. None for any other machine."""
    stated = facts.about("host:jetpack")
    if stated.present:
        return stated
    capability = facts.about("gpu:capability")
    if capability.version and (releases := index.document("jetpack")["boards"].get(capability.text)):
        return Fact.within("host:jetpack", releases)
    return None
