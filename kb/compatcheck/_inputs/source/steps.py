"""What a source file is reduced to: the names that it may hold, and the steps that it takes in order.

A summary depends on the file's text alone. Whatever hangs on the environment stays an expression.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple


class Constant(NamedTuple):
    value: object


class Dotted(NamedTuple):
    """A name and the attributes that follow it."""

    parts: tuple[str, ...]


class Operation(NamedTuple):
    """`operator` is a comparison as Python spells it, or: not, and, or, tuple, slice, item, attribute, call."""

    operator: str
    operands: tuple[Expression, ...]


Expression = Constant | Dotted | Operation | None
"""None stands for whatever is too involved to be worked out."""


class Import(NamedTuple):
    """`import module`, or `import module as alias`."""

    line: int
    module: str
    alias: str | None


class ImportFrom(NamedTuple):
    """`names` pairs each name with what it is bound to. `level` counts the leading dots."""

    line: int
    level: int
    module: str
    names: tuple[tuple[str, str], ...]


class Read(NamedTuple):
    """A dotted name that begins with something imported. `keywords` is None unless it is called."""

    line: int
    parts: tuple[str, ...]
    keywords: tuple[str, ...] | None
    in_annotation: bool


class Assign(NamedTuple):
    name: str
    value: Expression


class Raise(NamedTuple):
    """`exception` is the name of the class, and is empty where the one being handled is raised again."""

    line: int
    exception: str
    message: str


class MayRaise(NamedTuple):
    """Inside `try`: code that cannot be followed, after which nothing in that block is sure to run."""


class Branch(NamedTuple):
    """An `if`, or with no `test` any code that may not run. `is_guard` marks a test of versions or features."""

    test: Expression
    body: tuple[Step, ...]
    otherwise: tuple[Step, ...]
    is_guard: bool


class Handler(NamedTuple):
    exceptions: tuple[str, ...]
    body: tuple[Step, ...]


class Try(NamedTuple):
    body: tuple[Step, ...]
    handlers: tuple[Handler, ...]
    otherwise: tuple[Step, ...]


class ClassBody(NamedTuple):
    body: tuple[Step, ...]


class Function(NamedTuple):
    """Only in a summary of the whole file. `own_names` are its parameters and local variables."""

    own_names: tuple[str, ...]
    body: tuple[Step, ...]


Step = Import | ImportFrom | Read | Assign | Raise | MayRaise | Branch | Try | ClassBody | Function

Openness = Literal["closed", "lazy", "open"]
"""A `closed` module holds only its `names`. A `lazy` one loads more from its own package. An `open` one holds any."""


class Summary(NamedTuple):
    """One file. Only `steps` tells what surely happens; all the rest errs toward what may exist.

    `stars` are its `import *`, and `exported` is its `__all__` where that is written out. `declared` gives the origin
    of each name that is imported for type checkers only. `forwards` names the modules that `__getattr__` draws on.
    `meddles` lists what it may change of the import system. `unread` says why it could not be read, if so.
    """

    names: frozenset[str] = frozenset()
    openness: Openness = "open"
    stars: tuple[tuple[int, str], ...] = ()
    exported: frozenset[str] | None = None
    declared: Mapping[str, tuple[int, str, str]] = {}
    forwards: frozenset[str] = frozenset()
    meddles: frozenset[str] = frozenset()
    steps: tuple[Step, ...] = ()
    unread: Literal["", "syntax", "size"] = ""


def flattened(steps: Iterable[Step]) -> Iterator[Step]:
    """The steps of one scope, on every branch."""
    for step in steps:
        if isinstance(step, Branch):
            yield from flattened(step.body + step.otherwise)
        elif isinstance(step, Try):
            yield from flattened(step.body + step.otherwise)
            for handler in step.handlers:
                yield from flattened(handler.body)
        else:
            yield step


def bound_by(steps: Iterable[Step]) -> Iterator[str]:
    """The names that these steps may bind in their own scope. A star import gives `*`."""
    for step in flattened(steps):
        if isinstance(step, Assign):
            yield step.name
        elif isinstance(step, Import):
            yield step.alias or step.module.partition(".")[0]
        elif isinstance(step, ImportFrom):
            yield from (alias for _, alias in step.names)
