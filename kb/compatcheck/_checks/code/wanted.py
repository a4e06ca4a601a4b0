"""Which installed distributions someone asked for, as against those that came along."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from compatcheck._checks.requirements import declared_requirements
from compatcheck._model.clause import name_in, normalize
from compatcheck._model.facts import Installation

_EXTRA = re.compile(r"""extra\s*==\s*["']([\w.-]+)""")


class Wanted:
    """`requires` gives what each distribution requires here, with the extras that others ask of it.

    `marks_tell` is False where the installer's marks on requested packages mean nothing: uv and conda mark them all,
    and so does an install from a full list.
    """

    def __init__(self, installation: Installation) -> None:
        self._distributions = distributions = installation.distributions
        self.requires: dict[str, set[str]] = defaultdict(set)
        for name, wish in declared_requirements(installation):
            wished, extras = normalize(wish.name), set(map(normalize, wish.extras))
            self.requires[name].add(wished)
            if extras and wished in distributions:
                optional = (
                    text
                    for text in distributions[wished].requires
                    if extras & set(map(normalize, _EXTRA.findall(text)))
                )
                self.requires[wished].update(map(name_in, optional))
        self._required = {wished for name, wishes in self.requires.items() for wished in wishes if wished != name}
        marked = {name for name, each in distributions.items() if each.requested}
        self.marks_tell = bool(marked) and 2 * len(marked & self._required) <= len(
            self._required & distributions.keys()
        )

    def names(self) -> list[str]:
        """Those that are marked, that nothing requires, or that only require each other."""
        found = {
            name
            for name, each in self._distributions.items()
            if name not in self._required or (self.marks_tell and each.requested)
        }
        brings = {name: self._brought_by([name]) for name in self._distributions.keys() - self._brought_by(found)}
        in_a_ring = (name for name in brings if all(other in brings[name] for other in brings if name in brings[other]))
        return sorted({*found, *in_a_ring})

    def _brought_by(self, names: Iterable[str]) -> set[str]:
        waiting = list(names)
        brought = set(waiting)
        for name in waiting:
            new = self.requires[name] - brought
            brought |= new
            waiting += new
        return brought
