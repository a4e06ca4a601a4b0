"""The first request: what a project's files ask for, less all that uv must not be handed."""

from __future__ import annotations

import datetime
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from compatcheck._advice.installers.shell import without_credentials
from compatcheck._advice.resolve.request import Need, Reason, Request, Standing
from compatcheck._advice.throwaway import from_an_index
from compatcheck._inputs.lockfiles import Selection
from compatcheck._inputs.lockfiles.wishes import Wish, Wishes, WishList, project_wishes
from compatcheck._inputs.source.own_code import is_code, named_code
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.clause import is_package, parse_clause
from compatcheck._model.code import OwnCode
from compatcheck._model.errors import InputError


@dataclass(frozen=True)
class Declared:
    """`name` is the project's own. `dated_by` are git's patterns for the files whose last change dates it."""

    request: Request
    code: OwnCode
    name: str
    files: tuple[Path, ...]
    dated_by: tuple[str, ...]
    notes: tuple[str, ...]


def read_declared(path: Path, index: Index, python: str | None) -> Declared:
    if not path.exists():
        raise InputError(f"{path}: not found; name a repository's folder, a script or a dependency file")
    code = _code_of(path)
    try:
        wishes = project_wishes(path, index, Selection(python))
    except InputError:
        if not is_code(path):
            raise
        wishes = Wishes()
    if is_code(path) and not wishes.main.asks_for_anything:
        wishes = project_wishes(code.root, index, Selection(python))
    lists = [file.resolve() for each in (wishes.main, *wishes.others) for file in each.files]
    named = (file.relative_to(code.root) for file in (*lists, *code.scripts) if file.is_relative_to(code.root))
    has_modules = next(code.root.rglob("*.py"), None) is not None
    dated_by = ("*.py" if has_modules else "*.ipynb", *(f":(literal){file.as_posix()}" for file in named))
    request = _Reader(code.root, index).request(wishes)
    return Declared(request, code, wishes.own_name, wishes.read, dated_by, tuple(_notes(wishes, code.root)))


def with_assumed(request: Request, assumptions: Iterable[str]) -> Request:
    """The request with what `--assume` says of packages and of Python, which wins over the project's files."""
    for clause in map(parse_clause, assumptions):
        name, specifiers = clause.subject, "".join(clause.alternatives[-1:])
        if name == "python":
            request = replace(request, python_bounds=(*request.python_bounds, specifiers))
        elif is_package(name) and clause.versions.is_empty:
            request = request.without(name, "as you assumed")
        elif is_package(name):
            for need in request.stated([name]):
                request = request.loosened(need, f"you assumed {clause}")
            request = replace(
                request, constraints=(*request.constraints, Need(name + specifiers, "--assume", "assumed"))
            )
    return request


def _code_of(path: Path) -> OwnCode:
    """A script with what it imports, or else all the code in the folder that was named or that holds the file."""
    folder = path.resolve() if path.is_dir() else path.resolve().parent
    return (named_code([path]) if is_code(path) and path.name != "setup.py" else None) or OwnCode(folder, (folder,))


class _Reader:
    def __init__(self, root: Path, index: Index) -> None:
        self._root, self._misnamed = root, index.document("resolve")["misnamed"]
        self._reasons: list[Reason] = []

    def request(self, wishes: Wishes) -> Request:
        """The main list, with the others. A README gives versions, and packages if nothing else does."""
        main = wishes.main
        needs = self._needs(main.requirements, "suggested" if "conda" in main.kind else "declared")
        constraints = self._needs(main.constraints, "declared")
        for other in wishes.others if main.asks_for_anything else wishes.hints:
            named = {need.name for need in needs}
            listed = self._needs(other.requirements, "suggested")
            needs += [need for need in listed if need.name not in named]
            if not main.is_complete:
                constraints += _ranges(need for need in listed if need.name in named)
        for hint in wishes.hints:
            ranged = {need.name for need in needs + constraints if need.specifiers}
            constraints += _ranges(
                self._needs((each for each in hint.requirements if each.name not in ranged), "suggested")
            )
        self._leave_out_addresses([main, *wishes.others] if main.asks_for_anything else wishes.hints)
        return Request(
            needs=tuple(needs),
            day=datetime.date.today(),
            constraints=tuple(constraints),
            overrides=tuple(need.text for need in self._needs(main.overrides, "declared")),
            python=wishes.python or next((hint.python for hint in wishes.hints if hint.python), ""),
            reasons=tuple(dict.fromkeys(self._reasons)),
        )

    def _needs(self, wishes: Iterable[Wish], standing: Standing) -> list[Need]:
        needs = []
        for wish in wishes:
            requirement, source = from_an_index(wish.text), self._source(wish)
            if requirement is None:
                self._reasons.append(Reason("left out", f"{wish.text} ({source}): no index can be asked for it"))
            elif requirement.name in self._misnamed:
                meant = self._misnamed[requirement.name]
                why = f"the package is called {meant}" if meant else "there is no such package"
                self._reasons.append(Reason("overrode", f"{wish.text} ({source}): {why}", requirement.name))
                if meant:
                    needs.append(Need(meant, source, standing))
            elif not requirement.marker or any(requirement.marker.evaluate(_markers(each)) for each in PYTHONS):
                is_standard = requirement.name in sys.stdlib_module_names
                needs.append(Need(str(requirement), source, "suggested" if is_standard else standing))
        return needs

    def _leave_out_addresses(self, lists: Iterable[WishList]) -> None:
        for wish in (wish for each in lists for wish in (*each.direct, *each.local)):
            if wish.text.removeprefix("-e").strip().partition("[")[0] not in (".", "./"):
                why = "it is on no index and reading it could run it, so install it yourself"
                self._reasons.append(Reason("left out", f"{wish.text} ({self._source(wish)}): {why}"))

    def _source(self, wish: Wish) -> str:
        file = _from_root(Path(wish.file), self._root) if wish.file else "the project"
        return f"{file}:{wish.line}" if wish.line else file


def _ranges(needs: Iterable[Need]) -> list[Need]:
    return [need for need in needs if need.specifiers]


def _markers(python: str) -> dict[str, str]:
    return {"python_version": python, "python_full_version": f"{python}.99"}


def _from_root(file: Path, root: Path) -> str:
    return Path(os.path.relpath(file.resolve(), root)).as_posix()


def _notes(wishes: Wishes, root: Path) -> Iterator[str]:
    if wishes.read:
        skipped = ", ".join(_from_root(file, root) for file in wishes.not_read)
        read = ", ".join(_from_root(file, root) for file in wishes.read)
        yield f"Took requirements from {read}{f', and not from {skipped}' if skipped else ''}."
    yield from (f"Not understood: {cause.rstrip('.')}." for cause in wishes.not_understood)
    if addresses := [without_credentials(each.url) for each in wishes.main.indexes]:
        yield f"Your own index was used, and not the project's {', '.join(addresses)}. To add one, set UV_INDEX."
    if wishes.own_name:
        yield f"{wishes.own_name} itself is not installed. In its folder, `uv pip install --no-deps -e .` adds it."
    if wishes.main.native:
        yield f"Only conda has these, so they are left out: {', '.join(each.text for each in wishes.main.native)}."
