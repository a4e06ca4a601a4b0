"""What the tables say about one package, read in both directions."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import Clause, parse_clause
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.listing import first_to_last
from compatcheck._model.record import Entry, Pairing, subjects_of

ListedRow = Mapping[str, Any]
"""`when`, and whatever columns upstream's table has."""


@dataclass(frozen=True)
class Partner:
    """`release` goes with any one of `ranges` of `subject`, oldest first. `listed` marks what is no pairing.

    `allowed_by` is for a table that was read backwards, and holds the same ranges as runs of releases. It is then the
    partner that asks for `release`, and the table says nothing of the partner's releases that it does not list.
    """

    release: str
    subject: str
    ranges: tuple[str, ...]
    strength: Literal["required", "tested", "listed"]
    table: str
    allowed_by: tuple[str, ...] = ()


@lru_cache(maxsize=1)
def entries_by_id(index: Index) -> dict[str, Entry]:
    """Every entry, decoded once: the site asks about hundreds of releases."""
    return {entry.id: entry for entry in index.entries()}


def pairings_in(index: Index) -> list[Pairing]:
    return [entry for entry in entries_by_id(index).values() if isinstance(entry, Pairing) and not entry.withdrawn]


@lru_cache(maxsize=1)
def _subjects_by_pairing(index: Index) -> dict[str, list[str]]:
    return {pairing.id: subjects_of(pairing) for pairing in pairings_in(index)}


def pairing_named(name: str, index: Index) -> Pairing:
    pairing = entries_by_id(index).get(f"pairings/{name}")
    assert isinstance(pairing, Pairing), "every entry under pairings/ is one"
    return pairing


def partners_of(package: Fact, index: Index, *, with_listings: bool) -> list[Partner]:
    names = {package.subject, index.aliases.subject(package.subject)}
    pairings = pairings_in(index)
    found = []
    for pairing in pairings:
        if names.isdisjoint(_subjects_by_pairing(index)[pairing.id]):
            continue
        for row in pairing.rows:
            if release := _about(row.when, package, names):
                needs = map(parse_clause, row.needs)
                found += [Partner(release, n.subject, (n.range or "any",), pairing.strength, pairing.id) for n in needs]
        if mains := accepting(pairing, package, names):
            ranges = tuple(main.range for main in mains)
            release = f"{package.subject} {package.text}"
            runs = _runs_of_releases(mains, index) or ranges
            found.append(Partner(release, mains[0].subject, ranges, pairing.strength, pairing.id, runs))
    if with_listings:
        paired = {f"scraped/{pairing.scraped}" for pairing in pairings}
        tables = {f"scraped/{name}": body.get("rows", ()) for name, body in index.documents("scraped").items()}
        tables["builds"] = [
            row for one in index.document("builds")["packages"].values() for row in one.get("defaults", ())
        ]
        for name, rows in tables.items():
            if name not in paired:
                found += _listed(name, rows, package, names)
    return sorted(found, key=lambda partner: ("required", "tested", "listed").index(partner.strength))


def accepting(pairing: Pairing, package: Fact, names: set[str]) -> list[Clause]:
    """The releases of a pairing's main subject that are sure to accept this package, oldest first."""
    mains = [
        parse_clause(row.when[0])
        for row in pairing.rows
        if len(row.when) == 1
        and any(n.subject in names and n.range and package.satisfies(n) for n in map(parse_clause, row.needs))
    ]
    return sorted(mains, key=lambda clause: clause.boundaries)


def _runs_of_releases(clauses: Sequence[Clause], index: Index) -> tuple[str, ...]:
    """Such as `1.0.0 to 2.5.6` for sixteen series, oldest first. Empty for one clause, or with no list of releases."""
    if len(clauses) == 1:
        return ()
    listed = Releases(index, Facts("")).listed(clauses[0].subject)
    groups = itertools.groupby(listed, key=lambda release: any(release in clause.versions for clause in clauses))
    return tuple(first_to_last(list(releases)) for is_inside, releases in groups if is_inside)


def _about(when: Sequence[str], package: Fact, names: set[str]) -> str | None:
    """The row's condition, if it is on this package alone and may hold."""
    clause = parse_clause(when[0])
    return when[0] if len(when) == 1 and clause.subject in names and package.satisfies(clause) is not False else None


def _listed(table: str, rows: Sequence[ListedRow], package: Fact, names: set[str]) -> Iterator[Partner]:
    for row in rows:
        if release := _about(row["when"], package, names):
            values = {key: value for key, value in row.items() if key not in ("when", "needs") and value}
            values |= {need.subject: need.range for need in map(parse_clause, row.get("needs", ()))}
            for key, value in values.items():
                yield Partner(release, key, (value if isinstance(value, str) else " ".join(value),), "listed", table)
