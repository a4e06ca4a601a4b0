"""Which installed distribution provides which module."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from compatcheck._inputs.environment.conda_meta import site_files
from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._inputs.environment.record_file import RecordFile
from compatcheck._inputs.environment.search_path import read_pth
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Distribution, Installation

_MODULE_FILE = re.compile(r"(\w+(?:/\w+)*)(?:\.py|(?:\.[\w-]+)?\.(?:so|pyd))", re.ASCII)
# setuptools writes a table into its import hook, and the `editables` library a call for each module.
_HOOK_TABLE = re.compile(r"^MAPPING\b.*|^F\.map_module.*", re.MULTILINE)
_HOOK_PAIR = re.compile(r"'([\w.]+)'[:,] '([^']+)'")
_HOOK_FILE = r"_\w*editable\w*\.py"


class Owners:
    """`roots` holds each distribution's outermost modules: `numpy`, or `google.protobuf` inside a namespace.

    It also has the packages that only conda lists. `redirected` gives the file or folder of each module that an
    editable install serves through an import hook, from outside the search path.
    """

    def __init__(self, installation: Installation) -> None:
        self._folders = sorted(installation.site_folders, key=len, reverse=True)
        self._with_metadata = installation.distributions.keys()
        self.redirected: dict[str, str] = {}
        self.roots: dict[str, list[str]] = {}
        for name, distribution in installation.distributions.items():
            if distribution.source:
                hooked = _hooked_modules(distribution)
                self.redirected |= hooked
                self.roots[name] = sorted(hooked) or _editable_roots(distribution)
            else:
                self.roots[name] = _installed_roots(distribution, installation.conda_entries.get(name))
        for name, entry in installation.conda_entries.items():
            if name not in self.roots and (roots := _outermost_modules(site_files(entry))):
                self.roots[name] = roots
        self._providers: dict[str, list[str]] = defaultdict(list)
        for name, roots in sorted(self.roots.items()):
            for root in roots:
                self._providers[root].append(name)

    def of_module(self, module: str) -> str | None:
        while module and module not in self._providers:
            module = module.rpartition(".")[0]
        # Of a package and the plug-ins that install into its folder, the shortest name is its own.
        return min(self._providers[module], key=len) if module else None

    def of_file(self, file: str) -> str | None:
        """The one of the installation's `distributions` that a file belongs to."""
        path = Path(file).resolve() if Path(file).is_absolute() else Path(file)
        for module, place in self.redirected.items():
            if path.is_relative_to(place) or path == Path(f"{place}.py"):
                return self.of_module(module)
        folder = next((folder for folder in self._folders if path.is_relative_to(folder)), None)
        owner = self.of_module(".".join(path.relative_to(folder).parts)) if folder else None
        return owner if owner in self._with_metadata else None


def _installed_roots(distribution: Distribution, conda_entry: str | None) -> list[str]:
    """The outermost modules, by the first list that has any. Conda's and Debian's packages may have no RECORD."""
    recorded = (file.path for file in RecordFile(distribution.path).files())
    if roots := _outermost_modules(recorded):
        return roots
    if conda_entry and (roots := _outermost_modules(site_files(conda_entry))):
        return roots
    listed = read_metadata_file(f"{distribution.path}/installed-files.txt").replace("\\", "/").splitlines()
    if roots := _outermost_modules(line.removeprefix("../") for line in listed if line.startswith("../")):
        return roots
    return _top_level(distribution) or _namesake(distribution)


def _editable_roots(distribution: Distribution) -> list[str]:
    """The modules that the install declares, or else those in the folders that its `.pth` files name."""
    if declared := _top_level(distribution):
        return declared
    site = Path(distribution.path).parent
    record = RecordFile(distribution.path)
    files = [file.path for file in record.files()]
    for pth in record.matching(r"[^/,\n]+\.pth"):
        for folder in map(Path, read_pth(str(site / pth.path)).folders):
            found = (*folder.glob("*.py"), *folder.glob("*/__init__.py"))
            files += [path.relative_to(folder).as_posix() for path in found]
    return _outermost_modules(files)


def _hooked_modules(distribution: Distribution) -> dict[str, str]:
    """The place of each module that an editable install's import hook serves. The hook is read, and not run."""
    site = Path(distribution.path).parent
    places = {}
    for hook in RecordFile(distribution.path).matching(_HOOK_FILE):
        for line in _HOOK_TABLE.findall(read_metadata_file(str(site / hook.path))):
            for module, place in _HOOK_PAIR.findall(line):
                places[module] = os.path.normpath(re.sub(r"[\\/]+__init__\.py$", "", place))
    return places


def _top_level(distribution: Distribution) -> list[str]:
    return sorted(filter(str.isidentifier, read_metadata_file(f"{distribution.path}/top_level.txt").split()))


def _namesake(distribution: Distribution) -> list[str]:
    """The module beside the metadata that bears the distribution's name, if there is one."""
    metadata = Path(distribution.path)
    spellings = {distribution.name.replace("-", "_"), metadata.name.partition("-")[0]}
    return sorted(
        name
        for name in spellings
        if normalize(name) == distribution.name
        and any((metadata.parent / file).is_file() for file in (f"{name}.py", f"{name}/__init__.py"))
    )


def _outermost_modules(paths: Iterable[str]) -> list[str]:
    modules = [found[1] for path in paths if (found := _MODULE_FILE.fullmatch(path))]
    packages = {module.removesuffix("/__init__") for module in modules if module.endswith("/__init__")}
    roots = set()
    for module in modules:
        parts = module.split("/")
        prefixes = ("/".join(parts[:length]) for length in range(1, len(parts)))
        roots.add(next((prefix for prefix in prefixes if prefix in packages), module).replace("/", "."))
    return sorted(roots)
