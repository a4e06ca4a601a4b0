"""A reproducer's pins: requirements such as `numpy==2.0.0`, `python==3.12`, or `setuptools absent`."""

from __future__ import annotations

from collections.abc import Iterable

from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts


def _fact(pin: str) -> Fact:
    try:
        requirement = Requirement(pin.removesuffix(" absent"))
    except InvalidRequirement:
        raise InputError(f"{pin!r} is not a pin; write one such as 'numpy==2.0.0' or 'setuptools absent'") from None
    name = normalize(requirement.name)
    return Fact.absent(name) if pin.endswith(" absent") else Fact.within(name, str(requirement.specifier))


def by_name(pins: Iterable[str]) -> dict[str, str]:
    """Of two pins on one package, the later counts."""
    return {_fact(pin).subject: pin for pin in pins}


def pinned_facts(pins: Iterable[str]) -> Facts:
    return Facts("pins").updated(map(_fact, pins))
