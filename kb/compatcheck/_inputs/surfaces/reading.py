"""A release's surface, from its source files and stubs."""

from __future__ import annotations

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from compatcheck._inputs.surfaces.outline import Class, Outline, outline
from compatcheck._inputs.surfaces.surface import Names, Surface

_FILE = re.compile(r"(\w+)(?:\.(pyi?)|(?:\.[\w-]+)?\.(?:so|pyd))")
# Only that these exist is kept.
_UNREAD = re.compile(r"/(_vendor|_distutils|testing/_internal|backend/test|benchmarks?)/|_test\.py$|/test_\w+\.py$")
_NO_MODULES = ("bin", "docs", "examples", "scripts", "test", "tests", "__pycache__")
_LARGEST_FILE = 8_000_000


class Reader:
    """Reads one library's releases in turn. A file that did not change since the last one is not parsed again.

    Of the files whose paths match `shallow`, only the names at module level are kept.
    """

    def __init__(self, shallow: str = "") -> None:
        self._shallow = shallow
        self._parsed: dict[bytes, Outline] = {}

    def read(self, root: Path, tops: Sequence[str]) -> Surface:
        """The surface of the modules `tops`, and of all below them, in a folder such as `site-packages`."""
        earlier, self._parsed = self._parsed, {}
        modules: dict[str, list[Outline]] = defaultdict(list)
        packages, compiled = set(), set()
        for path, stem, suffix in _files(root, tops):
            package = path.rpartition("/")[0].replace("/", ".")
            module = package if stem == "__init__" else f"{package}.{stem}".lstrip(".")
            packages.add(package)
            if not suffix or _UNREAD.search(path) or (root / path).stat().st_size > _LARGEST_FILE:
                compiled.add(module)
                continue
            content = (root / path).read_bytes()
            key = hashlib.sha1(path.encode() + content, usedforsecurity=False).digest()
            shallow = bool(self._shallow and re.search(self._shallow, path))
            self._parsed[key] = earlier.get(key) or outline(
                content.decode("utf-8-sig", errors="replace"), shallow=shallow, stub=suffix == "pyi"
            )
            modules[module].append(self._parsed[key])
        for module in compiled - modules.keys():
            modules[module] = [Outline(Names(open=True))]
        for package in packages:
            while package.startswith(tuple(tops)):
                modules.setdefault(package, [])
                package = package.rpartition(".")[0]
        return _Linker(dict(modules), packages).surface()


def top_modules(root: Path, package: str = "") -> list[str]:
    """The outermost modules in an unpacked wheel. A namespace such as `google` is shared, so those in it count."""
    found = set()
    for path in (root / package.replace(".", "/")).iterdir():
        if match := _FILE.fullmatch(path.name):
            found.add(f"{package}.{match[1]}".lstrip("."))
        elif path.is_dir() and path.name.isidentifier() and path.name not in _NO_MODULES:
            name = f"{package}.{path.name}".lstrip(".")
            holds_code = any(_FILE.fullmatch(each.name) for each in path.iterdir())
            found.update([name] if holds_code else top_modules(root, name))
    return sorted(found)


def _files(root: Path, tops: Sequence[str]) -> Iterator[tuple[str, str, str | None]]:
    """The path, stem and suffix of each module's file. A compiled one has no suffix."""
    for top in tops:
        place = root / top.replace(".", "/")
        for file in place.parent.glob(f"{place.name}.*"):
            if match := _FILE.fullmatch(file.name):
                yield file.relative_to(root).as_posix(), match[1], match[2]
        for folder, below, names in os.walk(place):
            below[:] = [name for name in below if name.isidentifier() and name not in ("tests", "include")]
            relative = Path(folder).relative_to(root).as_posix()
            for name in names:
                if match := _FILE.fullmatch(name):
                    yield f"{relative}/{name}", match[1], match[2]


class _Linker:
    """Follows star imports and base classes across the files of one release."""

    def __init__(self, modules: dict[str, list[Outline]], packages: set[str]) -> None:
        self._modules = modules
        self._packages = packages
        self._linked: dict[str, Names] = {}
        self._classes: dict[str, list[Class]] = defaultdict(list)

    def surface(self) -> Surface:
        surface: Surface = defaultdict(Names)
        for module, outlines in self._modules.items():
            parent, _, name = module.rpartition(".")
            surface[f"package {parent}"].sure.add(name)
            surface[f"module {module}"].add(self._names(module))
            if parent in self._modules:
                surface[f"module {parent}"].sure.add(name)
            if module in self._packages:
                surface[f"package {module}"].open |= any(each.moves_path for each in outlines)
            for each in outlines:
                for name, keywords in each.functions.items():
                    surface[f"def {name}"].add(keywords)
                for name, found in each.classes.items():
                    self._classes[name].append(found)
        for name, classes in self._classes.items():
            lineage = list(self._lineage(name, set()))
            for found in lineage:
                surface[f"class {name}"].sure |= found.members.sure
            for found in classes:
                surface[f"class {name}"].perhaps |= found.members.perhaps
            if any(found.fields is not None and "__init__" not in found.members.sure for found in classes):
                surface[f"def {name}.__init__"].sure.update(*(found.fields or () for found in lineage))
        return dict(surface)

    def _lineage(self, name: str, seen: set[str]) -> Iterator[Class]:
        seen.add(name)
        for found in self._classes.get(name, ()):
            yield found
            for base in found.bases:
                if base not in seen:
                    yield from self._lineage(base, seen)

    def _names(self, module: str) -> Names:
        if module not in self._linked:
            names = self._linked[module] = Names()
            for each in self._modules[module]:
                names.add(each.names)
                for level, target in each.stars:
                    parts = module.split(".")
                    start = parts[: len(parts) - level + (module in self._packages)] if level else []
                    source = ".".join(filter(None, [*start, target]))
                    if source in self._modules or not each.lazy:
                        names.add(self._starred(source))
        return self._linked[module]

    def _starred(self, module: str) -> Names:
        if module not in self._modules:
            return Names(open=True)
        if listed := [each.exported for each in self._modules[module] if each.exported is not None]:
            return Names(set().union(*listed))
        names = self._names(module)
        return Names({name for name in names.sure if not name.startswith("_")}, set(names.perhaps), names.open)
