"""What one file asks for, as requirements that pip and uv take."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from compatcheck._inputs.conda import is_on_pypi
from compatcheck._inputs.lockfiles.graph import parse_requirement
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import ANY_VERSION, is_package, normalize
from compatcheck._model.facts import Fact
from compatcheck._model.project import Dependency, PackageIndex, Table

# Conda leaves the folder in which it built a package in a freeze. Any other folder holds no package of an index.
_CONDA_BUILD = re.compile(r"@ *file:\S*[_-]\d{13}/work\b")
_REMOTE = re.compile(r"(?<!file)://|git\+|git@")
_EXTRAS = re.compile(r"[\w.-]+\s*(\[[\w.,\s-]+\])")


@dataclass(frozen=True)
class Wish:
    """`text` is a PEP 508 requirement, or for a `direct` or `local` wish whatever pip takes. `name` may then be empty.

    `index` is set where the project says which one must serve the package. No text holds a user name or password.
    """

    name: str
    text: str
    file: str | None = None
    line: int | None = None
    index: PackageIndex | None = None


@dataclass(frozen=True)
class WishList:
    """`requirements` come from an index, `direct` ones from a repository or an address, and `local` ones from a path.

    A list that `is_complete` pins every package, as a lock does. `python` holds specifiers, and may be empty.
    `extras` holds the extras of packaging metadata; those that were selected are among the `requirements` too.
    `native` gives conda's specs that have no counterpart on PyPI, such as `cudatoolkit=11.3`.
    """

    file: Path | None = None
    kind: str = ""
    requirements: tuple[Wish, ...] = ()
    constraints: tuple[Wish, ...] = ()
    overrides: tuple[Wish, ...] = ()
    direct: tuple[Wish, ...] = ()
    local: tuple[Wish, ...] = ()
    native: tuple[Wish, ...] = ()
    extras: Mapping[str, tuple[Wish, ...]] = field(default_factory=dict)
    indexes: tuple[PackageIndex, ...] = ()
    python: str = ""
    own_name: str = ""
    is_complete: bool = False
    not_understood: tuple[str, ...] = ()

    @property
    def asks_for_anything(self) -> bool:
        return bool(self.requirements or self.direct)

    @property
    def files(self) -> list[Path]:
        """The file, and those that it took requirements from."""
        wishes = (*self.requirements, *self.constraints, *self.direct)
        return list(dict.fromkeys([*filter(None, [self.file]), *(Path(each.file) for each in wishes if each.file)]))

    def without(self, name: str) -> WishList:
        def others(wishes: Iterable[Wish]) -> tuple[Wish, ...]:
            return tuple(wish for wish in wishes if not name or wish.name != name)

        extras = {extra: others(wishes) for extra, wishes in self.extras.items()}
        return replace(self, requirements=others(self.requirements), direct=others(self.direct), extras=extras)

    def emptied(self) -> WishList:
        return replace(self, requirements=(), direct=(), local=(), python="")


def wish_list(listing: Listing, target: Target) -> WishList:
    """A requirement is passed on as written if it is PEP 508 and no lock settles it; otherwise as its fact."""
    facts = {fact.subject: fact for fact in listing.facts if is_package(fact.subject) and fact.present}
    facts.pop(listing.name, None)
    declared = [*listing.declared.dependencies, *listing.unnamed]
    selected = {Table(), *(Table("extra", name) for name in target.extras), *(Table("group", g) for g in target.groups)}
    chosen = [each for each in declared if each.table in selected]
    addressed = [_wish(each, each.address) for each in chosen if each.address and each.name != (listing.name or None)]
    by_address = {wish.name for wish in addressed}
    written = (
        []
        if listing.complete or listing.tool == "pipenv"
        else [each for each in chosen if _is_as_written(each, facts.get(each.name))]
    )
    requirements = [_wish(each, each.text) for each in written if each.name not in by_address]
    extras = {each.name: found[1] for each in chosen if (found := _EXTRAS.match(each.text))}
    native, not_understood = [], list(target.unread)
    built_by_conda = {each.name for each in chosen if _CONDA_BUILD.search(each.text)}
    for name in facts.keys() - by_address - {each.name for each in written}:
        fact = facts[name]
        wish = Wish(name, name + extras.get(name, "") + specifiers_of(fact), fact.file, fact.line)
        if name in listing.direct and name not in built_by_conda:
            not_understood.append(f"{fact.file}:{fact.line}: {name} does not come from an index, and was left out")
        elif fact.conda and not is_on_pypi(fact):
            native.append(wish)
        else:
            requirements.append(replace(wish, index=listing.served_by.get(name)))
    return WishList(
        file=target.source.path,
        kind=listing.kind,
        requirements=_in_order(requirements),
        constraints=_of_table(declared, Table("constraint")),
        overrides=_of_table(declared, Table("override")),
        direct=tuple(wish for wish in addressed if _REMOTE.search(wish.text)),
        local=tuple(wish for wish in addressed if not _REMOTE.search(wish.text)),
        native=_in_order(native),
        extras={table.name: _of_table(declared, table) for table in _extra_tables(declared)},
        indexes=tuple(dict.fromkeys(index for index in listing.declared.indexes if index.role != "channel")),
        python=_python_range(target.stated_python),
        own_name=normalize(listing.name),
        is_complete=listing.complete,
        not_understood=tuple(dict.fromkeys(not_understood)),
    )


def specifiers_of(fact: Fact) -> str:
    """Empty for any version, and for alternatives that PEP 440 cannot write."""
    if fact.version:
        return f"=={fact.version}"
    if fact.versions == ANY_VERSION:
        return ""
    if fact.text[:1] in "<>=!~" and parse_requirement(f"name{fact.text}"):
        return fact.text
    if re.fullmatch(r"[\d.]+", fact.text):
        return f"=={fact.text}.*"
    return str(fact.versions.to_specifier_set() or "")


def _python_range(python: Fact | None) -> str:
    """A pin on one patch release stands for its series, since wheels are built for a series."""
    return re.sub(r"^(==\d+\.\d+)\.\d+(\.\*)?$", r"\1.*", specifiers_of(python)) if python else ""


def _is_as_written(dependency: Dependency, fact: Fact | None) -> bool:
    if dependency.address or dependency.by_conda or (fact and fact.conda):
        return False
    requirement = parse_requirement(dependency.text)
    return requirement is not None and not requirement.url


def _wish(dependency: Dependency, text: str) -> Wish:
    return Wish(dependency.name, text, dependency.file, dependency.line, dependency.index)


def _in_order(wishes: Iterable[Wish]) -> tuple[Wish, ...]:
    return tuple(sorted(dict.fromkeys(wishes), key=lambda wish: (wish.file or "", wish.line or 0, wish.name)))


def _extra_tables(declared: Iterable[Dependency]) -> list[Table]:
    return list(dict.fromkeys(each.table for each in declared if each.table.kind == "extra"))


def _of_table(declared: Iterable[Dependency], table: Table) -> tuple[Wish, ...]:
    return tuple(_wish(each, each.text) for each in declared if each.table == table and _is_as_written(each, None))
