"""What a project's code imports from outside the project and the standard library."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from compatcheck._inputs.source import steps as kinds
from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.summaries import Summaries
from compatcheck._inputs.source.tree import Tree
from compatcheck._knowledge.history import histories
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.code import OwnCode

When = Literal["always", "sometimes", "optional"]
"""An import runs whenever its file does, or only in a function or a branch, or in a `try` that can do without it."""


@dataclass(frozen=True)
class Import:
    """`providers` are the distributions that bundled data names for the module, the usual one first.

    Its top folder `is_shared` if other distributions put their modules there too, as with google.
    """

    module: str
    providers: tuple[str, ...]
    place: str
    when: When
    is_shared: bool

    @property
    def top(self) -> str:
        return self.module.partition(".")[0]


@dataclass(frozen=True)
class Code:
    """`files` are the project's main code: not its tests, examples and notebooks, unless it has nothing else."""

    files: frozenset[str]
    imports: tuple[Import, ...]


def read_code(code: OwnCode, index: Index) -> Code:
    disk, table = Disk(), index.document("imports")
    tree = Tree(code, table["not_code"], disk)
    files = tree.scripts or _main_files(tree, table["not_packages"])
    own_names = {part.removesuffix(".py") for file in tree.files for part in _parts(tree, file)}
    imports = []
    with Summaries(disk, lambda _: None) as summaries:
        summaries.load(dict.fromkeys(files, True))
        for file in files:
            for module, line, when in _imports_in(summaries.of(file, whole=True).steps, "always"):
                top, known = module.partition(".")[0], providers(index, module)
                # A folder deep in the project may be named after the library that it wraps.
                is_own = _is_importable(top, file, tree, disk) or (top in own_names and not known)
                if not is_own and not _is_standard(top, known, index):
                    place = f"{'/'.join(_parts(tree, file))}:{line}"
                    imports.append(Import(module, known, place, when, is_shared=known != providers(index, top)))
    return Code(frozenset(files), tuple(imports))


def _parts(tree: Tree, file: str) -> tuple[str, ...]:
    return Path(os.path.relpath(file, tree.root)).parts


def _main_files(tree: Tree, for_developers: Iterable[str]) -> list[str]:
    def is_for_developers(file: str) -> bool:
        parts = [part.lower().removesuffix(".py") for part in _parts(tree, file)]
        return not {*for_developers}.isdisjoint(parts) or parts[-1].startswith("test_")

    files = [file for file in tree.files if _parts(tree, file) != ("setup.py",)]
    main = [file for file in files if not is_for_developers(file)]
    return [file for file in main if file.endswith(".py")] or main or files


def _is_importable(top: str, file: str, tree: Tree, disk: Disk) -> bool:
    """Whether the project has a module of that name at its top, or beside a file that lies in no package."""
    folders = [*tree.search_path]
    beside = str(Path(file).parent)
    if "__init__.py" not in disk.listing(beside):
        folders.append(beside)
    return any(
        f"{top}.py" in disk.listing(folder) or "__init__.py" in disk.listing(str(Path(folder, top)))
        for folder in folders
    )


def _is_standard(top: str, known: tuple[str, ...], index: Index) -> bool:
    """Whether this Python or another has the module. One that it dropped may now have a distribution."""
    return top in sys.stdlib_module_names or (
        not known and any(not each.owner for each in histories(index, "python", "package", top))
    )


def _imports_in(steps: Iterable[kinds.Step], when: When) -> Iterator[tuple[str, int, When]]:
    at_most_sometimes: When = "optional" if when == "optional" else "sometimes"
    for step in steps:
        match step:
            case kinds.Import():
                yield step.module, step.line, when
            case kinds.ImportFrom(level=0):
                yield from ((f"{step.module}.{name}", step.line, when) for name, _ in step.names)
            case kinds.ClassBody():
                yield from _imports_in(step.body, when)
            case kinds.Function():
                yield from _imports_in(step.body, at_most_sometimes)
            case kinds.Branch():
                is_main = isinstance(step.test, kinds.Operation) and kinds.Constant("__main__") in step.test.operands
                inner = when if is_main else at_most_sometimes
                yield from _imports_in(step.body + step.otherwise, "optional" if step.is_guard else inner)
            case kinds.Try():
                ends = [isinstance(each, kinds.Raise) for handler in step.handlers for each in handler.body[-1:]]
                is_needed = len(ends) == len(step.handlers) and all(ends)
                yield from _imports_in(step.body, when if is_needed else "optional")
                fallbacks = (each for handler in step.handlers for each in handler.body)
                yield from _imports_in([*fallbacks, *step.otherwise], "optional")
