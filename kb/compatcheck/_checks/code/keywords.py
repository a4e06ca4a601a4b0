"""Whether an installed function or class refuses a keyword argument, by its own definition."""

from __future__ import annotations

import ast
import warnings
from typing import NamedTuple

from compatcheck._checks.code.faults import Lack
from compatcheck._checks.code.lookup import Named
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._inputs.source.lazy_names import top_level
from compatcheck._inputs.source.steps import ImportFrom, flattened
from compatcheck._inputs.source.summary import MAX_PARSED_CHARACTERS
from compatcheck._model.facts import Certainty

_MOST_HOPS = 10


class _Signature(NamedTuple):
    keywords: frozenset[str]
    certainty: Certainty


Parameters = _Signature | None
"""None where any keyword may be taken."""


class Keywords:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._known: dict[str, Parameters] = {}
        self._defined: dict[Module, dict[str, Parameters]] = {}

    def lack(self, callee: Named, keyword: str) -> Lack | None:
        owner, _, name = callee.dotted.rpartition(".")
        if callee.module.origin != "installed" or owner != callee.module.name:
            return None
        if callee.dotted not in self._known:
            self._known[callee.dotted] = self._parameters(callee.module, name, _MOST_HOPS)
        taken = self._known[callee.dotted]
        if taken is None or keyword in taken.keywords:
            return None
        return Lack("keyword", callee.dotted, keyword, callee.module.distribution, certainty=taken.certainty)

    def _parameters(self, module: Module, name: str, hops: int) -> Parameters:
        """Follows a name through the imports that pass it on, as long as each binds it in one way only."""
        summary = self._modules.summary(module)
        if not module.source or not hops or summary.unread:
            return None
        imports = [step for step in flattened(summary.steps) if isinstance(step, ImportFrom)]
        origins = {(step.level, step.module, was) for step in imports for was, alias in step.names if alias == name}
        if name not in summary.names:
            origins = {(*star, name) for star in summary.stars if name in self._names_in(module.absolute(*star))}
        elif not origins and name in summary.declared:
            origins = {summary.declared[name]}
        if not origins:
            return self._definitions(module).get(name)
        (level, source, was), *others = origins
        found = self._modules.find(module.absolute(level, source) or "")
        rebound = name in self._definitions(module)
        return self._parameters(found, was, hops - 1) if found and not others and not rebound else None

    def _names_in(self, name: str | None) -> frozenset[str]:
        module = self._modules.find(name or "")
        return self._modules.summary(module).names if module else frozenset()

    def _definitions(self, module: Module) -> dict[str, Parameters]:
        """The parameters of each name that a file defines or assigns at its top level."""
        if module not in self._defined:
            defined = self._defined[module] = {}
            for node in top_level(_parsed(self._modules.disk.text(module.source or ""))):
                if isinstance(node, ast.FunctionDef | ast.ClassDef):
                    defined[node.name] = None if node.name in defined else _parameters_of(node)
                elif isinstance(node, ast.Assign):
                    # `Class.__init__ = ...` and `function = wrap(function)` both change what is taken.
                    names = (part for target in node.targets for part in ast.walk(target))
                    defined |= {part.id: None for part in names if isinstance(part, ast.Name)}
        return self._defined[module]


def _parsed(source: str) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source).body if len(source) <= MAX_PARSED_CHARACTERS else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _parameters_of(node: ast.FunctionDef | ast.ClassDef) -> Parameters:
    """A decorator or a metaclass may take keywords of its own, and an inherited constructor is not followed."""
    if node.decorator_list:
        return None
    if isinstance(node, ast.ClassDef):
        constructors = [
            each for each in node.body if isinstance(each, ast.FunctionDef) and each.name in ("__init__", "__new__")
        ]
        taken = _parameters_of(constructors[0]) if len(constructors) == 1 and not node.keywords else None
        # A base class may bring a metaclass, or wrap its subclasses' constructors.
        return taken._replace(certainty="likely") if taken and node.bases else taken
    names = frozenset(each.arg for each in (*node.args.args, *node.args.kwonlyargs))
    return None if node.args.kwarg else _Signature(names, "sure")
