"""The arguments that a setup.py gives to `setup()`, worked out from its syntax. The file is never run.

Only strings, lists and tables are followed. Anything else is unknown, and so is whatever is made from it or is changed
under a condition that cannot be decided.
"""

from __future__ import annotations

import ast
import operator
import re
import warnings
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from compatcheck._inputs.lockfiles.setup_values import (
    CHANGING_METHODS,
    UNKNOWN,
    Library,
    Opaque,
    TooLong,
    Unknown,
    is_known,
    items_of,
    spoil,
)
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.errors import InputError

_MAX_CALL_DEPTH = 12
_FAILURES = (Unknown, LookupError, TypeError, ValueError, AttributeError, OverflowError, re.error, InputError)
_COMPARISONS: dict[type, Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}

_Jump = Literal["break", "continue", "return"] | None


@dataclass
class SetupCall:
    """`arguments` has the key UNKNOWN if there may be more. `lines` gives each keyword's, and under "" the call's."""

    arguments: dict[object, object]
    lines: dict[str, int]
    places: dict[str, tuple[Path, int | None]]


@dataclass
class _Frame:
    """The names of one call. After a jump that may or may not be taken, the rest of it is `in_doubt`."""

    names: ChainMap[str, Any]
    result: object = None
    yielded: list[object] = field(default_factory=list)
    in_doubt: bool = False
    doubt_at_entry: int = 0


@dataclass(frozen=True, eq=False)
class _Function:
    node: ast.FunctionDef | ast.Lambda
    names: ChainMap[str, Any]


def setup_call(source: Source, target: Target) -> SetupCall | None:
    """None if no call is found."""
    reader = _Reader(source, target)
    try:
        with warnings.catch_warnings(action="ignore"):
            reader.block(ast.parse(source.text).body)
    except SyntaxError as error:
        raise source.error("is not valid Python 3", error.lineno) from None
    except (TooLong, RecursionError, MemoryError):
        raise source.error("computes too much, or nests too deeply, to be read without running it") from None
    return reader.found


class _Reader:
    def __init__(self, source: Source, target: Target) -> None:
        self.found: SetupCall | None = None
        self._path = source.path
        self._library = Library(source.path.parent.absolute(), target)
        self._frames = [_Frame(ChainMap({"__name__": "__main__", "__file__": str(source.path.absolute())}))]
        self._doubts = self._unknowns = self._missing_files = 0

    @property
    def _frame(self) -> _Frame:
        return self._frames[-1]

    @property
    def _in_doubt(self) -> bool:
        """Whether the statement at hand may be skipped by the function that holds it."""
        return self._frame.in_doubt or self._doubts > self._frame.doubt_at_entry

    @contextmanager
    def _doubting(self) -> Iterator[None]:
        self._doubts += 1
        yield
        self._doubts -= 1

    def block(self, statements: Sequence[ast.stmt]) -> _Jump:
        return next(filter(None, map(self._statement, statements)), None)

    def _statement(self, node: ast.stmt) -> _Jump:
        self._library.spend()
        match node:
            case ast.Expr(value):
                self._value(value)
            case ast.Assign(targets, value):
                assigned = self._value(value)
                for target in targets:
                    self._assign(target, assigned)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value))
            case ast.AugAssign():
                self._augment(node)
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef(name):
                self._frame.names[name] = _Function(node, self._frame.names)
            case ast.If():
                return self._branch(node)
            case ast.For():
                return self._loop(node)
            case ast.Try():
                return self._attempt(node)
            case ast.With(items, body):
                for item in items:
                    self._assign(item.optional_vars, self._value(item.context_expr))
                return self.block(body)
            case ast.While(body=body):
                self._perhaps(body)
            case ast.Match(cases=cases):
                self._perhaps([statement for case in cases for statement in case.body])
            case ast.Delete(targets):
                for target in targets:
                    self._assign(target, UNKNOWN)
            case ast.Global(names):
                self._frames[0].names.update(dict.fromkeys(names, UNKNOWN))
            case ast.Return(value):
                self._frame.result = UNKNOWN if self._in_doubt else self._value(value)
                return "return"
            case ast.Break():
                return "break"
            case ast.Continue():
                return "continue"
        return None

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        self._unknowns += 1
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                self._frame.names[alias.asname or alias.name] = self._library.named(f"{node.module}.{alias.name}")
            else:
                top = alias.name.partition(".")[0]
                self._frame.names[alias.asname or top] = Opaque(alias.name if alias.asname else top)

    def _perhaps(self, statements: Sequence[ast.stmt]) -> None:
        with self._doubting():
            if self.block(statements):
                self._frame.in_doubt = True

    def _branch(self, node: ast.If) -> _Jump:
        test = self._value(node.test)
        if is_known(test):
            return self.block(node.body if test else node.orelse)
        self._perhaps(node.body)
        self._perhaps(node.orelse)
        return None

    def _loop(self, node: ast.For) -> _Jump:
        for item in items_of(self._value(node.iter)):
            self._assign(node.target, item)
            if item is UNKNOWN:
                self._perhaps(node.body)
            elif (jump := self.block(node.body)) in ("break", "return"):
                return "return" if jump == "return" else None
        return self.block(node.orelse)

    def _attempt(self, node: ast.Try) -> _Jump:
        """A handler is taken if a file was missing, and may be if the body did anything that is not known."""
        unknowns, missing_files = self._unknowns, self._missing_files
        jump = self.block(node.body)
        if self._missing_files > missing_files and node.handlers:
            jump = self.block(node.handlers[0].body)
        elif self._unknowns > unknowns:
            for statements in (*(handler.body for handler in node.handlers), node.orelse):
                self._perhaps(statements)
        else:
            jump = jump or self.block(node.orelse)
        return self.block(node.finalbody) or jump

    def _assign(self, target: ast.expr | None, value: object, *, surely: bool = False) -> None:
        if self._in_doubt and not surely:
            value = UNKNOWN
        match target:
            case ast.Name(name):
                self._frame.names[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                values = items_of(value)
                for place, part in enumerate(parts):
                    self._assign(part, values[place] if len(values) == len(parts) else UNKNOWN, surely=surely)
            case ast.Starred(inner):
                self._assign(inner, UNKNOWN)
            case ast.Subscript(holder, index):
                table, key = self._value(holder), self._value(index)
                if isinstance(table, dict) and isinstance(key, str):
                    table[key] = UNKNOWN if self._doubts else value
                else:
                    spoil(table)

    def _augment(self, node: ast.AugAssign) -> None:
        current = self._value(node.target)
        if isinstance(current, list) and isinstance(node.op, ast.Add):
            added = [UNKNOWN] if self._doubts or self._in_doubt else items_of(self._value(node.value))
            self._library.spend(len(added))
            current += added
        else:
            self._assign(node.target, self._value(ast.BinOp(node.target, node.op, node.value)))

    def _value(self, node: ast.expr | None) -> Any:
        self._library.spend()
        try:
            return self._evaluate(node) if node else None
        except FileNotFoundError:
            self._missing_files += 1
        except _FAILURES:
            self._unknowns += 1
        return UNKNOWN

    def _known(self, node: ast.expr | None) -> Any:
        value = self._value(node)
        if not self._library.weigh(value):
            raise Unknown
        return value

    def _evaluate(self, node: ast.expr) -> object:
        match node:
            case ast.Constant(constant):
                if isinstance(constant, str):
                    self._library.places.setdefault(constant.strip(), (self._path, node.lineno))
                return constant
            case ast.Name(name):
                return self._frame.names.get(name, Opaque(name))
            case ast.List(parts):
                return self._items(parts)
            case ast.Tuple(parts):
                return tuple(self._items(parts))
            case ast.Set(parts):
                return self._library.call("set", [self._items(parts)], {})
            case ast.Dict(keys, values):
                return self._table([None if key is None else self._key(key) for key in keys], values)
            case ast.JoinedStr(parts):
                return "".join(self._library.text(self._known(part)) for part in parts)
            case ast.FormattedValue(value, -1, None):
                return self._value(value)
            case ast.Attribute(value, name):
                return self._library.attribute(self._value(value), name)
            case ast.Subscript(value, index):
                return self._value(value)[self._known(index)]
            case ast.Slice(lower, upper, step):
                return slice(self._known(lower), self._known(upper), self._known(step))
            case ast.BinOp(left, operation, right):
                return self._combined(self._value(left), operation, self._value(right))
            case ast.UnaryOp(ast.Not() | ast.USub() as operation, value):
                return not self._known(value) if isinstance(operation, ast.Not) else -self._known(value)
            case ast.BoolOp(operation, values):
                for part in values[:-1]:
                    if bool(first := self._known(part)) == isinstance(operation, ast.Or):
                        return first
                return self._value(values[-1])
            case ast.Compare(left, [comparison], [right]):
                return _COMPARISONS[type(comparison)](self._known(left), self._known(right))
            case ast.IfExp(test, body, otherwise):
                return self._value(body if self._known(test) else otherwise)
            case ast.NamedExpr(target, value):
                self._assign(target, result := self._value(value))
                return result
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops) | ast.SetComp(item, loops):
                return self._comprehension(loops, lambda: self._value(item), UNKNOWN)
            case ast.DictComp(key, value, loops):
                return dict(self._comprehension(loops, lambda: (self._key(key), self._value(value)), (UNKNOWN,) * 2))
            case ast.Lambda():
                return _Function(node, self._frame.names)
            case ast.Yield(value) | ast.YieldFrom(value):
                given = UNKNOWN if self._in_doubt else self._value(value)
                self._frame.yielded += [given] if isinstance(node, ast.Yield) else items_of(given)
                return None
            case ast.Call():
                return self._call(node)
        raise Unknown

    def _key(self, node: ast.expr) -> object:
        key = self._value(node)
        return key if isinstance(key, str | int) else UNKNOWN

    def _items(self, parts: Sequence[ast.expr]) -> list[Any]:
        items = []
        for part in parts:
            added = items_of(self._value(part.value)) if isinstance(part, ast.Starred) else [self._value(part)]
            self._library.spend(len(added))
            items += added
        return items

    def _table(self, keys: Sequence[object], values: Sequence[ast.expr]) -> dict[Any, Any]:
        """A key of None stands for `**`."""
        table: dict[Any, Any] = {}
        for key, value in zip(keys, map(self._value, values), strict=True):
            added: dict[Any, Any] = (
                {key: value} if key is not None else value if isinstance(value, dict) else {UNKNOWN: UNKNOWN}
            )
            self._library.spend(len(added))
            table |= added
        return table

    def _combined(self, left: Any, operation: ast.operator, right: Any) -> object:
        self._library.weigh(left, right)
        match operation:
            case ast.Add() if isinstance(left, list) or isinstance(right, list):
                return items_of(left) + items_of(right)
            case ast.Add() if isinstance(left, str | tuple):
                return left + right
            case ast.Div() if isinstance(left, Path):
                return left / right
            case ast.Mod() if isinstance(left, str):
                return self._library.percent(left, right)
            case ast.BitOr() if isinstance(left, dict | set):
                return left | right
        raise Unknown

    def _comprehension(self, loops: Sequence[ast.comprehension], made: Callable[[], Any], unknown: object) -> list[Any]:
        if not loops:
            return [made()]
        frame, results = self._frame, []
        items = items_of(self._value(loops[0].iter))
        frame.names = frame.names.new_child()
        for item in items:
            self._assign(loops[0].target, item, surely=True)
            refusal = next((test for test in map(self._value, loops[0].ifs) if not (is_known(test) and test)), True)
            if item is UNKNOWN or not is_known(refusal):
                results.append(unknown)
            elif refusal:
                results += self._comprehension(loops[1:], made, unknown)
        frame.names = frame.names.parents
        return results

    def _call(self, node: ast.Call) -> object:
        arguments = self._items(node.args)
        keywords = self._table([each.arg for each in node.keywords], [each.value for each in node.keywords])
        if isinstance(node.func, ast.Attribute):
            holder = self._value(node.func.value)
            if is_known(holder):
                return self._method(holder, node.func.attr, arguments, keywords)
            function = Opaque(f"{holder.name}.{node.func.attr}")
        else:
            function = self._value(node.func)
        if isinstance(function, Opaque) and function.name.rpartition(".")[2] == "setup":
            lines = {"": node.lineno, **{each.arg: each.lineno for each in node.keywords if each.arg}}
            if self.found and self._doubts:
                keywords = {UNKNOWN: UNKNOWN}
            self.found = SetupCall(keywords, lines, self._library.places)
            return None
        return self._apply(function, arguments, keywords)

    def _method(self, holder: object, name: str, arguments: list[Any], keywords: dict[str, Any]) -> object:
        if name not in CHANGING_METHODS:
            return self._library.method(holder, name, arguments, keywords)
        if not (self._doubts or self._in_doubt):
            try:
                return self._library.method(holder, name, arguments, keywords)
            except _FAILURES:
                pass
        if isinstance(holder, dict) and name == "update" and all(isinstance(each, dict) for each in arguments):
            holder.update({key: UNKNOWN for table in (*arguments, keywords) for key in table})
        else:
            spoil(holder)
        raise Unknown

    def _apply(self, function: object, arguments: list[Any], keywords: dict[str, Any]) -> object:
        if isinstance(function, _Function) and len(self._frames) < _MAX_CALL_DEPTH:
            return self._enter(function, arguments, keywords)
        name = function.name if isinstance(function, Opaque) else ""
        if name in ("map", "filter"):
            return self._each(name, *arguments)
        if name.startswith("str."):
            return self._library.method(arguments[0], name.removeprefix("str."), arguments[1:], keywords)
        if self._library.knows(name):
            return self._library.call(name, arguments, keywords)
        for argument in arguments:
            spoil(argument)
        raise Unknown

    def _each(self, name: str, function: object, values: object) -> list[object]:
        items = items_of(values)
        results = items if function is None else [self._apply(function, [item], {}) for item in items]
        if name == "map":
            return results
        return [item if is_known(keep) else UNKNOWN for item, keep in zip(items, results, strict=True) if keep]

    def _enter(self, function: _Function, arguments: list[Any], keywords: dict[str, Any]) -> object:
        node, signature = function.node, function.node.args
        positional = [each.arg for each in (*signature.posonlyargs, *signature.args)]
        given = dict(zip(reversed(positional), map(self._value, reversed(signature.defaults)), strict=False))
        given |= {k.arg: self._value(v) for k, v in zip(signature.kwonlyargs, signature.kw_defaults, strict=True)}
        given |= dict(zip(positional, arguments, strict=False)) | keywords
        if signature.vararg:
            given[signature.vararg.arg] = tuple(arguments[len(positional) :])
        if signature.kwarg:
            given[signature.kwarg.arg] = {key: value for key, value in keywords.items() if key not in positional}
        frame = _Frame(function.names.new_child(given), doubt_at_entry=self._doubts)
        self._frames.append(frame)
        self.block(node.body if isinstance(node, ast.FunctionDef) else [ast.Return(node.body)])
        self._frames.pop()
        return frame.yielded or (UNKNOWN if frame.in_doubt else frame.result)
