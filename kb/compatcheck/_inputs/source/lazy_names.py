"""Which names a module's `__getattr__` can answer."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from compatcheck._inputs.source.expressions import dotted, last_name

Names = set[str] | None
"""None stands for any name."""


def literal_strings(node: ast.expr | None) -> Names:
    """The items of a list, tuple or set of strings, or the keys of a dictionary, if they are all written out."""
    if isinstance(node, ast.Call) and last_name(node) in ("frozenset", "set", "tuple", "list") and len(node.args) == 1:
        node = node.args[0]
    if not isinstance(node, ast.List | ast.Tuple | ast.Set | ast.Dict):
        return None
    items = node.keys if isinstance(node, ast.Dict) else node.elts
    strings = [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
    return set(strings) if len(strings) == len(items) else None


def top_level(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """The statements of a module, on every branch."""
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            for block in ("body", "orelse", "handlers", "finalbody"):
                yield from top_level(getattr(node, block, ()))


def table_named(name: str, tree: ast.Module, source: str) -> Names:
    """The strings in a top-level collection, if each assignment writes them out and nothing else adds to it."""
    if re.search(rf"{name}(?:\[[^\n]*\] *=[^=]|\.(?:add|append|extend|insert|setdefault|update)\b)", source):
        return None
    found: Names = None
    for node in top_level(tree.body):
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if any(dotted(part) == (name,) for target in targets for part in getattr(target, "elts", [target])):
                strings = literal_strings(node.value)
                if strings is None:
                    return None
                found = strings | (found or set())
    return found


class Getattr:
    """One `def __getattr__(name)` of a module."""

    def __init__(self, function: ast.FunctionDef, tree: ast.Module, source: str) -> None:
        self._function, self._tree, self._source = function, tree, source
        parameters = [*function.args.posonlyargs, *function.args.args]
        self._wanted = (parameters[0].arg,) if parameters else ()

    def answers(self) -> Names:
        """The names for which it can return."""
        nodes = ast.walk(self._function)
        if any(isinstance(getattr(node, "ctx", None), ast.Store) and dotted(node) == self._wanted for node in nodes):
            return None
        returning, going_on = self._through(self._function.body, None)
        return _union(returning, going_on)

    def draws_on(self) -> set[str]:
        """The modules that it imports, and the variables whose attributes it hands on. `*` if it builds on the name."""
        found = set()
        for node in ast.walk(self._function):
            match node:
                case ast.Import(names=aliases):
                    found |= {alias.name for alias in aliases}
                case ast.ImportFrom(level=0, module=str(module)):
                    found.add(module)
                case ast.Call(func=ast.Name(id="getattr" | "import_module"), args=[first, *_]):
                    text = first.value if isinstance(first, ast.Constant) else ".".join(dotted(first) or ())
                    found.add(str(text))
                case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                    found |= {"*"} if (name,) == self._wanted else set()
        return found - {""}

    def _through(self, body: Sequence[ast.stmt], arriving: Names) -> tuple[Names, Names]:
        """Of the names that arrive at a block, those that may return from it and those that may go on after it."""
        returning: Names = set()
        for node in body:
            if isinstance(node, ast.Raise):
                return returning, set()
            if isinstance(node, ast.Return):
                return _union(returning, arriving), set()
            if isinstance(node, ast.If):
                passing, failing = self._split(node.test, arriving)
                taken, other = self._through(node.body, passing), self._through(node.orelse, failing)
                returning, arriving = _union(returning, taken[0], other[0]), _union(taken[1], other[1])
            elif any(isinstance(inner, ast.Return) for inner in ast.walk(node)):
                returning = _union(returning, arriving)
        return returning, arriving

    def _split(self, test: ast.expr, arriving: Names) -> tuple[Names, Names]:
        """The names that may pass a test, and those that may fail it."""
        match test:
            case ast.BoolOp(op=ast.And(), values=[first, *_]):
                return self._split(first, arriving)[0], arriving
            case ast.BoolOp(op=ast.Or(), values=parts):
                return _union(*(self._split(part, arriving)[0] for part in parts)), arriving
            case ast.Compare(left=left, ops=[operator], comparators=[right]) if dotted(left) == self._wanted:
                listed = self._listed(operator, right)
                if listed is not None:
                    inside = listed if arriving is None else listed & arriving
                    outside = None if arriving is None else arriving - listed
                    return (inside, outside) if isinstance(operator, ast.Eq | ast.In) else (outside, inside)
        return arriving, arriving

    def _listed(self, operator: ast.cmpop, node: ast.expr) -> Names:
        if isinstance(operator, ast.Eq | ast.NotEq):
            return {str(node.value)} if isinstance(node, ast.Constant) else None
        if not isinstance(operator, ast.In | ast.NotIn):
            return None
        # An empty table is filled from elsewhere.
        return (
            table_named(node.id, self._tree, self._source) if isinstance(node, ast.Name) else literal_strings(node)
        ) or None


def _union(*sets: Names) -> Names:
    known = [each for each in sets if each is not None]
    return set().union(*known) if len(known) == len(sets) else None
