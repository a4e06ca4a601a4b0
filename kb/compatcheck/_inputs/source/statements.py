"""A file's statements as steps."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from compatcheck._inputs.source.expressions import dotted, expression_of, is_guard, last_name, reads_in
from compatcheck._inputs.source.steps import (
    Assign,
    Branch,
    ClassBody,
    Constant,
    Expression,
    Function,
    Handler,
    Import,
    ImportFrom,
    MayRaise,
    Operation,
    Raise,
    Read,
    Step,
    Try,
    flattened,
)

# Any other context manager may swallow an error, as those that guard optional imports do.
_TRANSPARENT_CONTEXTS = frozenset({"catch_warnings", "errstate", "inference_mode", "no_grad", "open"})
_LONGEST_MESSAGE = 200


class Translator:
    """Turns the statements of one file into steps, and collects in `names` all that its top level may bind.

    With `whole`, function bodies are included, as for a user's own code.
    """

    def __init__(self, *, whole: bool, lazy_annotations: bool) -> None:
        self.names: set[str] = set()
        self.declared: list[ImportFrom] = []
        self._whole, self._lazy_annotations = whole, lazy_annotations
        self._followed: set[str] = set()  # the names whose value a later step may ask for
        self._imported: set[str] = set()
        self._in_try = self._in_function = False
        self._functions: list[tuple[ast.FunctionDef | ast.AsyncFunctionDef, frozenset[str]]] = []

    def module(self, tree: ast.Module) -> tuple[Step, ...]:
        """Functions come last, since they see all that the top level has bound."""
        steps = list(self._block(tree.body))
        top_level, self._in_function = self.names, True
        for node, enclosing in self._functions:  # grows as inner functions are met
            self.names = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            first_inner = len(self._functions)
            body = self._block(node.body)
            own = enclosing | self.names
            self._functions[first_inner:] = [(inner, own) for inner, _ in self._functions[first_inner:]]
            steps.append(Function(tuple(sorted(own)), body))
        self.names = top_level
        return tuple(steps)

    def _block(self, body: Iterable[ast.stmt]) -> tuple[Step, ...]:
        steps: list[Step] = []
        for node in body:
            if type(node) is ast.Expr and type(node.value) is ast.Constant:
                continue
            steps += self._statement(node)
            if isinstance(node, ast.Return | ast.Continue | ast.Break):
                break
        return tuple(steps)

    def _statement(self, node: ast.stmt) -> Iterator[Step]:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return self._function(node)
        if isinstance(node, ast.Import | ast.ImportFrom):
            return self._import(node)
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            return self._assignment(node)
        if isinstance(node, ast.ClassDef):
            return self._class(node)
        if isinstance(node, ast.If):
            return self._if(node)
        if isinstance(node, ast.Try | ast.TryStar):
            return self._try(node)
        if isinstance(node, ast.With):
            return self._with(node)
        if isinstance(node, ast.Raise):
            return iter([_raise(node)])
        return self._other(node)

    def _reads(self, node: ast.AST | None, *, in_annotation: bool = False) -> list[Step]:
        if node is None or type(node) is ast.Constant or (in_annotation and self._lazy_annotations):
            return []
        steps = reads_in(node, self._imported, whole=self._whole, in_annotation=in_annotation)
        if self._in_try and dotted(node) is None:
            steps.append(MayRaise())
        return steps

    def _bind(self, name: str, value: Expression = None) -> list[Step]:
        self.names.add(name)
        if value is not None:
            self._followed.add(name)
        return [Assign(name, value)] if name in self._followed else []

    def _bind_all(self, target: ast.AST) -> Iterator[Step]:
        """Each plain name in an assignment's target, bound to something unknown."""
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                yield from self._bind(node.id)

    def _import(self, node: ast.Import | ast.ImportFrom) -> Iterator[Step]:
        if isinstance(node, ast.Import):
            bound = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
            yield from (Import(node.lineno, alias.name, alias.asname) for alias in node.names)
        else:
            names = tuple([(alias.name, alias.asname or alias.name) for alias in node.names])
            bound = [alias for _, alias in names]
            yield ImportFrom(node.lineno, node.level, node.module or "", names)
        self.names.update(bound)
        self._followed.update(bound)
        self._imported.update(bound)

    def _assignment(self, node: ast.Assign | ast.AnnAssign | ast.AugAssign) -> Iterator[Step]:
        yield from self._reads(node.value)
        if isinstance(node, ast.AnnAssign) and not self._in_function:
            yield from self._reads(node.annotation, in_annotation=True)
        value = None if isinstance(node, ast.AugAssign) else _worth_following(node.value)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            if isinstance(target, ast.Name):
                is_build_number = (
                    target.id.startswith("__")
                    and isinstance(node.value, ast.Constant)
                    and type(node.value.value) is int
                )
                yield from self._bind(target.id, expression_of(node.value) if is_build_number else value)
                if value is not None and isinstance(node.value, ast.Name | ast.Attribute):
                    self._imported.add(target.id)  # it may be another name for a module
            else:
                yield from self._bind_all(target)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> Iterator[Step]:
        arguments = node.args
        for expression in (*node.decorator_list, *arguments.defaults, *arguments.kw_defaults):
            yield from self._reads(expression)
        if not self._lazy_annotations:
            for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs):
                yield from self._reads(argument.annotation, in_annotation=True)
            yield from self._reads(node.returns, in_annotation=True)
        yield from self._bind(node.name)
        if self._whole:
            self._functions.append((node, frozenset()))

    def _class(self, node: ast.ClassDef) -> Iterator[Step]:
        for expression in (*node.decorator_list, *node.bases, *(keyword.value for keyword in node.keywords)):
            yield from self._reads(expression)
        outer, self.names = self.names, set()
        body = self._block(node.body)
        self.names = outer
        if any(isinstance(step, Read | Import | ImportFrom | ClassBody) for step in flattened(body)):
            yield ClassBody(body)
        if self._in_try:
            yield MayRaise()
        yield from self._bind(node.name)

    def _if(self, node: ast.If) -> Iterator[Step]:
        if last_name(node.test) == "TYPE_CHECKING":
            self.declared += [step for step in flattened(self._block(node.body)) if isinstance(step, ImportFrom)]
            yield from self._block(node.orelse)
            return
        yield from reads_in(node.test, self._imported, whole=self._whole)
        body, otherwise = self._block(node.body), self._block(node.orelse)
        if body or otherwise:
            yield Branch(expression_of(node.test), body, otherwise, self._whole and is_guard(node.test))
        if self._whole and isinstance(node.body[-1], ast.Return) and is_guard(node.test):
            yield MayRaise()  # what follows is this test's other branch

    def _try(self, node: ast.Try | ast.TryStar) -> Iterator[Step]:
        if self._is_build_flag(node):
            yield from self._block(node.handlers[0].body)
            return
        body = self._guarded(node.body) if node.handlers else self._block(node.body)
        handlers = []
        for handler in node.handlers:
            types = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
            names = tuple(last_name(each) if each else "BaseException" for each in types)
            bound = self._bind(handler.name) if handler.name else []
            handlers.append(Handler(names, (*bound, *self._block(handler.body))))
        yield Try(body, tuple(handlers), self._block(node.orelse))
        yield from self._block(node.finalbody)

    def _is_build_flag(self, node: ast.Try | ast.TryStar) -> bool:
        """Whether it reads a name such as `__NUMPY_SETUP__`, which only the package's own build defines."""
        match node:
            case ast.Try(body=[ast.Expr(ast.Name(id=name))], handlers=[ast.ExceptHandler(ast.Name(id="NameError"))]):
                return name.isupper() and name.startswith("__") and name not in self.names
        return False

    def _guarded(self, body: list[ast.stmt]) -> tuple[Step, ...]:
        outer, self._in_try = self._in_try, True
        steps = self._block(body)
        self._in_try = outer
        return steps

    def _with(self, node: ast.With) -> Iterator[Step]:
        for item in node.items:
            yield from self._reads(item.context_expr)
            if item.optional_vars:
                yield from self._bind_all(item.optional_vars)
        contexts = [item.context_expr for item in node.items]
        match contexts:
            case [ast.Call(args=exceptions) as call] if last_name(call) == "suppress":
                yield Try(self._guarded(node.body), (Handler(tuple(map(last_name, exceptions)), ()),), ())
            case _ if all(last_name(context) in _TRANSPARENT_CONTEXTS for context in contexts):
                yield from self._block(node.body)
            case _:
                expects_failure = any(word in last_name(contexts[0]).lower() for word in ("import", "raises"))
                yield Branch(None, self._block(node.body), (), expects_failure)

    def _other(self, node: ast.AST) -> Iterator[Step]:
        """A loop, a `match` or a simple statement. No block inside one is sure to run."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr) and isinstance(getattr(child, "ctx", None), ast.Store | ast.Del):
                yield from self._bind_all(child)
            elif isinstance(child, ast.expr) and child is not getattr(node, "msg", None):
                yield from self._reads(child)
            elif isinstance(child, ast.match_case):
                for part in ast.walk(child.pattern):
                    if name := getattr(part, "name", None) or getattr(part, "rest", None):
                        yield from self._bind(name)
                yield Branch(None, self._block(child.body), (), False)
            elif isinstance(child, ast.withitem) and child.optional_vars:
                yield from self._bind_all(child.optional_vars)
        if isinstance(node, ast.For | ast.AsyncFor | ast.While | ast.AsyncWith):
            yield Branch(None, self._block(node.body), self._block(getattr(node, "orelse", ())), False)
        elif self._in_try and not isinstance(node, ast.Pass | ast.Delete | ast.Global):
            yield MayRaise()


def _worth_following(node: ast.expr | None) -> Expression:
    """An assigned value, if a later test could hang on it: a flag, a version, or another name for something."""
    if isinstance(node, ast.Constant):
        return Constant(node.value) if node.value is None or isinstance(node.value, bool) else None
    if isinstance(node, ast.Call):
        name = last_name(node).lower()
        return (
            expression_of(node) if any(word in name for word in ("version", "parse", "hasattr", "startswith")) else None
        )
    if isinstance(node, ast.Name | ast.Attribute | ast.Compare | ast.BoolOp | ast.UnaryOp):
        return expression_of(node)
    value = expression_of(node) if isinstance(node, ast.Subscript) else None
    return value if isinstance(value, Operation) else None


def _raise(node: ast.Raise) -> Raise:
    """The message is the literal text at its start."""
    first = node.exc.args[0] if isinstance(node.exc, ast.Call) and node.exc.args else None
    if isinstance(first, ast.JoinedStr) and first.values:
        first = first.values[0]
    message = first.value if isinstance(first, ast.Constant) and isinstance(first.value, str) else ""
    name = last_name(node.exc)
    return Raise(node.lineno, name if name[:1].isupper() else "", " ".join(message.split())[:_LONGEST_MESSAGE])
