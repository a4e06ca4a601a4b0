"""Conda's names for packages, as facts under their PyPI names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from packaging.specifiers import InvalidSpecifier

from compatcheck._model.aliases import Aliases
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

_NATIVE = re.compile(r"_|lib|xorg-|xcb-|font|aws-c|azure-.*-cpp|ld_impl|ca-certificates|python_abi")
_SPEC = re.compile(r"(?:\S+::)?([\w.-]+)\s*(?:\[(.*)\])?\s*(.*)")
_CUDA_BUILD = re.compile(r"cuda(\d+)\.?(\d)(?!\d)")


def conda_facts(name: str, version: str, build: str, aliases: Aliases, known: Sequence[str] = ()) -> list[Fact]:
    """What one installed or locked package shows. `known` holds its PyPI names where the file gives them."""
    if build.startswith("pypi"):
        return [Fact.exact(name, version)]
    return _facts(Fact.exact(name, version), name, build, aliases, known)


def _facts(fact: Fact, name: str, build: str, aliases: Aliases, known: Sequence[str] = ()) -> list[Fact]:
    name = name.lower()
    native = name == "python_abi" or (build and "py" not in build and _NATIVE.match(name))
    names = known or filter(None, [aliases.conda.get(normalize(name), "" if native else name)])
    facts = [replace(fact, subject=normalize(subject), conda=name) for subject in names]
    if any(fact.subject == "torch" for fact in facts):
        facts.append(_torch_build(build))
    return facts


def _torch_build(build: str) -> Fact:
    """A conda torch has no local version; its build string says `cuda11.8`, `cuda129` or `cpu`."""
    if cuda := _CUDA_BUILD.search(build):
        return Fact.exact("build:torch.cuda", f"{cuda[1]}.{cuda[2]}")
    return Fact.absent("build:torch.cuda") if "cpu" in build else Fact.unknown("build:torch.cuda")


def split_archive(url: str) -> tuple[str, str, str]:
    """Name, version and build, from an address or file name such as `…/numpy-2.0.2-py311h_0.conda#md5`."""
    stem = re.sub(r"\.(conda|tar\.bz2|json)$", "", unquote(url).partition("#")[0].rpartition("/")[2])
    name, version, build = stem.rsplit("-", 2)
    return name, version, build


def spec_facts(spec: str, aliases: Aliases) -> list[Fact]:
    """What a match spec asks for. `=1.12` is a prefix; `==`, a bare version or a build string makes it exact."""
    match = _SPEC.fullmatch(spec.strip())
    if not match:
        raise ValueError(spec)
    name, rest = match[1], match[3]
    if bracketed := re.search(r"version\s*=\s*(?:(['\"])(.*?)\1|([^,]+))", match[2] or ""):
        rest = bracketed[2] or bracketed[3]
    rest = re.sub(r"\s*([,|])\s*|(?<=[<>=])\s+", lambda found: found[1] or "", rest)
    version, build = [*re.split(r"(?<=[\w*])[= ]\s*", rest, maxsplit=1), ""][:2]
    number = version.lstrip("=")
    if re.fullmatch(r"\d[\w.+!]*", number) and (build or not re.match(r"=\d", version)):
        return conda_facts(name, number, build, aliases)
    if re.fullmatch(r"\d[\w.]*\*?", number):
        version = f"=={number.rstrip('.*')}.*"
    try:
        fact = Fact.within(name, "" if number == "*" else version)
    except InvalidSpecifier:
        if not re.fullmatch(r"[<>=!~\d][\w.*,|<>=!~+()]*", version):
            raise ValueError(spec) from None
        fact = replace(Fact.within(name), text=version)  # conda's own syntax, such as `1.9|1.10`
    return _facts(fact, name, build, aliases)
