"""Reads installed distributions from their metadata folders. importlib.metadata would triple the cost of a check."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from compatcheck._model.clause import normalize
from compatcheck._model.facts import Distribution
from compatcheck._system.text import MAX_FILE_BYTES, text_of

_HEADER = re.compile(r"^(Name|Version|Requires-Dist):[ \t]*(.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE)
_HEADER_BYTES = 2**20


def read_metadata_file(path: str, limit: int = MAX_FILE_BYTES) -> str:
    """The text of a file's first `limit` bytes; empty if it is missing or unreadable, which is unknown and no fault.

    A pipe, a device and a file of /proc have no size, so a link to one is never opened.
    """
    try:
        size = os.stat(path).st_size  # noqa: PTH116 (runs several times for each distribution)
        if not size:
            return ""
        with open(path, "rb") as file:  # noqa: PTH123
            return text_of(file.read(min(size, limit)))
    except (OSError, ValueError):
        return ""


def distributions_in(folder: str, skipped: list[str]) -> Iterator[Distribution]:
    """What one entry of the search path holds. Leftovers that describe nothing are added to `skipped`."""
    if folder.endswith(".egg"):
        name, version, *_ = [*Path(folder).stem.split("-"), ""]
        yield _read(f"{folder}/EGG-INFO", "PKG-INFO", []) or Distribution(normalize(name), version, folder)
        return
    try:
        entries = {entry.name: entry for entry in os.scandir(folder)}
    except OSError:
        return
    for name in sorted(name for name in entries if name.lower().endswith((".dist-info", ".egg-info"))):
        path = entries[name].path
        inside = os.listdir(path) if entries[name].is_dir() and os.access(path, os.R_OK) else []  # noqa: PTH208
        header = "METADATA" if "METADATA" in inside else "PKG-INFO" if inside else ""
        # pip renames what it is removing to begin with a tilde, and leaves it behind when interrupted.
        if not name.startswith("~") and (distribution := _read(path, header, inside)):
            yield distribution
        else:
            skipped.append(name)


def _read(path: str, header: str, inside: list[str]) -> Distribution | None:
    text = read_metadata_file(f"{path}/{header}" if header else path, _HEADER_BYTES).partition("\n\n")[0]
    fields: dict[str, list[str]] = {"name": [], "version": [], "requires-dist": []}
    for key, value in _HEADER.findall(text):
        fields[key.lower()].append(value.replace("\n", "").strip())
    if not fields["name"] or not fields["version"]:
        return None
    requires = fields["requires-dist"] or (_egg_requires(path) if header == "PKG-INFO" else [])
    installer = read_metadata_file(f"{path}/INSTALLER").strip() if "INSTALLER" in inside else ""
    source, origin = None, None
    if "direct_url.json" in inside and installer != "conda":  # conda's names a file on the machine that built it
        source, origin = _direct_url(path)
    if header == "PKG-INFO" and not Path(path).parent.name.endswith(("-packages", ".egg")):
        source = str(Path(path).parent)  # `setup.py develop` leaves the metadata in the checkout
    name, version = normalize(fields["name"][0]), fields["version"][0]
    return Distribution(name, version, path, tuple(requires), installer, source, origin, "REQUESTED" in inside)


def _egg_requires(path: str) -> list[str]:
    """The lines of requires.txt that belong to no extra. Its sections are `[extra]`, `[:marker]` or `[extra:marker]`.

    A link that leads to a file of another name is not followed: any line of a private file could pass for a name.
    """
    if not os.path.realpath(f"{path}/requires.txt").endswith("requires.txt"):
        return []
    found, extra, marker = [], "", ""
    for line in map(str.strip, read_metadata_file(f"{path}/requires.txt").splitlines()):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
        elif line and not extra:
            found.append(f"{line} ; {marker}" if marker else line)
    return found


def _direct_url(path: str) -> tuple[str | None, str | None]:
    """The folder of an editable install, or the address of one from version control, a URL, a file or a folder."""
    try:
        direct = json.loads(read_metadata_file(f"{path}/direct_url.json"))
        url = urlsplit(direct["url"])
        if direct.get("dir_info", {}).get("editable"):
            return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url.path)), None
        address = f"{url.hostname or ''}{unquote(url.path)}"
        if commit := direct.get("vcs_info", {}).get("commit_id"):
            return None, f"{address}@{commit[:12]}"
        return None, address if "archive_info" in direct or "dir_info" in direct else None
    except (ValueError, KeyError, TypeError, AttributeError):
        return None, None
