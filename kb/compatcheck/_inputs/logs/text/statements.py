"""What a text says about a subject, and which to believe where it says several things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import ANY_VERSION, is_checkout
from compatcheck._model.facts import Fact, any_of

RANKS = ("failing", "printed", "written", "implied")
"""Most trusted first: shown by the failing process, printed by a tool, written by a person, merely implied."""

_MOST_ALTERNATIVES = 8

_BySubject = dict[str, dict[str, Fact]]
"""The distinct facts about each subject, by their text."""


@dataclass(frozen=True)
class Statement:
    fact: Fact
    rank: str


def stated(subject: str, version: str, parts: int = 3) -> Fact:
    """A version as people mean it: one with fewer than `parts` numbers stands for its whole series."""
    numbers = version.partition("+")[0].removesuffix(".x").removesuffix(".*")
    if numbers.replace(".", "").isdecimal() and numbers.count(".") + 1 < parts:
        return Fact.series(subject, numbers)
    return Fact.exact(subject, version)


def traced_statements(tracebacks: Iterable[Traceback], aliases: Aliases) -> Iterator[Statement]:
    """A statement that it is installed, for each package that a traceback passes through."""
    for package in dict.fromkeys(package for traceback in tracebacks for package in traceback.packages):
        yield Statement(Fact(aliases.members(package)[0], "version unknown"), "implied")


def settled(statements: Iterable[Statement], aliases: Aliases) -> Iterator[Fact]:
    """One fact for each subject. The most trusted rank decides for a family; a lower one only makes it more exact."""
    families: dict[str, dict[str, _BySubject]] = {}
    for statement in statements:
        fact = _parsed(statement.fact)
        ranks = families.setdefault(aliases.subject(fact.subject), {})
        ranks.setdefault(statement.rank, {}).setdefault(fact.subject, {})[fact.text] = fact
    for ranks in families.values():
        best, *lower = (ranks[rank] for rank in RANKS if rank in ranks)
        for subject, facts in best.items():
            fact = _one(list(facts.values()))
            for other in (_one(list(rank[subject].values())) for rank in lower if subject in rank):
                if not fact.version and not fact.word and fact.present and is_within(other, fact):
                    fact = other
            yield fact


def _parsed(fact: Fact) -> Fact:
    """The fact without a text that is no version, which could be anything that the log held."""
    if fact.present and not fact.word and fact.versions == ANY_VERSION:
        return replace(fact, text="version unknown")
    return fact


def alternatives_in(fact: Fact) -> list[Fact]:
    """A fact for each version, where the text gave several for one subject. Otherwise empty."""
    texts = fact.text.split(" or ")
    if len(texts) < 2 or fact.word or is_checkout(fact.subject) or not all(text[0].isdigit() for text in texts):
        return []
    alternatives = [stated(fact.subject, text) for text in texts]
    return alternatives if any_of(alternatives).versions == fact.versions else []


def is_within(fact: Fact, other: Fact) -> bool:
    return fact.present and fact.versions.is_subset(other.versions)


def _one(facts: list[Fact]) -> Fact:
    """What the facts say together: `3.10` and `3.10.12` agree, and those that disagree each stay possible."""
    present = [fact for fact in facts if fact.present]
    if len(facts) == 1 or not present:
        return facts[0]
    if len(present) > _MOST_ALTERNATIVES or len({fact.word for fact in present}) > 1:
        return Fact(facts[0].subject, "version unknown")
    narrowest: list[Fact] = []
    for fact in present:
        if not any(_refines(other, fact) for other in narrowest):
            narrowest = [other for other in narrowest if not _refines(fact, other)] + [fact]
    return any_of(narrowest)


def _refines(fact: Fact, other: Fact) -> bool:
    return is_within(fact, other) or fact.text.startswith(f"{other.text}+")
