"""What a repository asks to have installed, in the form that an installer takes."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compatcheck._inputs.lockfiles.formats import read_listing
from compatcheck._inputs.lockfiles.layers import Layers
from compatcheck._inputs.lockfiles.readme import readme_installs
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Selection, Target
from compatcheck._inputs.lockfiles.wish_list import Wish, WishList, wish_list
from compatcheck._inputs.project_files import LOCKS, PACKAGING, dependency_files
from compatcheck._knowledge.index.read import Index
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError

__all__ = ["Wish", "WishList", "Wishes", "project_wishes"]

_README = re.compile(r"(readme|install(ation)?)(\.(md|rst|txt|markdown))?", re.IGNORECASE)
_FOR_TOOLS = re.compile(r"(?<![a-z])(dev|develop\w*|tests?|testing|docs?|lint\w*|ci|build|optional|extras?)(?![a-z])")
_OWN_FOLDER = re.compile(r"\./?(?:\[(.*)\])?")


@dataclass(frozen=True)
class Wishes:
    """`main` is what to install. It is empty if the repository declares nothing.

    `others` are declarations that a person might have taken instead: the packaging metadata beside a requirements.txt,
    or whatever a lock was made from. `hints` are weaker: each install command of the README by itself, as they may be
    optional or alternatives, and the Dockerfile unless nothing else declares anything.
    `own_name` is the project's, and no list asks for it.
    `python` is the range that `main` gives, or else the first of `others`; a hint's own is often the one in use.
    `not_understood` says, each with its file and line, what may be missing from `main` and `others`.
    """

    main: WishList = field(default_factory=WishList)
    others: tuple[WishList, ...] = ()
    hints: tuple[WishList, ...] = ()
    own_name: str = ""
    python: str = ""
    read: tuple[Path, ...] = ()
    not_read: tuple[Path, ...] = ()
    not_understood: tuple[str, ...] = ()


def project_wishes(path: Path, index: Index, selection: Selection | None = None) -> Wishes:
    """The wishes of a folder, or of one file alone. Only a file that is named and cannot be read raises InputError.

    Markers are kept where the file has them as PEP 508 text. Elsewhere (locks, Poetry's table, the conditions of a
    setup.py) they are decided for the `selection`, so read again once the Python is chosen. No group is read unasked.
    """
    reading = _Reading(index, replace(selection or Selection(), default_groups=False))
    if path.is_dir():
        return reading.folder(path)
    if _README.fullmatch(path.name):
        return reading.wishes([], reading.readme(path)[0], [])
    return reading.wishes([reading.file(path)], [], [])


class _Reading:
    def __init__(self, index: Index, selection: Selection) -> None:
        self._index, self._selection = index, selection
        self._not_understood: list[str] = []

    def file(self, path: Path) -> WishList:
        source = Source.read(path)
        target = Target(self._selection, source, self._index, forgiving=True)
        return wish_list(read_listing(source, target), target)

    def _first(self, paths: Sequence[Path]) -> list[WishList]:
        """The first of the files that asks for anything, after those before it that only say other things."""
        found = []
        for path in paths:
            try:
                found.append(self.file(path))
            except InputError as error:
                self._not_understood.append(str(error))
            else:
                if found[-1].asks_for_anything:
                    break
        return found

    def readme(self, path: Path) -> tuple[list[WishList], list[Path]]:
        """Each install command that names packages or Python, and the files and folders that the commands install."""
        try:
            source = Source.read(path, may_be_empty=True)
            target = Target(Selection(self._selection.python), source, self._index, forgiving=True)
            shell, installs = readme_installs(source, target)
        except InputError:
            return [], []
        hints, named = [], []
        for install in installs:
            if install.verb == "uninstall":
                continue
            folders = [word for word in install.packages if _OWN_FOLDER.fullmatch(word.text)]
            named += [path.parent / word.text for word in (*install.values("--requirement", "--file"), *folders)]
            options = [(name, value) for name, value in install.options if name not in ("--requirement", "--file")]
            shell.target, layers = target.with_extras(()), Layers()
            for listing in shell.listings(replace(install, options=options)):
                if listing.kind in ("pip", "conda"):
                    layers.add(listing)
            if layers.python:
                shell.target.prefer_python(layers.python)
            hints.append(replace(wish_list(layers.listing("README"), shell.target), not_understood=()))
        return [hint for hint in hints if hint.asks_for_anything or hint.python or hint.local], named

    def folder(self, folder: Path) -> Wishes:
        files = dependency_files(folder)
        hints, told = [], []
        for path in sorted(folder.iterdir(), key=lambda path: ("readme" not in path.name.lower(), path)):
            if _README.fullmatch(path.name) and path.is_file():
                found, named = self.readme(path)
                hints += found
                told += named
        packaging = [path for path in files if path.name in PACKAGING]
        images = [path for path in files if "dockerfile" in path.name.lower()]
        locks = [path for path in files if path.name in LOCKS]
        told = [path for path in told if not _FOR_TOOLS.search(str(path.relative_to(path.anchor or folder)).lower())]
        plain = [path for path in files if path not in (*packaging, *images, *locks) and not _is_for_tools(path)]
        lists = self._first(_in_readme_order(plain, told, folder))
        own = self._first(packaging[:1])
        installs_itself = next((path.name.startswith(".") or path == folder for path in told), False)
        prefers_own = installs_itself or not any(
            each.kind == "requirements file" or each.file in told for each in lists
        )
        declared = [*self._first(locks), *([*own, *lists] if prefers_own else [*lists, *own])]
        understood = len(self._not_understood)
        image = self._first(images[:1])
        if any(each.asks_for_anything for each in declared):
            hints += image
            del self._not_understood[understood:]
        else:
            declared += image
        return self.wishes([_with_own_folder(each, own) for each in declared], hints, files)

    def wishes(self, declared: Sequence[WishList], hints: Sequence[WishList], files: Sequence[Path]) -> Wishes:
        name = next((each.own_name for each in declared if each.own_name), "")
        lists = sorted((each.without(name) for each in declared), key=lambda each: not each.asks_for_anything)
        read = dict.fromkeys(path for each in (*declared, *hints) for path in each.files)
        causes = [*self._not_understood, *(cause for each in lists for cause in each.not_understood)]
        return Wishes(
            main=lists[0] if lists else WishList(),
            others=tuple(each for each in lists[1:] if each.asks_for_anything or each.extras),
            hints=tuple(hint for each in hints if (hint := each.without(name)) != hint.emptied()),
            own_name=name,
            python=next((each.python for each in lists if each.python), ""),
            read=tuple(read),
            not_read=tuple(path for path in files if path not in read),
            not_understood=tuple(dict.fromkeys(causes)),
        )


def _is_for_tools(path: Path) -> bool:
    return bool(_FOR_TOOLS.search(path.name.lower()))


def _in_readme_order(paths: Sequence[Path], told: Sequence[Path], folder: Path) -> list[Path]:
    """The lists that the README installs come first, unless they lie deeper than one that the project keeps on top."""
    named = [path for path in told if path.is_file() and path.resolve().is_relative_to(folder.resolve())]
    return list(dict.fromkeys([*(path for path in named if path in paths), *paths, *named]))


def _with_own_folder(wishes: WishList, own: Sequence[WishList]) -> WishList:
    """A list that holds `-e .` asks for all that the project does."""
    for found in filter(None, (_OWN_FOLDER.fullmatch(wish.text) for wish in wishes.local)):
        for project in own:
            added = [*project.requirements, *_of_extras(project, found[1] or "")]
            wishes = replace(
                wishes,
                requirements=tuple(dict.fromkeys([*wishes.requirements, *added])),
                direct=tuple(dict.fromkeys([*wishes.direct, *project.direct])),
            )
    return wishes


def _of_extras(project: WishList, names: str) -> Iterator[Wish]:
    for name in names.split(","):
        yield from project.extras.get(normalize(name.strip()), ())
