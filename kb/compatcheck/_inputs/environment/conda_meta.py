"""Reads `conda-meta`, where conda, mamba and pixi list what they installed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compatcheck._inputs.conda import conda_facts, split_archive
from compatcheck._inputs.environment.metadata import read_metadata_file
from compatcheck._model.aliases import Aliases
from compatcheck._model.facts import CondaProgram, Fact, Facts

# An entry lists every file, in megabytes; its channel comes before that list.
_HEAD_BYTES = 2**14
_CHANNEL = re.compile(r'"channel":\s*"([^"\s]+)"')
_NOT_OF_THE_CHANNEL = re.compile(r"(?<=//)[^/]*@|/t/[^/]+|(?:/(?:noarch|(?:linux|osx|win)-\w+))?/?$")
_SITE_FILE = re.compile(r'"(?:[^"\n]*/)?site-packages/([^"\n]+)"')
_COMMAND = re.compile(r"^# cmd: (.*?)(?: (?:create|install|update|upgrade|remove|uninstall|env)\b|$)", re.MULTILINE)


def conda_packages(prefix: Path, facts: Facts, aliases: Aliases) -> Iterator[tuple[Path, list[Fact]]]:
    """Each entry that still holds, with its facts: the package's first, and then those of its build.

    Conda's list adds what has no Python metadata, and tells which of the packages in `facts` are conda's.
    """
    # Of `matplotlib-base` and `matplotlib`, the shorter comes last, to be the name that commands use.
    for entry in sorted(prefix.glob("conda-meta/*-*-*.json"), key=lambda path: -len(split_archive(path.name)[0])):
        name, version, build = split_archive(entry.name)
        found = conda_facts(name, version, build, aliases)
        if not found:
            continue
        listed = found[0]
        installed = aliases.facts_about(aliases.subject(listed.subject), facts)[0]
        if not installed.present and not _was_removed_by_pip(entry):
            package = listed
        elif installed.version and listed.version and installed.version.release[:3] == listed.version.release[:3]:
            package = replace(installed, conda=name)
        else:
            continue
        yield entry, [replace(package, conda_channel=_channel(entry), conda_build=build), *found[1:]]


def _was_removed_by_pip(entry: Path) -> bool:
    """True if the entry lists Python metadata, which the caller did not find: pip leaves conda's entry behind."""
    text = read_metadata_file(str(entry))
    return ".dist-info/" in text or ".egg-info" in text


def _channel(entry: Path) -> str:
    """The channel's name or address as conda noted it, without a password, a token or the platform's folder."""
    found = _CHANNEL.search(read_metadata_file(str(entry), _HEAD_BYTES))
    return _NOT_OF_THE_CHANNEL.sub("", found[1]) if found and found[1] != "<unknown>" else ""


def site_files(entry: str) -> list[str]:
    """The files that an entry installed into site-packages, relative to that folder."""
    return _SITE_FILE.findall(read_metadata_file(entry).replace("\\\\", "/"))


def conda_program(prefix: Path) -> CondaProgram:
    """The program that last changed the environment; `conda` if its history does not say."""
    commands = _COMMAND.findall(read_metadata_file(str(prefix / "conda-meta/history")))
    program = re.split(r"[\\/]", commands[-1])[-1].lower() if commands else ""
    if program.startswith("micromamba"):
        return "micromamba"
    return "mamba" if program.startswith("mamba") else "conda"
