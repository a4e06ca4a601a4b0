"""Works out the tests that choose what a module imports: of the Python, the platform, versions and flags."""

from __future__ import annotations

import operator
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from packaging.version import InvalidVersion, Version

from compatcheck._checks.code.faults import Lack
from compatcheck._checks.code.lookup import Lookup, Named
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._inputs.source.steps import Constant, Dotted, Expression, Operation
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Facts, Truth

UNKNOWN = object()
Scope = Mapping[str, object]

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda item, whole: item in whole,
    "not in": lambda item, whole: item not in whole,
}
_VERSION_PARSERS = frozenset({"LooseVersion", "Version", "parse", "parse_version"})
_VERSION_READERS = frozenset({"importlib.metadata.version", "importlib_metadata.version"})
_VERSION_FILES = ("version.py", "_version.py", "__version__.py", "__about__.py", "_version_meson.py")
_SYSTEMS = {
    "linux": ("linux", "posix", "Linux"),
    "macos": ("darwin", "posix", "Darwin"),
    "windows": ("win32", "nt", "Windows"),
}


class Release(NamedTuple):
    """A version as the text that a package states, or `parsed`. `distribution` is None for one written in the code."""

    text: str
    distribution: str | None
    parsed: bool = False


class Conditions:
    """`consulted` collects the distributions, and `python`, whose versions the tests have asked for."""

    def __init__(self, modules: Modules, lookup: Lookup) -> None:
        self.consulted: list[str] = []
        self._modules, self._lookup = modules, lookup
        self._facts = modules.evaluator.facts
        self._known = _platform(self._facts) | _python(self._facts)

    def truth(self, test: Expression, scope: Scope) -> Truth:
        if isinstance(test, Operation) and test.operator in ("and", "or"):
            deciding = test.operator == "or"
            answers = [self.truth(operand, scope) for operand in test.operands]
            return deciding if deciding in answers else None if None in answers else not deciding
        value = self._plain(self.value(test, scope))
        return None if value is UNKNOWN or isinstance(value, Named) else bool(value)

    def value(self, expression: Expression, scope: Scope) -> object:
        if isinstance(expression, Constant):
            return expression.value
        if isinstance(expression, Dotted):
            value = scope.get(expression.parts[0], UNKNOWN)
            for name in expression.parts[1:]:
                value = self.member(value, name)
            return value
        if expression is None:
            return UNKNOWN
        if expression.operator == "call":
            return self._call(expression.operands, scope)
        if expression.operator in ("and", "or"):
            # Their value is one of their operands, so it is a flag only if those are.
            operands = [self.value(operand, scope) for operand in expression.operands]
            truth = self.truth(expression, scope) if all(isinstance(each, bool) for each in operands) else None
            return UNKNOWN if truth is None else truth
        if expression.operator == "not":
            truth = self.truth(expression.operands[0], scope)
            return UNKNOWN if truth is None else not truth
        return _operation(expression.operator, [self._plain(self.value(each, scope)) for each in expression.operands])

    def member(self, value: object, name: str) -> object:
        """What an attribute stands for, whether or not it exists."""
        if isinstance(value, Named):
            return Named(f"{value.dotted}.{name}", value.module)
        if not isinstance(value, Module):
            return UNKNOWN
        known = value.scope.get(name, UNKNOWN)
        if known is not UNKNOWN and not (isinstance(known, Named) and known.module.origin == "installed"):
            return known
        submodule = self._modules.find(f"{value.name}.{name}")
        if submodule and known is UNKNOWN and value.origin != "standard" and self._is_plainly(submodule, value, name):
            return submodule
        return Named(f"{value.name}.{name}", value)

    def _is_plainly(self, submodule: Module, package: Module, name: str) -> bool:
        """Whether a package's attribute is its submodule of that name, and not a function that the submodule holds."""
        summary = self._modules.summary(package)
        if summary.openness != "closed" and name in self._modules.summary(submodule).names:
            return False
        if name in summary.names:
            return (
                summary.openness == "lazy"
                and name not in self._modules.summary(submodule).names
                and name not in summary.declared
            )
        return summary.openness != "open" and not self._lookup.may_star(package, name)

    def _plain(self, value: object) -> object:
        """The value behind a name such as `sys.platform` or `numpy.__version__`; any other value as it is."""
        if not isinstance(value, Named):
            return value
        if value.module.origin == "standard" and value.dotted in self._known:
            if value.dotted.startswith("sys.version_info"):
                self.consulted.append("python")
            return self._known[value.dotted]
        if value.dotted == f"{value.module.name}.__version__" and self._states_its_release(value.module):
            return self._release(value.module.distribution)
        return value

    def _release(self, distribution: str | None) -> object:
        fact = self._facts.about(distribution or "")
        if not distribution or not fact.version:
            return UNKNOWN
        self.consulted.append(distribution)
        return Release(fact.text, distribution)

    def _states_its_release(self, module: Module) -> bool:
        """Whether `__version__` is the distribution's version. In a few packages it counts something else."""
        if module.origin != "installed" or not module.distribution:
            return False
        if not module.source:
            return module.place is None
        folder = os.path.dirname(module.source)
        beside = [os.path.join(folder, name) for name in _VERSION_FILES if name in self._modules.disk.listing(folder)]
        stated = re.compile(rf"""["']{re.escape(self._facts.about(module.distribution).text)}["']|metadata\b""")
        return any(stated.search(self._modules.disk.text(file)) for file in (*beside, module.source))

    def _call(self, operands: tuple[Expression, ...], scope: Scope) -> object:
        callee, *rest = operands
        arguments = [self._plain(self.value(each, scope)) for each in rest]
        if callee == Dotted(("hasattr",)) and len(arguments) == 2 and isinstance(arguments[1], str):
            lack = self._lookup.attribute(arguments[0], arguments[1])
            return False if isinstance(lack, Lack) and lack.certainty == "sure" else UNKNOWN
        function = self.value(callee, scope)
        if isinstance(function, Named) and (result := self._call_named(function, arguments)) is not UNKNOWN:
            return result
        match callee:
            case Dotted(parts=(*owner, method)) if owner:
                return _method(self._plain(self.value(Dotted(tuple(owner)), scope)), method, arguments)
            case Operation("attribute", (inner, Constant(str(method)))):
                return _method(self._plain(self.value(inner, scope)), method, arguments)
        return UNKNOWN

    def _call_named(self, function: Named, arguments: list[object]) -> object:
        match arguments:
            case []:
                return self._known.get(f"{function.dotted}()", UNKNOWN)
            case [str(name)] if function.dotted in _VERSION_READERS:
                return self._release(normalize(name))
            case [str(name)] if function.dotted == "importlib.util.find_spec" and "." not in name:
                found = self._lookup.submodule(None, name)
                if isinstance(found, Lack):
                    return None if found.certainty == "sure" else UNKNOWN
                return found if found and found.place else UNKNOWN
            case [str() | Release() as stated] if _is_version_parser(function.dotted):
                return stated._replace(parsed=True) if isinstance(stated, Release) else Release(stated, None, True)
        return UNKNOWN


def _is_version_parser(dotted: str) -> bool:
    return dotted.rpartition(".")[2] in _VERSION_PARSERS and "version" in dotted.lower()


def _method(owner: object, method: str, arguments: list[object]) -> object:
    text = owner.text if isinstance(owner, Release) and not owner.parsed else owner
    match text, method, arguments:
        case str(text), "startswith", [str(prefix)]:
            return text.startswith(prefix)
        case str(text), "lower", []:
            return text.lower()
    return UNKNOWN


def _operation(name: str, values: list[object]) -> object:
    if any(value is UNKNOWN or isinstance(value, Named) for value in values):
        return UNKNOWN
    if name == "tuple":
        return tuple(values)
    left, right = values
    if name in ("is", "is not"):
        return (left is right) == (name == "is") if right is None or isinstance(right, bool) else UNKNOWN
    if isinstance(left, Release) or isinstance(right, Release):
        return _compared_releases(name, left, right)
    try:
        if (
            name in ("slice", "item")
            and type(left) in (tuple, str)
            and isinstance(left, tuple | str)
            and isinstance(right, int)
        ):
            return left[:right] if name == "slice" else left[right]
        return _COMPARISONS[name](left, right) if name in _COMPARISONS else UNKNOWN
    except (TypeError, IndexError):
        return UNKNOWN


def _compared_releases(name: str, left: object, right: object) -> object:
    """Some packages compare `__version__` as text and some as a version, so unparsed ones must agree both ways."""
    sides = [Release(side, None) if isinstance(side, str) else side for side in (left, right)]
    releases = [side for side in sides if isinstance(side, Release)]
    if len(releases) < 2 or name not in _COMPARISONS or "in" in name:
        return UNKNOWN
    try:
        versions = [Version(release.text) for release in releases]
    except InvalidVersion:
        return UNKNOWN
    compare = _COMPARISONS[name]
    answers = {compare(*versions), compare(*(version.release for version in versions))}
    if not any(release.parsed for release in releases):
        answers.add(compare(*(release.text for release in releases)))
    return answers.pop() if len(answers) == 1 else UNKNOWN


def _python(facts: Facts) -> dict[str, object]:
    """Where the patch is not known, the series' newest is taken."""
    numbers = re.fullmatch(r"(?:==)?(\d+)\.(\d+)(?:\.(\d+|\*))?", facts.python or "")
    if not numbers:
        return {}
    major, minor, patch = int(numbers[1]), int(numbers[2]), int((numbers[3] or "*").replace("*", "99"))
    return {
        "sys.version_info": (major, minor, patch, "final", 0),
        "sys.version_info.major": major,
        "sys.version_info.minor": minor,
    }


def _platform(facts: Facts) -> dict[str, object]:
    known: dict[str, object] = {}
    if names := _SYSTEMS.get(facts.about("host:os").word or ""):
        known |= dict(zip(("sys.platform", "os.name", "platform.system()"), names, strict=True))
    if facts.installation:
        markers = facts.installation.markers
        known["sys.implementation.name"] = markers["implementation_name"]
        known["platform.python_implementation()"] = markers["platform_python_implementation"]
    return known
