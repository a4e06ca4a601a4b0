"""Expressions: those simple enough to be worked out later, and the dotted names that one is sure to read."""

from __future__ import annotations

import ast
from collections.abc import Container

from compatcheck._inputs.source.steps import Branch, Constant, Dotted, Expression, Operation, Read, Step

_COMPARISONS: dict[type[ast.cmpop], str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
}
_MOST_OPERANDS = 6
_GUARD_WORDS = ("version", "hasattr", "available", "has_", "have_", "installed", "find_spec", "legacy", "py2", "py3")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def dotted(node: ast.AST) -> tuple[str, ...] | None:
    """The parts of a name such as `np.linalg.norm`; None for any other expression."""
    parts = []
    while type(node) is ast.Attribute:
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if type(node) is ast.Name else None


def last_name(node: ast.AST | None) -> str:
    """The last name in what is read or called: `norm` for `np.linalg.norm(x)`. Empty if there is none."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def is_guard(test: ast.expr) -> bool:
    """Whether a test seems to choose between releases of a library, so that either branch may be meant for another."""
    names = (last_name(node).lower() for node in ast.walk(test))
    return any(word in name for name in names for word in _GUARD_WORDS)


def expression_of(node: ast.expr | None) -> Expression:
    if isinstance(node, ast.Constant):
        return Constant(node.value) if node.value is None or isinstance(node.value, str | int) else None
    if isinstance(node, ast.Name | ast.Attribute) and (parts := dotted(node)):
        return Dotted(parts)
    if isinstance(node, ast.BoolOp):
        return Operation("and" if isinstance(node.op, ast.And) else "or", tuple(map(expression_of, node.values)))
    operator, operands = _parts_of(node)
    if not operator or len(operands) > _MOST_OPERANDS:
        return None
    expressions = tuple(map(expression_of, operands))
    return None if None in expressions else Operation(operator, expressions)


def _parts_of(node: ast.expr | None) -> tuple[str, list[ast.expr]]:
    """An operation's operator and operands. The operator is empty for one that is not followed."""
    match node:
        case ast.Call(keywords=[]):
            return "call", [node.func, *node.args]
        case ast.Tuple() | ast.List() | ast.Set():
            return "tuple", node.elts
        case ast.Compare(ops=[comparison]):
            return _COMPARISONS[type(comparison)], [node.left, *node.comparators]
        case ast.UnaryOp(op=ast.Not()):
            return "not", [node.operand]
        case ast.Attribute():
            return "attribute", [node.value, ast.Constant(node.attr)]
        case ast.Subscript(slice=ast.Slice(lower=None | ast.Constant(value=0), upper=ast.Constant() as end, step=None)):
            return "slice", [node.value, end]
        case ast.Subscript(slice=ast.Constant(value=int())):
            return "item", [node.value, node.slice]
    return "", []


def reads_in(node: ast.AST, imported: Container[str], *, whole: bool, in_annotation: bool = False) -> list[Step]:
    """The reads of imported names that evaluating an expression is sure to make. With `whole`, also those it may."""
    found: list[Step] = []
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if type(node) is ast.Constant or type(node) is ast.Name:
            continue
        called = node if type(node) is ast.Call else None
        target = called.func if called else node
        if isinstance(target, ast.Attribute | ast.Name) and (parts := dotted(target)):
            keywords = tuple(keyword.arg for keyword in called.keywords if keyword.arg) if called else None
            if parts[0] in imported and (len(parts) > 1 or keywords):
                found.append(Read(target.lineno, parts, keywords, in_annotation))
            if called:
                waiting += [*(keyword.value for keyword in reversed(called.keywords)), *reversed(called.args)]
        elif isinstance(node, (ast.BoolOp, ast.IfExp, ast.Lambda, *_COMPREHENSIONS)):
            sure, unsure = _split(node)
            waiting += sure
            if whole:
                found.append(_maybe(node, unsure, imported))
        else:
            waiting += reversed(list(ast.iter_child_nodes(node)))
    return found


def _split(node: ast.expr) -> tuple[list[ast.expr], list[ast.AST]]:
    """The parts of a conditional expression that are always evaluated, and the rest."""
    if isinstance(node, ast.BoolOp):
        return node.values[:1], [*node.values[1:]]
    if isinstance(node, ast.IfExp):
        return [node.test], [node.body, node.orelse]
    if isinstance(node, _COMPREHENSIONS):
        return [node.generators[0].iter], list(ast.iter_child_nodes(node))
    return [], list(ast.iter_child_nodes(node))


def _maybe(node: ast.expr, parts: list[ast.AST], imported: Container[str]) -> Branch:
    inner = list(ast.walk(node))
    own = {each.arg for each in inner if isinstance(each, ast.arg)}
    own |= {each.id for each in inner if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    visible = {each.id for each in inner if isinstance(each, ast.Name) and each.id in imported} - own
    body = tuple(step for part in parts for step in reads_in(part, visible, whole=True))
    return Branch(None, body, (), isinstance(node, ast.BoolOp | ast.IfExp) and is_guard(node))
