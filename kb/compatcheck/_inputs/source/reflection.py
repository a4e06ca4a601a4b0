"""How a module may come to hold names that no statement of its own binds."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from compatcheck._inputs.source.expressions import dotted, last_name
from compatcheck._inputs.source.lazy_names import literal_strings

_ONLY_READ_BY = frozenset({"__import__", "dict", "dir", "eval", "frozenset", "len", "list", "set", "sorted", "tuple"})
_READING_METHODS = frozenset({"copy", "get", "items", "keys", "pop", "values"})
# A function that is given the module's name could fill the module. These are known to want it as a label.
_TAKES_A_LABEL = re.compile(
    r"log|warn|test|version|distribution|resource|files|get_data|format|escape|join|print|tracer|meter|_path$|namespace$|"
    r"^(getattr|hasattr|Blueprint|Flask|\w+Error)$",
    re.IGNORECASE,
)
_HINTS = ("globals()", "locals()", "vars()", "exec(", "__name__", ":=", "global_enum")
_PLAINLY_HARMLESS = re.compile(r"""(?:[Ll]ogger\((?:name=)?|\.)__name__|__name__ [=!]= ["']|\{__name__""")


@dataclass
class Reflection:
    """`names` are bound by means that could be followed. The module is `open` if others could not.

    It is `replaced` if it puts another object in its place, or changes its own class.
    """

    names: set[str] = field(default_factory=set)
    open: bool = False
    replaced: bool = False


def reflection_in(tree: ast.Module, text: str) -> Reflection:
    """`text` is what the tree was parsed from. Most files show by it that they need no closer look."""
    found = Reflection()
    if "__name__" in text:
        text = _PLAINLY_HARMLESS.sub("", text)
    if any(hint in text for hint in _HINTS):
        for node, above in _with_ancestors(tree, text):
            _note(node, above, found)
    return found


def _with_ancestors(tree: ast.Module, text: str) -> Iterator[tuple[ast.AST, tuple[ast.AST, ...]]]:
    """The nodes of each statement that holds a hint, with their ancestors, innermost first."""
    present = [hint for hint in _HINTS if hint in text]
    hinted = [number for number, line in enumerate(text.split("\n"), 1) for hint in present if hint in line]
    waiting: list[tuple[ast.AST, tuple[ast.AST, ...]]] = [(tree, ())]
    while waiting:
        node, above = waiting.pop()
        if isinstance(node, ast.stmt):
            first = min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])
            if not any(first <= number <= (node.end_lineno or number) for number in hinted):
                continue
        yield node, above
        waiting += [(child, (node, *above)) for child in ast.iter_child_nodes(node)]


def _note(node: ast.AST, above: tuple[ast.AST, ...], found: Reflection) -> None:
    at_top = not any(isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) for each in above)
    match node:
        case ast.NamedExpr(target=ast.Name(id=name)):
            found.names.add(name)
        case ast.Call(func=ast.Name(id="globals" | "locals" | "vars" as name), args=[]) if at_top or name == "globals":
            _note_namespace(node, above, found)
        case ast.Call(func=ast.Name(id="exec"), args=[_]) if at_top:
            found.open = True
        case ast.Name(id="__name__"):
            _note_own_name(above, found, at_top=at_top)
        case ast.Name(id="global_enum") | ast.Attribute(attr="global_enum"):
            found.open = True


def _note_namespace(node: ast.AST, above: tuple[ast.AST, ...], found: Reflection) -> None:
    """Take in one use of the module's own dictionary."""
    match above[0]:
        case ast.Subscript(ctx=ast.Store(), slice=key):
            keys = _values_of(key, above)
            found.names |= keys or set()
            found.open |= keys is None
        case ast.Subscript() | ast.Compare() | ast.For() | ast.comprehension() | ast.Starred() | ast.BinOp():
            pass
        case ast.Attribute(attr=method) if method in _READING_METHODS:
            pass
        case ast.Call() as call if last_name(call) in _ONLY_READ_BY:
            pass
        case _:
            found.open = True


def _values_of(key: ast.expr, above: tuple[ast.AST, ...]) -> set[str] | None:
    """The names that a key may stand for. The argument of `__getattr__` adds none to those that it answers."""
    if isinstance(key, ast.Constant):
        return {str(key.value)}
    for outer in above:
        if isinstance(outer, ast.For) and dotted(outer.target) == dotted(key):
            return literal_strings(outer.iter)
        if isinstance(outer, ast.FunctionDef) and outer.name == "__getattr__":
            return set() if dotted(key) in [(each.arg,) for each in outer.args.args] else None
    return None


def _note_own_name(above: tuple[ast.AST, ...], found: Reflection, *, at_top: bool) -> None:
    """Take in one use of `__name__`: to reach the module in `sys.modules`, or to hand it to a function."""
    match above:
        case [ast.Subscript(ctx=ast.Store(), value=table), *_] if last_name(table) == "modules":
            found.replaced = True
        case [ast.Subscript(value=table), user, *_] if last_name(table) == "modules":
            if isinstance(user, ast.Attribute) and user.attr == "__class__":
                found.replaced = True
            elif last_name(user) not in ("getattr", "hasattr", "dir", "getmembers"):
                found.open = True
        case [ast.Call(func=function), *_] if dotted(function) == ("sys", "modules", "get"):
            found.open = True
        case [ast.Call() as call, *outer] | [ast.keyword(), ast.Call() as call, *outer] if at_top:
            found.open |= not _TAKES_A_LABEL.search(last_name(call)) and not _makes_a_loader(outer)


def _makes_a_loader(above: list[ast.AST]) -> bool:
    """Whether a call's result becomes `__getattr__` or takes the module's place, which are judged by themselves."""
    assignment = next((each for each in above if isinstance(each, ast.Assign)), None)
    parts = ast.walk(assignment.targets[0]) if assignment else ()
    return any(last_name(part) in ("__getattr__", "modules") for part in parts)
