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

_HEADER = re.compile(r"^(Name|Version|Requires-Dist):[ \t]*(.*(?:\n[ \t].*)*)", re.MULTILINE | re.IGNORECASE)
_HEADER_BYTES = 2**20


def read_metadata_file(path: str, limit: int = -1) -> str:
    """Empty if it is missing or unreadable: absent metadata is unknown, and no fault."""
    try:
        with open(path, "rb") as file:  # noqa: PTH123 (runs several times for each distribution)
            return file.read(limit).decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    except OSError:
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
    source, origin = _direct_url(path) if "direct_url.json" in inside else (None, None)
    if header == "PKG-INFO" and not Path(path).parent.name.endswith(("-packages", ".egg")):
        source = str(Path(path).parent)  # `setup.py develop` leaves the metadata in the checkout
    installer = read_metadata_file(f"{path}/INSTALLER").strip() if "INSTALLER" in inside else ""
    name, version = normalize(fields["name"][0]), fields["version"][0]
    return Distribution(name, version, path, tuple(requires), installer, source, origin)


def _egg_requires(path: str) -> list[str]:
    """requires.txt has sections headed `[extra]`, `[:marker]` or `[extra:marker]`."""
    found, extra, marker = [], "", ""
    for line in map(str.strip, read_metadata_file(f"{path}/requires.txt").splitlines()):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
        elif line and not extra:
            found.append(f"{line} ; {marker}" if marker else line)
    return found


def _direct_url(path: str) -> tuple[str | None, str | None]:
    """The folder of an editable install, or the address and commit of one from version control."""
    try:
        direct = json.loads(read_metadata_file(f"{path}/direct_url.json"))
        url = urlsplit(direct["url"])
        if direct.get("dir_info", {}).get("editable"):
            return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(url.path)), None
        commit = direct.get("vcs_info", {}).get("commit_id")
        return None, commit and f"{url.hostname or ''}{url.path}@{commit[:12]}"
    except (ValueError, KeyError, TypeError, AttributeError):
        return None, None
