"""Build hook: compile the data into the index that ships in the wheel."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class IndexHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return  # a checkout compiles to the cache, so that edits to data/ take effect
        sys.path.insert(0, str(Path(self.root, "kb")))
        from compatcheck._knowledge.index.build import compile_folder
        from compatcheck._knowledge.index.sealed import save

        index = Path(self.scratch.name, "index.sqlite")
        save(compile_folder(Path(self.root, "data")), index)
        build_data["force_include"][str(index)] = "compatcheck/_bundled/index.sqlite"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
