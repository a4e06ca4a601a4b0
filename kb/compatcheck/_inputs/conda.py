"""Conda's names for packages, as facts under their PyPI names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from packaging.specifiers import InvalidSpecifier

from compatcheck._knowledge.index.read import open_index
from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.conda import CondaFile

_SPEC = re.compile(r"(?:(\S+)::)?([\w.-]+)\s*(?:\[(.*)\])?\s*(.*)")
_EXPORTED = re.compile(r"=(\w[\w.+!-]*)=([\w.+]+)")
_CUDA_BUILD = re.compile(r"cuda(\d+)\.?(\d)(?!\d)")
_SUBDIR = re.compile(r"/(?:noarch|(?:linux|osx|win)-\w+)(?:/[^/]*)?$")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@|/t/[^/]+(?=/)")


class InvalidSpecError(ValueError):
    """Text that conda would not take for a package."""


@cache
def _rules() -> CondaFile:
    """The product's own conda.toml. No update or user's folder adds to it, so every index holds the same one."""
    rules: CondaFile = open_index(updates=False).document("conda")
    return rules


def conda_facts(
    name: str, version: str, build: str, aliases: Aliases, known: Sequence[str] = (), channel: str = ""
) -> list[Fact]:
    """What one installed or locked package shows.

    `known` holds its PyPI names where the file gives them. `channel` is a channel's name or address, or the package's.
    """
    if build.startswith("pypi"):
        return [Fact.exact(name, version)]
    return _under_pypi_names(Fact.exact(name, version), name, build, channel, aliases, known)


def _under_pypi_names(
    fact: Fact, name: str, build: str, channel: str, aliases: Aliases, known: Sequence[str] = ()
) -> list[Fact]:
    name = name.lower()
    subjects = known or [aliases.conda.get(normalize(name), "" if _is_native(name, build) else name)]
    fact = replace(fact, conda=name, conda_channel=channel_of(channel), conda_build=build)
    facts = [replace(fact, subject=normalize(subject)) for subject in subjects if subject]
    builds = filter(None, (build_subject(fact.subject) for fact in facts))
    return [*facts, *(_cuda_build(subject, build) for subject in builds)]


def _is_native(name: str, build: str) -> bool:
    if name in _rules()["always_native"]:
        return True
    return bool(build and "py" not in build and re.match(_rules()["native"], name))


def is_on_pypi(fact: Fact) -> bool:
    """False for a conda package that is no Python package, so that its name on PyPI is free or is someone else's."""
    if re.fullmatch(_rules()["not_on_pypi"], fact.conda):
        return False
    if not fact.conda_build or "*" in fact.conda_build or "py" in fact.conda_build:
        return True
    return normalize(fact.conda) != fact.subject or fact.conda in _rules()["python_without_build"]


def build_subject(package: str) -> str | None:
    """The subject that this package's build string settles, if any."""
    return _rules()["cuda_builds"].get(package)


def _cuda_build(subject: str, build: str) -> Fact:
    if cuda := _CUDA_BUILD.search(build):
        return Fact.exact(subject, f"{cuda[1]}.{cuda[2]}")
    return Fact.absent(subject) if "cpu" in build else Fact.unknown(subject)


def channel_of(address: str) -> str:
    """A channel as `-c` takes it: without platform, file name, password or token."""
    return _SUBDIR.sub("", _CREDENTIALS.sub("", address.partition("#")[0])).rstrip("/")


def split_archive(url: str) -> tuple[str, str, str]:
    """Name, version and build, from an address or file name such as `…/numpy-2.0.2-py311h_0.conda#md5`."""
    stem = re.sub(r"\.(conda|tar\.bz2|json)$", "", unquote(url).partition("#")[0].rpartition("/")[2])
    if stem.count("-") < 2:
        raise InvalidSpecError
    name, version, build = stem.rsplit("-", 2)
    return name, version, build


def spec_facts(spec: str, aliases: Aliases) -> list[Fact]:
    """What a match spec asks for. `=1.12` is a prefix; `==`, a bare version or a build string makes it exact."""
    match = _SPEC.fullmatch(" ".join(spec.split()))
    if not match:
        raise InvalidSpecError
    channel, name, brackets, rest = match.groups("")
    if exported := _EXPORTED.fullmatch(rest):
        return conda_facts(name, exported[1], exported[2], aliases, channel=channel)
    if bracketed := re.search(r"version\s*=\s*(?:(['\"])(.*?)\1|([^,]+))", brackets):
        rest = bracketed[2] or bracketed[3] or ""
    rest = re.sub(r"\s*([,|])\s*|(?<=[<>=])\s+", lambda found: found[1] or "", rest)
    version, build = [*re.split(r"(?<=[\w*])[= ]\s*", rest, maxsplit=1), ""][:2]
    number = version.lstrip("=")
    if re.fullmatch(r"\d[\w.+!]*", number) and (build or not re.match(r"=\d", version)):
        return conda_facts(name, number, build, aliases, channel=channel)
    if re.fullmatch(r"\d[\w.]*\*?", number):
        version = f"=={number.rstrip('.*')}.*"
    try:
        fact = Fact.within(name, "" if number == "*" else version)
    except InvalidSpecifier:
        if not re.fullmatch(r"[<>=!~\d][\w.*,|<>=!~+()-]*", version):
            raise InvalidSpecError from None
        fact = replace(Fact.within(name), text=version)  # conda's own syntax, such as `1.9|1.10`
    return _under_pypi_names(fact, name, build, channel, aliases)
