"""Summarises one source file."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator

from compatcheck._inputs.source.lazy_names import Getattr, table_named, top_level
from compatcheck._inputs.source.reflection import reflection_in
from compatcheck._inputs.source.skeleton import skeleton
from compatcheck._inputs.source.statements import Translator
from compatcheck._inputs.source.steps import Assign, Import, ImportFrom, Openness, Step, Summary, bound_by, flattened

MAX_PARSED_CHARACTERS = 2**20
"""Of what is left once function bodies are cut. A syntax tree takes some hundred times the memory of its text."""

_TYPE_PARAMETERS = re.compile(
    r"(?m)^([ \t]*+(?:class|def|async def|type) \w++)\[(?:[^][]++|\[(?:[^][]++|\[[^][]*+\])*+\])*+\]"
)
_TYPE_ALIAS = re.compile(r"(?m)^([ \t]*+)type (\w++)(?: |\\\n)*+= ")
_GLOBAL = re.compile(r"global ((?:\w+,\s*\\?\s*)*\w+)")
# For each part of the import system: a word that any change of it holds, and the change.
_MEDDLING = [
    ("sys.path", "sys.path", re.compile(r"sys\.path(?:\.(?:insert|append|extend)|(?:\[.*\])? *\+?= )")),
    ("sys.path", "addsitedir", re.compile("addsitedir")),
    ("sys.modules", ".modules", re.compile(r"\.modules(?:\[(?!__name__\]).*\] *=[^=]|\.update\(|\.setdefault\()")),
    ("sys.modules", "import modules", re.compile(r"\bmodules\[.*\] *=[^=]")),
    ("sys.meta_path", "meta_path", re.compile(r"meta_path(?:\.(?:insert|append|extend)|(?:\[.*\])? *\+?= )")),
    ("__path__", "__path__", re.compile(r"__path__(?:\.(?:insert|append|extend)|(?:\[.*\]|:[^=\n]+)? *\+?=[^=])")),
    ("namespace", "declare_namespace", re.compile(r"declare_namespace\(")),
]


def summarise(source: str, *, whole: bool = False) -> Summary:
    """What a file may define, and what it does at import; with `whole`, what its functions do too."""
    for text in _attempts(source, whole=whole):
        if len(text) - text.count("\n") > MAX_PARSED_CHARACTERS:
            return Summary(unread="size")
        try:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(text)
            return _summary(tree, text, source, whole=whole)
        except (SyntaxError, ValueError):
            continue
        except (RecursionError, MemoryError):
            return Summary(unread="size")
    return Summary(unread="syntax")


def _attempts(source: str, *, whole: bool) -> Iterator[str]:
    """The texts to try parsing, cheapest first. Python 3.11 can read most newer code once its generics are gone."""
    yield source if whole else skeleton(source)
    plain = _TYPE_PARAMETERS.sub(lambda found: found[1] + "\\\n" * found[0].count("\n"), source)
    plain = _TYPE_ALIAS.sub(r"\1\2 = lambda: ", plain)
    if not whole:
        yield skeleton(plain)
    yield plain


def _summary(tree: ast.Module, text: str, source: str, *, whole: bool) -> Summary:
    translator = Translator(whole=whole, lazy_annotations=_has_lazy_annotations(tree))
    steps = translator.module(tree)
    reflection = reflection_in(tree, text)
    changing = _declared_global(source)
    names = translator.names | reflection.names | changing
    exported = table_named("__all__", tree, source) if "__all__" in names else None
    openness: Openness = "lazy" if reflection.replaced else "closed"
    forwards: set[str] = set()
    if "__getattr__" in names:
        functions = (node for node in top_level(tree.body) if isinstance(node, ast.FunctionDef))
        loaders = [Getattr(function, tree, source) for function in functions if function.name == "__getattr__"]
        answers = [loader.answers() for loader in loaders]
        names = names.union(*filter(None, answers))
        if not loaders or None in answers or re.search(r"__getattr__(?:, \w+)* = ", text):
            openness = "lazy"
            forwards = {_module_behind(name, steps) for loader in loaders for name in loader.draws_on()}
    stars = [step for step in flattened(steps) if isinstance(step, ImportFrom) and step.names[0][0] == "*"]
    return Summary(
        names=frozenset(names - {"*"}) | frozenset(exported or ()),
        openness="open" if reflection.open or "*" in forwards else openness,
        stars=tuple((step.level, step.module) for step in stars),
        exported=None if exported is None else frozenset(exported),
        declared={alias: (step.level, step.module, name) for step in translator.declared for name, alias in step.names},
        forwards=frozenset(forwards - {""}),
        meddles=frozenset(part for part, word, change in _MEDDLING if word in source and change.search(source)),
        steps=_forgetting(changing, steps),
    )


def _has_lazy_annotations(tree: ast.Module) -> bool:
    futures = (node for node in tree.body[:5] if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in futures for alias in node.names)


def _declared_global(source: str) -> set[str]:
    """The names that some function may bind at the top level."""
    statements = (found for found in _GLOBAL.finditer(source) if source[found.start() - 1] in " \t;")
    return {name for found in statements for name in re.findall(r"\w+", found[1])}


def _module_behind(name: str, steps: tuple[Step, ...]) -> str:
    """The module that a name is an alias of; empty for one of the file's own package; otherwise the name itself."""
    first = name.partition(".")[0]
    for step in flattened(steps):
        if isinstance(step, Import) and step.alias == first:
            return step.module
        if isinstance(step, ImportFrom) and any(alias == first for _, alias in step.names):
            return "" if step.level else step.module
    return name


def _forgetting(names: set[str], steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The steps, with the value of each of these names made unknown wherever it is set: any call could change it."""
    if not names:
        return steps
    result: list[Step] = []
    for step in steps:
        result += [step, *(Assign(name, None) for name in names.intersection(bound_by([step])))]
    return tuple(result)
