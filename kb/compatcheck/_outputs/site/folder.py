"""Puts a new build in place of the last one, and touches nothing that a build did not make."""

from __future__ import annotations

import contextlib
import html
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from compatcheck._model.errors import InputError
from compatcheck._system.files import write_whole
from compatcheck._system.text import read_text_file

_MANIFEST, _SCRATCH = ".compatcheck-site", ".compatcheck-"
_MANIFEST_HEADING = "# The files that compatcheck wrote, and that its next build may replace or delete."
# A manifest with no heading lists only top-level names. Its build wrote the pages in its sitemap, and these.
_UNLISTED_FILES = (
    *(f"manual/{name}" for name in ("record.schema.json", "report.schema.json", "site.png")),
    *(f"static/{name}" for name in ("copy.js", "icon.svg", "match.js", "records.js", "search.js", "site.css")),
    "v1/records.json",
)


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """An empty folder to build in. Its contents replace the last build's only if the block ends without an error."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out takes a folder")
    if not (out / _MANIFEST).is_file() and any(not path.name.startswith(_SCRATCH) for path in out.glob("*")):
        raise InputError(f"{out}: holds files that compatcheck did not make; give --out an empty or a new folder")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / f"{_SCRATCH}lock"), tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=out) as draft:
        yield Path(draft)
        _install(Path(draft), out)


def _install(draft: Path, out: Path) -> None:
    """Move the draft's files into place, and delete those of the last build that it lacks."""
    new = _files_in(draft)
    old = _last_build(out) & _files_in(out)
    for name in sorted(new - old):
        if obstacle := _obstacle(out, name):
            raise InputError(f"{obstacle}: is in the way, and compatcheck did not make it; move it")
    _write_manifest(out, old | new)  # so that the next build can finish one that was interrupted
    for name in old - new:
        (out / name).unlink()
        with contextlib.suppress(OSError):
            os.removedirs((out / name).parent)  # stops at the first folder that is not empty
    for name in new:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    _write_manifest(out, new)


def _files_in(folder: Path) -> set[str]:
    """The relative paths of the plain files below a folder. Links are neither listed nor followed."""
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path.relative_to(folder).as_posix() for path in paths if not path.is_symlink()}


def _obstacle(out: Path, name: str) -> Path | None:
    """What keeps a new file from its place: anything that is there, or a link or file where it needs a folder."""
    for folder in (out / parent for parent in Path(name).parents[:-1]):
        if folder.is_symlink() or folder.is_file():
            return folder
    return out / name if os.path.lexists(out / name) else None


def _last_build(out: Path) -> set[str]:
    """The files that the last build wrote."""
    if not (out / _MANIFEST).is_file():
        return set()
    lines = set(read_text_file(out / _MANIFEST).splitlines())
    if _MANIFEST_HEADING in lines:
        return lines - {_MANIFEST_HEADING}
    return {*lines, *_UNLISTED_FILES, *_pages_in_sitemap(out / "sitemap.xml")}


def _pages_in_sitemap(sitemap: Path) -> set[str]:
    """Each page's path. The home page comes first, and so gives the address that all begin with."""
    if not sitemap.is_file():
        return set()
    addresses = [html.unescape(address) for address in re.findall("<loc>(.*?)</loc>", read_text_file(sitemap))]
    return {address.removeprefix(addresses[0].removesuffix("index.html")) for address in addresses}


def _write_manifest(out: Path, names: set[str]) -> None:
    write_whole(out / _MANIFEST, "\n".join([_MANIFEST_HEADING, *sorted(names), ""]))
