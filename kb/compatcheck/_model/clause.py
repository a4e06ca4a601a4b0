"""Clauses: `subject [range]`, the one grammar for conditions, fixes and assumptions."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import and_, or_
from typing import TypeVar

from packaging.ranges import VersionRange
from packaging.specifiers import InvalidSpecifier, Specifier, SpecifierSet
from packaging.version import Version

from compatcheck._model.errors import InputError

Item = TypeVar("Item")

ANY_VERSION = SpecifierSet(">=0.dev0", prereleases=True).to_range()
NO_VERSION = VersionRange.empty(prereleases=True)
FAR_FUTURE = Version("99999")
"""Stands for the releases that are yet to come."""

_CLAUSE = re.compile(r"\s*((?:[a-z]+:)?[a-z0-9][\w./-]*)\s*(.*?)\s*", re.IGNORECASE | re.ASCII)
_WORD = re.compile(r"==\s*([A-Za-z][\w.+-]*)")
_LANDMARK = re.compile(r"(>=|<|==)\s*(\w[\w./+-]*)")


@dataclass(frozen=True)
class Clause:
    """The states of one subject that a condition accepts.

    Most subjects have `versions`. `host:os` and its like have `words`. A checkout has `landmarks`: pairs
    of an operator and a tag or commit, all of which must hold.
    """

    subject: str
    range: str = ""
    versions: VersionRange = NO_VERSION
    words: frozenset[str] = frozenset()
    landmarks: tuple[tuple[str, str], ...] = ()
    absent: bool = False

    def __str__(self) -> str:
        return f"{self.subject} {self.range}".strip()

    @property
    def alternatives(self) -> list[str]:
        """The ranges of versions that `or` joins, each as an installer takes it."""
        parts = [] if self.words or self.landmarks else _alternatives(self.range)
        return [part.replace(" ", "") for part in parts if part != "absent"]

    @property
    def specifiers(self) -> list[Specifier]:
        """Every version comparison written in the range."""
        return [specifier for part in self.alternatives for specifier in SpecifierSet(part)]

    @property
    def boundaries(self) -> list[Version]:
        """The versions that the range names, in order. `==1.2.*` names 1.2."""
        return sorted({Version(specifier.version.removesuffix(".*")) for specifier in self.specifiers})


def normalize(name: str) -> str:
    """Spell a subject one way. Package names follow PEP 503; the rest only lose their case."""
    return name.lower() if has_prefix(name) else re.sub(r"[-_.]+", "-", name).lower()


def name_in(requirement: str) -> str:
    """The package that a requirement names, at a fraction of the cost of parsing it."""
    return normalize(re.findall(r"[\w.-]*", requirement)[0])


def kind_of(subject: str) -> str:
    """`package`, `python`, or the subject's prefix, such as `gpu`, `host`, `build` or `git`."""
    if has_prefix(subject):
        return subject.partition(":")[0]
    return "python" if subject == "python" else "package"


def has_prefix(subject: str) -> bool:
    """True for a subject that is neither a package nor Python."""
    return ":" in subject


def is_package(subject: str) -> bool:
    return kind_of(subject) == "package"


def is_checkout(subject: str) -> bool:
    return kind_of(subject) == "git"


def is_build(subject: str) -> bool:
    return kind_of(subject) == "build"


def joined_in_halves(join: Callable[[Item, Item], Item], items: Sequence[Item]) -> Item:
    """What `reduce` gives for one item or more. Ranges grow as they are joined, which makes `reduce` quadratic."""
    if len(items) == 1:
        return items[0]
    middle = len(items) // 2
    return join(joined_in_halves(join, items[:middle]), joined_in_halves(join, items[middle:]))


@cache
def version_range(specifiers: str) -> VersionRange:
    """The versions that comma-separated PEP 440 specifiers accept.

    `==1.9.*` is read as `>=1.9,<1.10`: it would otherwise admit 1.9's pre-releases and not lie inside `>=1.9`.
    """
    ranges = [ANY_VERSION]
    for specifier in SpecifierSet(specifiers):
        text = str(specifier).replace("===", "==")
        if specifier.operator == "==" and text.endswith(".*"):
            text += f",>={specifier.version.removesuffix('.*')}"
        ranges.append(SpecifierSet(text, prereleases=True).to_range())
    return joined_in_halves(and_, ranges)


def tightest(specifiers: Iterable[str]) -> str:
    """The specifiers joined, without those that the others imply."""
    kept = list(dict.fromkeys(filter(None, specifiers)))
    for specifier in list(kept):
        others = [other for other in kept if other != specifier]
        if others and version_range(",".join(others)).is_subset(version_range(specifier)):
            kept = others
    return ",".join(kept)


def _alternatives(text: str) -> list[str]:
    return re.split(r"\s+or\s+", text)


@cache
def subject_in(text: str) -> str:
    """A clause's subject, without the cost of parsing its range."""
    match = _CLAUSE.fullmatch(text)
    return normalize(match[1]) if match else ""


@cache
def parse_clause(text: str) -> Clause:
    """Parse `numpy >=2`, `torch <1.12 or >=2.1`, `keras`, `tf-keras absent`, `host:os ==windows` and the like."""
    match = _CLAUSE.fullmatch(text)
    if not match:
        raise InputError(f"{text!r} is not a clause; write a subject and a range, such as 'numpy >=2'")
    subject, written = normalize(match[1]), match[2]
    parts = [part for part in _alternatives(written) if part != "absent"]
    absent = "absent" in _alternatives(written)
    if is_checkout(subject) and written and parts:
        landmarks = [_LANDMARK.fullmatch(part.strip()) for part in written.split(",")]
        if not all(landmarks):
            raise InputError(f"{text!r}: compare a checkout with >=, < or == and a tag or commit, such as '>=v4.0'")
        return Clause(subject, written, landmarks=tuple((found[1], found[2]) for found in landmarks if found))
    words = [_WORD.fullmatch(part) for part in parts]
    if has_prefix(subject) and words and all(words):
        return Clause(subject, written, words=frozenset(found[1].lower() for found in words if found), absent=absent)
    try:
        versions = reduce(or_, map(version_range, parts), NO_VERSION)
    except InvalidSpecifier:
        raise InputError(
            f"{text!r}: {written!r} is not a version range; write one such as '==2.0.2', '>=1.9,<2' or 'absent'"
        ) from None
    return Clause(subject, written, versions, absent=absent)
