"""What one source file defines, without running it."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from compatcheck._inputs.surfaces.surface import Names

# Nine tenths of a library are docstrings and function bodies. Cutting them first makes parsing that much cheaper.
_LONG_STRING = re.compile(r'"""[^"]*+(?:"(?!"")[^"]*+)*+"""')
_BLOCK = r"(?:\1[ \t][^\n]*+\n|[ \t]*+(?:#[^\n]*+)?\n)*+"
_FUNCTION = re.compile(
    r"^( *+)((?:async )?def (?!__getattr__)\w++\("
    r"(?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\)[^:\n]*+):[^\n]*+\n" + _BLOCK,
    re.MULTILINE,
)
_CLASS = re.compile(r"^()((?:class|def) (?!__getattr__)\w+)[^\n]*+\n(?:[ \t)][^\n]*+\n|#[^\n]*+\n|\n)*+", re.MULTILINE)
_ON_SELF = re.compile(r"self\.(\w+)(?:: [^=\n]+)? = ")
_COMPUTED = re.compile(
    r"(?:globals|locals|vars)\(\)(?:\[[^\n]*\] = |\.update|[,)]|\n)|setattr\(_?sys\.modules|^\s*exec\(", re.M
)
_LAZY = re.compile(r"^\s*__getattr__\b|^ {0,4}def __getattr__\((?!self)|sys\.modules\[__name__\]", re.MULTILINE)
_WORD = re.compile(r"""["']([A-Za-z_]\w*)["']""")
_NOT_API = {"typing", "typing_extensions", "__future__", "dataclasses"}


@dataclass
class Class:
    bases: list[str]
    members: Names = field(default_factory=Names)
    fields: set[str] | None = None  # those of a dataclass


@dataclass
class Outline:
    names: Names = field(default_factory=Names)
    stars: list[tuple[int, str]] = field(default_factory=list)  # level and module of each `import *`
    exported: set[str] | None = None  # `__all__`, where it is written out
    classes: dict[str, Class] = field(default_factory=dict)
    functions: dict[str, Names] = field(default_factory=dict)
    lazy: bool = False  # its star imports are for type checkers, so one may name a module that is gone
    moves_path: bool = False  # its submodules need not be files in its folder


def outline(source: str, *, shallow: bool = False, stub: bool = False) -> Outline:
    source = source.replace("\r\n", "\n") + "\n"
    short = _LONG_STRING.sub('""', source)
    short = _CLASS.sub(r"\2(): ...\n", short) if shallow else short if stub else _FUNCTION.sub(r"\1\2: ...\n", short)
    tree = _parse(short) or _parse(source)
    if tree is None:
        return Outline(Names(open=True))
    found = Outline(moves_path="__path__." in short or "__path__ =" in short)
    lazy = ("__getattr__" in short or "sys.modules" in short) and bool(_LAZY.search(short))
    computed = any(word in short for word in ("ls()", "vars()", "setattr", "exec(")) and bool(_COMPUTED.search(short))
    # A module that makes its names as it runs lists them for type checkers, if it lists them at all.
    declared = "TYPE_CHECKING" in short
    found.names.open = computed and not declared
    found.lazy = lazy and declared
    if lazy or computed:
        found.names.perhaps = set(_WORD.findall(short))
    statements = list(_statements(tree.body, typing_only=lazy or computed or stub))
    for node in statements:
        _note(node, found, shallow)
    found.exported = _exported(statements)
    if lazy and found.exported:
        found.names.sure |= found.exported
    if found.classes:
        on_self = set(_ON_SELF.findall(source))
        for each in found.classes.values():
            each.members.perhaps = on_self
    return found


def _parse(source: str) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def _statements(body: Iterable[ast.stmt], typing_only: bool) -> Iterator[ast.stmt]:
    """The statements of one scope, on every branch."""
    for node in body:
        if isinstance(node, ast.If):
            hidden = _last_name(node.test) == "TYPE_CHECKING" and not typing_only
            yield from _statements([*([] if hidden else node.body), *node.orelse], typing_only)
        elif isinstance(node, ast.Try):
            handlers = [line for handler in node.handlers for line in handler.body]
            yield from _statements([*node.body, *handlers, *node.orelse, *node.finalbody], typing_only)
        elif isinstance(node, ast.With | ast.For):
            yield from _statements(node.body, typing_only)
        else:
            yield node


def _last_name(node: ast.expr) -> str:
    if isinstance(node, ast.Call):
        return _last_name(node.func)
    if isinstance(node, ast.Subscript):
        return _last_name(node.value)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _bound(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.ImportFrom):
        wanted = node.level or node.module not in _NOT_API
        return [alias.asname or alias.name for alias in node.names if wanted and alias.name != "*"]
    if isinstance(node, ast.Import):
        return [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    parts = [part for target in targets for part in (target.elts if isinstance(target, ast.Tuple) else [target])]
    return [part.id for part in parts if isinstance(part, ast.Name)]


def _note(node: ast.stmt, found: Outline, shallow: bool) -> None:
    found.names.sure.update(_bound(node))
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        found.stars.append((node.level, node.module or ""))
    elif isinstance(node, ast.ImportFrom):
        # Those from `typing` are no API and are not bound above, but the module does not lack them either.
        found.names.perhaps |= {alias.asname or alias.name for alias in node.names} - found.names.sure
    elif isinstance(node, ast.Delete):
        gone = found.names.sure & {_last_name(target) for target in node.targets}
        found.names.sure -= gone
        found.names.perhaps |= gone  # the deletion may be on a branch that is not taken
    elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not shallow:
        found.functions.setdefault(node.name, Names()).add(_keywords(node))
    elif isinstance(node, ast.ClassDef) and not shallow:
        each = found.classes[node.name] = Class([_last_name(base) for base in node.bases])
        if any(_last_name(decorator) == "dataclass" for decorator in node.decorator_list):
            each.fields = set()
        for line in _statements(node.body, typing_only=True):
            each.members.sure.update(_bound(line))
            if isinstance(line, ast.FunctionDef | ast.AsyncFunctionDef):
                found.functions.setdefault(f"{node.name}.{line.name}", Names()).add(_keywords(line))
            elif isinstance(line, ast.AnnAssign) and each.fields is not None:
                each.fields.update(_bound(line))


def _keywords(node: ast.FunctionDef | ast.AsyncFunctionDef) -> Names:
    names = Names({each.arg for each in (*node.args.args, *node.args.kwonlyargs)}, open=node.args.kwarg is not None)
    for decorator in node.decorator_list:
        # A decorator that renames a keyword keeps the old one working.
        if isinstance(decorator, ast.Call) and "deprecat" in _last_name(decorator):
            names.perhaps.update(_WORD.findall(ast.unparse(decorator)))
    return names


def _exported(statements: list[ast.stmt]) -> set[str] | None:
    exported = None
    for node in statements:
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            if isinstance(node.value.func, ast.Attribute) and _last_name(node.value.func.value) == "__all__":
                return None
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if _last_name(target) == "__all__":
                if not isinstance(node.value, ast.List | ast.Tuple):
                    return None
                listed = {str(item.value) for item in node.value.elts if isinstance(item, ast.Constant)}
                if len(listed) < len({ast.dump(item) for item in node.value.elts}):
                    return None
                exported = (exported or set()) | listed
    return exported
