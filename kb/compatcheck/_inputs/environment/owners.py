"""Which installed distribution provides which module."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._model.facts import Distribution, Installation

_CODE = re.compile(r"^(\w+(?:/\w+)*)(?:\.py|(?:\.[\w-]+)?\.(?:so|pyd)),", re.MULTILINE | re.ASCII)


class Owners:
    """`roots` holds each distribution's outermost modules: `numpy`, or `google.protobuf` inside a namespace."""

    def __init__(self, installation: Installation) -> None:
        self._folders = sorted(installation.site_folders, key=len, reverse=True)
        self.roots = {name: _roots(distribution) for name, distribution in installation.distributions.items()}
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
        path = Path(file).resolve() if Path(file).is_absolute() else Path(file)
        folder = next((folder for folder in self._folders if path.is_relative_to(folder)), None)
        return self.of_module(".".join(path.relative_to(folder).parts)) if folder else None


def _roots(distribution: Distribution) -> list[str]:
    files = _CODE.findall(read_metadata_file(f"{distribution.path}/RECORD").replace("\\", "/"))
    packages = {file.removesuffix("/__init__") for file in files if file.endswith("/__init__")}
    roots = set()
    for file in files:
        parts = file.split("/")
        prefixes = ("/".join(parts[:length]) for length in range(1, len(parts)))
        roots.add(next((prefix for prefix in prefixes if prefix in packages), file).replace("/", "."))
    listed = read_metadata_file(f"{distribution.path}/top_level.txt").split()
    return sorted(roots or filter(str.isidentifier, listed))
