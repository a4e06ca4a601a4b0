"""Imports a library and writes down its surface. Runs on the library's own Python, as old as 3.6.

Arguments: a JSON file with the top-level modules and the previous release's names, and the file to write.
No modules means the standard library.
"""

# ruff: noqa: PTH120, PTH123, UP006, UP035

import importlib
import json
import os
import pkgutil
import re
import sys
import types
import warnings
from typing import Any, Dict, Iterable, List, Set

# Importing these runs a program, opens a window or changes the interpreter.
_UNSAFE = re.compile(
    r"(^|\.)(tests?|conftest|setup|__main__|f2py|_pyinstaller|_examples|_precompute|_?generate\w*|array_api_compat"
    r"|antigravity|this|idlelib|turtle\w*|tkinter|lib2to3|ensurepip|pydoc_data|encodings|config-.*|load_config.*)$"
    r"|^numpy\.distutils"
)
_scopes: Dict[str, Set[str]] = {}
_open: Set[str] = set()
_seen: Set[int] = set()


def _add(scope: str, names: Iterable[str], is_open: bool = False) -> None:
    _scopes.setdefault(scope, set()).update(name for name in names if isinstance(name, str) and name.isidentifier())
    if is_open:
        _open.add(scope)


def _has(module: Any, name: str) -> bool:
    try:
        getattr(module, name)
    except Exception:
        return False
    return True


def _function(function: Any) -> None:
    function = getattr(function, "__func__", function)
    if isinstance(function, types.FunctionType):
        while isinstance(getattr(function, "__wrapped__", None), types.FunctionType):
            function = vars(function)["__wrapped__"]
        code = function.__code__
        names = code.co_varnames[getattr(code, "co_posonlyargcount", 0) : code.co_argcount + code.co_kwonlyargcount]
        if "<" not in function.__qualname__:
            _add("def " + function.__qualname__, names, bool(code.co_flags & 0x08))


def _members(value: Any, tops: List[str]) -> None:
    if id(value) in _seen or not callable(value):
        return
    _seen.add(id(value))
    if str(getattr(value, "__module__", None) or tops[0]).partition(".")[0] not in tops:
        return
    if isinstance(value, type):
        _add("class " + value.__name__, dir(value))
        for member in list(vars(value).values()):
            if isinstance(member, (types.FunctionType, classmethod, staticmethod)):
                _function(member)
    else:
        _function(getattr(value, "__wrapped__", value))


def _visit(name: str, tops: List[str], earlier: Dict[str, List[str]]) -> None:
    parent, _, last = name.rpartition(".")
    _add("package " + parent, [last])
    if parent:
        _add("module " + parent, [last])
    try:
        module = None if _UNSAFE.search(name) else importlib.import_module(name)
    except BaseException:
        if name in tops and len(tops) == 1:
            raise
        module = None
    if module is None:
        _add("module " + name, [], True)
        _add("package " + name, [], True)
        return
    present = dict(vars(module))
    _add("module " + name, present)
    if "__getattr__" in present or type(module) is not types.ModuleType:
        guesses = {*dir(module), *present.get("__all__", ()), *earlier.get("module " + name, ())}
        _add("module " + name, [guess for guess in sorted(guesses) if _has(module, guess)])
    for value in present.values():
        _members(value, tops)
    below = {found[1] for found in pkgutil.iter_modules(present.get("__path__") or [])}
    below |= {key for key in present if name + "." + key in sys.modules}
    for child in sorted(below):
        if child.isidentifier() and name.count(".") < 5:
            _visit(name + "." + child, tops, earlier)


def _standard_library() -> List[str]:
    folders = [folder for folder in sys.path if folder.startswith(os.path.dirname(os.__file__))]
    names = {found[1] for found in pkgutil.iter_modules(folders)} | set(sys.builtin_module_names)
    # Which private extension modules exist depends on how this Python was built.
    return sorted(name for name in names if not name.startswith(("_", "xx")) and name != "sitecustomize")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1]) as source:
        task = json.load(source)
    sys.path.insert(0, task["root"])
    modules = task["modules"] or _standard_library()
    for top in modules:
        _visit(top, modules, task["earlier"])
    with open(sys.argv[2], "w") as out:
        json.dump({scope: [" ".join(names), "", scope in _open] for scope, names in _scopes.items()}, out)
