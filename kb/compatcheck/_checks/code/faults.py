"""What reading code can show: something that is lacking, and the chain of imports that asks for it."""

from __future__ import annotations

import builtins
import os
from collections.abc import Iterable
from typing import Literal, NamedTuple

from compatcheck._model.facts import Certainty

LackKind = Literal["module", "name", "keyword", "extension", "call", "refusal"]


class Lack(NamedTuple):
    """`owner` has no `name`. `library` is the distribution at fault, if one is known, and `basis` is what showed it.

    An `extension` was built for NumPy 1. A `call` is one that the library refuses. In a `refusal`, the module `owner`
    raises an error, and `name` is its message. `record` is the id of the record that lists the name.
    """

    kind: LackKind
    owner: str
    name: str
    library: str | None
    basis: Literal["files", "history", "record", "providers"] = "files"
    certainty: Certainty = "sure"
    record: str = ""

    @property
    def dotted(self) -> str:
        return f"{self.owner}({self.name}=)" if self.kind == "keyword" else f"{self.owner}.{self.name}".lstrip(".")


class Site(NamedTuple):
    """A line of a module. `distribution` is None for the user's own code."""

    module: str
    file: str
    line: int
    distribution: str | None

    @property
    def shown(self) -> str:
        """The module's name, or the file's for a script, whose module is named by its path."""
        return os.path.basename(self.file) if "/" in self.module else self.module


class Fault(NamedTuple):
    """`chain` begins with the line that fails, and goes out through the imports that lead to it."""

    lack: Lack
    exception: str
    chain: tuple[Site, ...]


def catches(handled: Iterable[str], exception: str) -> bool | None:
    """Whether a handler for these classes takes an exception. None where a class that is not built in may decide."""
    raised = getattr(builtins, exception, None)
    answer: bool | None = False
    for name in handled:
        caught = getattr(builtins, name, None)
        if name in (exception, "Exception", "BaseException"):
            return True
        if not (isinstance(raised, type) and isinstance(caught, type)):
            answer = None
        elif issubclass(raised, caught):
            return True
    return answer
