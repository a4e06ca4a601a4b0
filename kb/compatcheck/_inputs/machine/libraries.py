"""Shared libraries on Linux: which ones a binary asks for, and which ones the machine has. None is loaded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

LOADER_CACHE = Path("/etc/ld.so.cache")


def needed_by(binary: Path) -> list[str] | None:
    """The libraries that an ELF file's header names, or None if it cannot be read."""
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile

    try:
        with binary.open("rb") as file:
            section = ELFFile(file).get_section_by_name(".dynamic")
            if not isinstance(section, DynamicSection):
                return None
            return [tag.needed for tag in section.iter_tags("DT_NEEDED")]  # type: ignore[attr-defined]
    # The parser follows offsets that it takes from the file, so damage shows as any of these.
    except (ELFError, OSError, ValueError, OverflowError, AttributeError, AssertionError):
        return None


def names_in(folders: Iterable[Path]) -> set[str]:
    names: set[str] = set()
    for folder in folders:
        with suppress(OSError):
            names.update(os.listdir(folder))  # noqa: PTH208
    return names


def loader_folders() -> list[Path]:
    return [Path(folder) for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]


def system_libraries(prefix: str) -> set[str]:
    """The file names that begin with `prefix`, among the libraries that the dynamic loader can find."""
    names = {name for name in names_in(loader_folders()) if name.startswith(prefix)}
    with suppress(OSError):
        names.update(re.findall(re.escape(prefix) + r"[\w.-]*", LOADER_CACHE.read_bytes().decode("latin-1")))
    return names
