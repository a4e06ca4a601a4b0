"""Writes down the surface of a library that assembles its API on import, under the names that users write.

`tensorflow.keras.layers` is no folder of TensorFlow's, so this follows attributes where `walk` follows files.
It takes the same arguments, and also runs on the library's own Python, as old as 3.6.
"""

# ruff: noqa: PTH118, PTH123, UP006, UP035

import importlib
import json
import os
import pkgutil
import re
import site
import sys
import types
import warnings
from collections import defaultdict
from typing import Any, Dict, Iterable, List, Set

_DEEPEST = 6
_sure: Dict[str, Set[str]] = defaultdict(set)
_open: Set[str] = set()
_ABSENT, _FAILED = object(), object()


def _attribute(module: Any, name: str) -> Any:
    """The value of an attribute, a lazy one too, or `_ABSENT`. `_FAILED` if it is there but does not load."""
    try:
        return getattr(module, name)
    except AttributeError:
        return _ABSENT
    except Exception:
        return _FAILED


def _real_name(module: Any) -> str:
    """Asks the module's own table, since a lazy one may refuse to tell."""
    return str(vars(module).get("__name__") or _attribute(module, "__name__"))


def _names_of(module: Any, scope: str, guesses: Iterable[str]) -> Dict[str, Any]:
    """The module's attributes. If it is lazy and does not load, its scope is marked as open."""
    try:
        candidates = {*dir(module), *vars(module), *guesses}
    except Exception:
        _open.add(scope)
        return {}
    values = {name: _attribute(module, name) for name in sorted(candidates) if name.isidentifier()}
    return {name: value for name, value in values.items() if value is not _ABSENT}


def _files_below(folders: Iterable[str]) -> Dict[str, List[str]]:
    """Each submodule in these folders, with its own folders if it is a package."""
    found: Dict[str, List[str]] = {name: [] for _, name, _ in pkgutil.iter_modules(list(folders))}
    for folder in folders:
        for name in next(os.walk(folder), ("", [], []))[1]:
            found.setdefault(name, []).append(os.path.join(folder, name))
    return {name: paths for name, paths in found.items() if name.isidentifier() and name != "__pycache__"}


def _folders_of(module: Any) -> List[str]:
    folders = _attribute(module, "__path__")
    return [] if folders in (_ABSENT, _FAILED, None) else list(folders)


def _list_files(name: str, folders: List[str]) -> None:
    """Note the submodules of an inner package. Nothing is imported, so its other names stay unknown."""
    for child, paths in _files_below(folders).items():
        _sure["package " + name].add(child)
        if paths and child != "include":
            _list_files(name + "." + child, paths)


def _imported(name: str) -> Any:
    """The module, None if there is no such module, and `_FAILED` if there is one that does not load."""
    try:
        return importlib.import_module(name)
    except ImportError as error:
        return None if error.name and (name + ".").startswith(error.name + ".") else _FAILED
    except BaseException:
        return _FAILED


def _visit(name: str, modules: List[Any], task: Dict[str, Any]) -> None:
    """`modules` are what the name leads to, as an attribute and in an import statement. The two can differ."""
    below: Dict[str, List[Any]] = defaultdict(list)
    scope = "module " + name
    names = _sure[scope]
    for module in modules:
        for child, value in _names_of(module, scope, task["earlier"].get(scope, ())).items():
            names.add(child)
            if isinstance(value, types.ModuleType) and re.match(task["assembled_from"], _real_name(value)):
                below[child].append(value)
    files = _files_below([folder for module in modules for folder in _folders_of(module)])
    # TensorFlow 2.0 has no such files, and enters its submodules in sys.modules itself.
    for dotted, module in list(sys.modules.items()):
        if dotted.startswith(name + ".") and dotted.rpartition(".")[0] == name and module is not None:
            files.setdefault(dotted.rpartition(".")[2], _folders_of(module))
    names.update(files)
    submodules = _sure["package " + name]
    for child in sorted({*below, *files}):
        dotted = name + "." + child
        if child.startswith("_") or re.search(task["unread"], dotted) or name.count(".") >= _DEEPEST:
            submodules.add(child)
        elif re.search(task["inner"], dotted):
            if child in files:
                submodules.add(child)
                _list_files(dotted, files[child])
        else:
            imported = _imported(dotted)
            if imported is not None:
                submodules.add(child)
            if imported is _FAILED:
                _open.update(["module " + dotted, "package " + dotted])
            elif imported is not None and imported not in below[child]:
                below[child].append(imported)
            _visit(dotted, below[child], task)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with open(sys.argv[1]) as source:
        asked = json.load(source)
    sys.path.insert(0, asked["root"])
    site.addsitedir(asked["root"])  # runs the .pth files, by which setuptools supplies distutils
    site.getusersitepackages()  # TensorFlow reads site.USER_SITE, which `python -S` leaves unset
    for top in asked["modules"]:
        _sure["package "].add(top)
        _visit(top, [importlib.import_module(top)], asked)
    with open(sys.argv[2], "w") as out:
        json.dump({scope: [" ".join(names), "", scope in _open] for scope, names in _sure.items()}, out)
