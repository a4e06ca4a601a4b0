"""The layout of the user's code: its files, where its imports start from, and which package it is."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from itertools import islice

from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.own_code import CODE_SUFFIXES
from compatcheck._inputs.source.stamps import stamp_of
from compatcheck._model.clause import normalize
from compatcheck._model.code import OwnCode

MAX_FILES = 20_000
MAX_FOLDERS = 20_000
MAX_ENTRIES = 10_000
"""Of one folder. One with more holds data."""
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_PROJECT_NAME = re.compile(r"""(?im)(?:^|[(,])\s*_*name_*\s*=\s*["']?([\w.-]+)""")


class Tree:
    """`files` are all that are to be checked. `is_whole` is False if a limit cut the search for them short."""

    def __init__(self, code: OwnCode, skipped: Collection[str], disk: Disk) -> None:
        self.root, self._disk = str(code.root), disk
        self.scripts = [str(script) for script in code.scripts]
        self.is_whole = True
        self.files: list[str] = []
        if code.folders or not code.scripts:
            self._walk([str(folder) for folder in code.folders or [code.root]], skipped, deep=bool(code.folders))
        starts = [*map(os.path.dirname, self.scripts), self.root, os.path.join(self.root, "src")]
        starts += [str(folder) for folder in code.folders if not folder.is_relative_to(code.root)]
        outside_packages = (
            folder for folder in starts if folder == self.root or "__init__.py" not in disk.listing(folder)
        )
        self.search_path = list(dict.fromkeys(outside_packages))

    def _walk(self, waiting: list[str], skipped: Collection[str], *, deep: bool) -> None:
        for count, folder in enumerate(waiting):
            if count >= MAX_FOLDERS or len(self.files) >= MAX_FILES:
                self.is_whole = False
                return
            self._disk.stamps[folder] = stamp_of(folder)
            try:
                with os.scandir(folder) as found:
                    entries = sorted(islice(found, MAX_ENTRIES), key=lambda entry: entry.name)
            except OSError:
                continue
            if count and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
                continue
            for entry in (entry for entry in entries if not entry.name.startswith(".")):
                if entry.name.lower().endswith(CODE_SUFFIXES) and entry.is_file():
                    self.files.append(entry.path)
                elif deep and entry.name not in skipped and entry.is_dir(follow_symlinks=False):
                    waiting.append(entry.path)

    def module_name(self, file: str) -> str | None:
        """The name under which a file is imported from the innermost folder of the search path that holds it."""
        folder = max((each for each in self.search_path if file.startswith(each + os.sep)), key=len, default=None)
        if folder is None or not file.endswith(".py"):
            return None
        parts = file[len(folder) + 1 : -len(".py")].removesuffix(os.sep + "__init__").split(os.sep)
        return ".".join(parts) if all(part.isidentifier() for part in parts) else None

    def build_text(self) -> str:
        """The text of the files that say how the project is built."""
        present = (name for name in _BUILD_FILES if name in self._disk.listing(self.root))
        return "\n".join(self._disk.text(os.path.join(self.root, name)) for name in present)

    def own_packages(self, not_packages: Collection[str]) -> list[str]:
        """The top-level packages that bear the project's name, or else the only one of a project that is built."""
        names = (self.module_name(file) for file in self.files if file.endswith(os.sep + "__init__.py"))
        packages = [name for name in names if name and "." not in name and name not in not_packages]
        build = self.build_text()
        known_as = {normalize(name) for name in (os.path.basename(self.root), *_PROJECT_NAME.findall(build))}
        if named := [name for name in packages if normalize(name) in known_as]:
            return named
        is_built = "setup(" in build or re.search(r"(?m)^\[(?:project|options|tool\.poetry)\]", build)
        return packages if is_built and len(packages) == 1 else []

    def is_generated(self, package_folders: Collection[str], name: str) -> bool:
        """Whether a module that the project lacks would come from building it."""
        stem = name.removesuffix("_grpc").removesuffix("_pb2")
        beside = (entry for folder in package_folders for entry in self._disk.listing(folder))
        if any(entry.partition(".")[0] == stem for entry in beside) or name != stem or name.startswith("_"):
            return True
        ignored = self._disk.text(os.path.join(self.root, ".gitignore"))
        return re.search(rf"\b{re.escape(name)}\b", f"{self.build_text()}\n{ignored}") is not None
