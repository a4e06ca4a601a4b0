"""Reasons why a module or name that is not where it should be may exist all the same.

They are looked for only once something seems to be missing, so the search may be slow. Each excuse also hides true
faults, so each is as narrow as it can be, and is logged under `compatcheck.code`.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from compatcheck._checks.code.faults import Fault, Lack
from compatcheck._checks.code.modules import Module, Modules, with_parents

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.imports import RefusedCall

_log = logging.getLogger("compatcheck.code")
_NOT_RUN = frozenset({"test", "tests", "testing", "include"})
_SEARCHED = (".py", ".pyi", ".json", ".so", ".pyd")
_LARGEST_SEARCHED, _MOST_KEPT = 32 * 2**20, 64 * 2**20
_ANY_MODULE = ("mod", "module")
_FILLS = re.compile(r"setattr\(\s*([\w.]+),\s*[^\s'\"]|vars\(([\w.]+)\)(?:\.update|\[.*\] = )")
_FILLS_DICTIONARY = re.compile(r"\.__dict__(?:\.update|\.setdefault|\[.*\] = )")


class Excuses:
    """`reached` holds the modules whose code has begun to run, and whose functions may therefore have run too."""

    def __init__(self, modules: Modules) -> None:
        self.reached: list[Module] = []
        self._modules, self._disk = modules, modules.disk
        self._meddlers: list[Module] = []
        self._texts: dict[str, str] = {}
        self._filled: dict[str, frozenset[str]] = {}
        self._homes: dict[str, dict[str, set[str]]] = {}
        self._package_data: dict[str, bytes] = {}
        self._kept = 0
        self._searched: dict[tuple[str, Lack], bool] = {}

    def note_reached(self, module: Module) -> None:
        self.reached.append(module)
        if self._modules.summary(module).meddles or (module.place and module.place.kind == "compiled"):
            self._meddlers.append(module)

    def text(self, file: str) -> str:
        if file not in self._texts:
            self._texts[file] = self._disk.text(file)
        return self._texts[file]

    def for_module(self, name: str) -> bool:
        """Whether code that has run, or that runs as Python starts, may supply a module that is not on the path."""
        reasons = (self._supplies(module, name) for module in self._meddlers)
        return _logged(name, next(filter(None, reasons), None) or self._supplied_at_start(name))

    def _supplies(self, module: Module, name: str) -> str | None:
        assert module.place
        top, last = name.partition(".")[0], name.rpartition(".")[2]
        same_package = module.top == top and "." in name
        if module.place.kind == "compiled":
            makes_it = same_package and f"{last}\0".encode() in (
                self._disk.data(module.place.file, _LARGEST_SEARCHED) or b""
            )
            return f"{module.name} may make it" if makes_it else None
        meddles = self._modules.summary(module).meddles
        if meddles & {"sys.modules", "sys.meta_path"}:
            text, word = self.text(module.place.file), re.escape(last if same_package else name)
            before = r"""["'.]""" if same_package else r"""["']"""
            if re.search(rf"""{before}{word}["'.]""", text):
                return f"{module.name} may enter it in sys.modules"
        if "sys.meta_path" in meddles and same_package:
            # The hook of a package that lists its names is for some old ones, whose endings it spells out.
            ending = re.compile(rf"""{re.escape(last.rpartition("_")[2])}\$?["']""")
            if not self._modules.summary(module).declared or ending.search(self.text(module.place.file)):
                return f"{module.name} adds an import hook"
        if "sys.path" in meddles and "." not in name and self._may_put_on_path(module, name):
            return f"{module.name} may put its folder on sys.path"
        return None

    def _may_put_on_path(self, module: Module, name: str) -> bool:
        """Whether a distribution holds the module in a folder that is meant for `sys.path`."""
        assert module.place
        text = self.text(module.place.file)
        roots = self._modules.owners.roots.get(module.distribution or "", ()) if self._modules.owners else ()
        packages = [module, *filter(None, map(self._modules.find, roots))]
        for top in dict.fromkeys(folder for package in packages for folder in self._folders_of(package)):
            for folder in self._homes_below(top).get(name, ()):
                is_package = "__init__.py" in self._disk.listing(folder)
                if not is_package or module.place.file.startswith(folder) or os.path.basename(folder) in text:
                    return True
        return False

    def _homes_below(self, top: str) -> dict[str, set[str]]:
        """For each module or package at any depth, the folders in which one of that name lies."""
        if top not in self._homes:
            homes = self._homes[top] = {}
            for file in self._disk.files_below(top, skip=_NOT_RUN):
                path = file if file.endswith((".py", ".so", ".pyd")) else ""
                while path.startswith(top):
                    path, name = os.path.split(path)
                    known = homes.setdefault(name.partition(".")[0], set())
                    if path in known:
                        break
                    known.add(path)
        return self._homes[top]

    def _supplied_at_start(self, name: str) -> str | None:
        """A `.pth` file runs a line, which usually imports a module that adds a hook."""
        installation = self._modules.installation
        if installation is None:
            return None
        word = re.compile(rf"""["']{re.escape(name)}["'.]""")
        for file in installation.startup_code:
            text = self.text(file)
            imported = re.findall(r"(?:import |__import__\(['\"])([\w.]+)", text)
            sources = (module.source for module in map(self._modules.find, imported) if module)
            if word.search(text) or any(word.search(self.text(source)) for source in sources if source):
                return f"{file} may supply it"
        return None

    def for_name(self, module: str, name: str) -> bool:
        """Whether code that has run may have added a name to a module."""
        files = (each.source for each in self.reached if each.source)
        return _logged(f"{module}.{name}", self._setter_among(files, module, name))

    def for_call(self, rule: RefusedCall) -> bool:
        """Whether the variable that lifts a refusal is set, by the user or by code that has run."""
        variable = rule.get("unless_set", "")
        files = (each.source for each in self.reached if each.source and each.top != rule["names"][0].partition(".")[0])
        setting = re.compile(rf"""{variable}["'](?:\] *=|, *["']python)""")
        if not variable or os.environ.get(variable) == "python":
            return bool(variable)
        return _logged(variable, next((file for file in files if setting.search(self.text(file))), None))

    def at_last(self, fault: Fault) -> bool:
        """Whether any file of the packages on a fault's chain of imports may supply what lacks, reached or not."""
        lack = fault.lack
        if lack.kind == "keyword":
            return self._may_be_replaced(lack.owner)
        if lack.kind not in ("module", "name"):
            return False
        if lack.kind == "name" and self.for_name(lack.owner, lack.name):
            return True
        packages = filter(None, map(self._modules.find, {site.module for site in fault.chain if site.distribution}))
        folders = {folder for package in packages for folder in self._folders_of(package)}
        return any(self._supplied_in(folder, lack) for folder in sorted(folders))

    def _may_be_replaced(self, callee: str) -> bool:
        """Whether code that has run may have put another function, or constructor, in a callee's place."""
        module, _, name = callee.rpartition(".")
        files = [each.source for each in self.reached if each.source]
        patched = next((file for file in files if f"{name}.__init__ =" in self.text(file)), None)
        return _logged(callee, patched) or self.for_name(module, name)

    def _supplied_in(self, folder: str, lack: Lack) -> bool:
        if (folder, lack) not in self._searched:
            word = lack.name.encode()
            files = (file for file, data in self._contents(folder, (".py",), _NOT_RUN) if data and word in data)
            if lack.kind == "name":
                reason = self._setter_among(files, lack.owner, lack.name)
            else:
                name = re.escape(lack.dotted)
                entered = re.compile(rf"""modules(?:\[|\.setdefault\()["']{name}["'](?:\] *= *(?!None)\S|,)""")
                reason = next((file for file in files if entered.search(self.text(file))), None)
            self._searched[folder, lack] = _logged(lack.dotted, reason)
        return self._searched[folder, lack]

    def _setter_among(self, files: Iterable[str], module: str, name: str) -> str | None:
        quoted = rf"""["']{name}["']"""
        setting = re.compile(rf"\.{name}(?::[^=\n]+)? *=[^=]|, *{quoted} *,|\[{quoted}\] *=[^=]")
        for file in files:
            text = self.text(file)
            filled, is_named = self._filled_by(file, text), name in text
            if not filled and not is_named:
                continue
            receivers = set(filled)
            settings = setting.finditer(text) if is_named else []  # the plain search is far quicker
            for found in settings:
                before = text[max(0, found.start() - 100) : found.start()]
                if found[0][0] == "." or "setattr(" in before[-60:] or before.endswith("__dict__"):
                    receivers.add(re.split(r"[\s(,=]", before.removesuffix(".__dict__"))[-1])
                    receivers |= {module} if receivers & {*_ANY_MODULE} or "modules[" in before[-60:] else set()
            if any(_stands_for(receiver, module, text) for receiver in receivers):
                return f"{file} may set it"
        return None

    def _filled_by(self, file: str, text: str) -> frozenset[str]:
        """The things to which a file adds attributes under computed names."""
        if file not in self._filled:
            filled = (
                {found[1] or found[2] for found in _FILLS.finditer(text)}
                if "setattr(" in text or "vars(" in text
                else set()
            )
            for found in _FILLS_DICTIONARY.finditer(text):
                filled.add(re.split(r"[\s(,=]", text[max(0, found.start() - 100) : found.start()])[-1])
            self._filled[file] = frozenset(filled - {"self", "cls"})
        return self._filled[file]

    def package_mentions(self, module: Module, name: str) -> bool:
        """Whether a word occurs in any file of a module's package. A lazy loader finds its names somewhere in them."""
        word = name.encode()
        folders = self._folders_of(module)
        contents = (each for folder in folders for each in self._contents(folder, _SEARCHED, frozenset()))
        return not folders or any(
            data is None or _holds_word(data, word, is_binary=file.endswith((".so", ".pyd"))) for file, data in contents
        )

    def _contents(
        self, folder: str, suffixes: tuple[str, ...], skip: frozenset[str]
    ) -> Iterator[tuple[str, bytes | None]]:
        for file in self._disk.files_below(folder, skip=skip):
            if file.endswith(suffixes):
                data = self._package_data.get(file) or self._disk.data(file, _LARGEST_SEARCHED)
                if data and self._kept < _MOST_KEPT and file not in self._package_data:
                    self._package_data[file] = data
                    self._kept += len(data)
                yield file, data

    def _folders_of(self, module: Module) -> tuple[str, ...]:
        """Those of the outermost package that is no namespace, or else those of the user's project."""
        if module.origin == "own":
            return self._modules.own_folders
        packages = (self._modules.find(name) for name in with_parents(module.name))
        places = (package.place for package in packages if package and package.place)
        return next((place.folders for place in places if place.kind != "namespace"), ())


def _holds_word(data: bytes, word: bytes, *, is_binary: bool) -> bool:
    """Whether a word stands by itself or after an underscore. A compiler may store it as the end of a longer one."""
    ends = re.finditer(re.escape(word) + rb"(?!\w)", data) if word in data else ()
    return any(is_binary or not data[found.start() - 1 : found.start()].isalnum() for found in ends)


def _stands_for(receiver: str, module: str, text: str) -> bool:
    last = module.rpartition(".")[2]
    if receiver.rpartition(".")[2] == last:
        return True
    return receiver.isidentifier() and re.search(rf"{re.escape(last)} as {receiver}\b", text) is not None


def _logged(missing: str, reason: str | None) -> bool:
    if reason:
        _log.debug("%s is excused: %s", missing, reason)
    return bool(reason)
