"""Which releases of transformers know each `model_type`, read from the wheels without importing them."""

from __future__ import annotations

import re
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from packaging.version import Version

from compatcheck._system.pip import final_releases, pip
from compatcheck_scrapers._refresh import write_tables
from compatcheck_scrapers._tables import ScrapeError
from compatcheck_scrapers._versions import Row

_OLDEST = Version("4.0.0")
_MODULES = ("transformers/models/auto/configuration_auto.py", "transformers/models/auto/auto_mappings.py")
_ENTRY = re.compile(r'"([A-Za-z][\w.-]*)"[,:]\s+"?[A-Z]\w*Config\w*"?\s*[,)}]')


def refresh_model_types(data: Path) -> list[str]:
    listed = [version for version in final_releases("transformers") if version >= _OLDEST]
    return write_tables({"transformers-model-types": rows(listed, _download_and_read) if listed else []}, data)


def rows(listed: Sequence[Version], read: Callable[[Version], frozenset[str]]) -> list[Row]:
    """A pairing row for each type that some release lacks. Releases between two that agree are not read."""
    known = {place: read(listed[place]) for place in {0, len(listed) - 1}}
    gaps = [(0, len(listed) - 1)]
    while gaps:
        low, high = gaps.pop()
        if high - low > 1 and known[low] != known[high]:
            middle = (low + high) // 2
            known[middle] = read(listed[middle])
            gaps += [(low, middle), (middle, high)]
    found: list[Row] = []
    for name in sorted(frozenset().union(*known.values())):
        places = [place for place in known if name in known[place]]
        bounds = []
        if min(places) > 0:
            bounds.append(f">={_start(listed, min(places))}")
        if max(places) + 1 < len(listed):
            bounds.append(f"<{listed[max(places) + 1]}")
        if bounds:
            when = f"file:transformers.model-type =={name}"
            found.append({"when": [when], "needs": [f"transformers {','.join(bounds)}"]})
    return found


def _start(listed: Sequence[Version], place: int) -> str:
    """The release, or its series' first: pip does not list a yanked 4.57.0, which is still in use."""
    release = listed[place]
    return (
        str(release) if release.release[:2] == listed[place - 1].release[:2] else f"{release.major}.{release.minor}.0"
    )


def model_types(wheel: Path) -> frozenset[str]:
    with zipfile.ZipFile(wheel) as archive:
        sources = [archive.read(name).decode() for name in _MODULES if name in archive.namelist()]
    names = frozenset(name.lower() for source in sources for name in _ENTRY.findall(source))
    if "bert" not in names:
        raise ScrapeError(f"{wheel.name}: the table of model types has moved; add its module to _MODULES")
    return names


def _download_and_read(release: Version) -> frozenset[str]:
    with tempfile.TemporaryDirectory() as folder:
        options = ("--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", folder)
        pip("download", *options, f"transformers=={release}")
        return model_types(next(Path(folder).glob("*.whl")))
