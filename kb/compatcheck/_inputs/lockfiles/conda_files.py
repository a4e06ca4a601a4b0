"""The YAML files of the conda world: environment.yml, conda-lock.yml and pixi.lock."""

from __future__ import annotations

import re
from typing import Any

from compatcheck._inputs.conda import conda_facts, spec_facts, split_archive
from compatcheck._inputs.lockfiles.graph import missing_entry
from compatcheck._inputs.lockfiles.lists import with_python
from compatcheck._inputs.lockfiles.requirements import Requirements
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

_ITEM = r"\s*-\s+[\"']?([^#\"']*[^#\"'\s])"


def read_environment_file(source: Source, target: Target) -> Listing:
    """pip runs after conda, so what it installs wins."""
    items = source.yaml.get("dependencies") or []
    source.within_limit(items)
    lines = source.lines_of(_ITEM)
    pip_lists = [item["pip"] or [] for item in items if isinstance(item, dict) and "pip" in item]
    specs = [item for item in items if not (isinstance(item, dict) and "pip" in item)]
    if not all(isinstance(each, list) and all(isinstance(item, str) for item in each) for each in (specs, *pip_lists)):
        line = source.lines_of(r"\s*(dependencies):").get("dependencies")
        raise source.error("`dependencies` holds nested lists or tables where requirements belong", line)
    facts = []
    for spec in specs:
        try:
            facts += [source.place(fact, lines.get(spec)) for fact in spec_facts(spec, target.aliases)]
        except ValueError:
            raise source.error(f"{spec[:80]!r} is not a conda package", lines.get(spec)) from None
    by_name = {fact.subject: fact for fact in with_python(facts, target)}
    notes = [f"Read all {len(pip_lists)} `pip:` lists; conda itself may keep only the last."] * (len(pip_lists) > 1)
    for listed in {id(each): each for each in pip_lists}.values():
        wanted = Requirements(target)
        wanted.read(source, ((lines.get(text), text) for text in listed))
        notes += wanted.notes
        for fact in wanted.facts():
            earlier = by_name.get(fact.subject)
            if earlier is None or (fact.present and not earlier.versions.is_subset(fact.versions)):
                if earlier and earlier.conda and fact.subject == "torch":
                    by_name.pop("build:torch.cuda", None)
                by_name[fact.subject] = fact
    return Listing("environment.yml", list(by_name.values()), tool="conda", notes=notes)


def read_conda_lock(source: Source, target: Target) -> Listing:
    lock = source.yaml
    source.require_version("conda-lock.yml", lock.get("version", 1), [1, 2])
    source.within_limit(lock["package"])
    subdir = target.subdir(lock["metadata"]["platforms"])
    entries = [entry for entry in lock["package"] if entry["platform"] == subdir]
    target.offer("group", {name for entry in entries for name in _categories(entry)})
    lines = source.lines_of(r"\s*url: [\"']?([^\s\"']+)")
    facts = []
    for entry in sorted(entries, key=lambda entry: entry["manager"] == "pip"):
        if {"main", *target.groups} & _categories(entry):
            build = "pypi" if entry["manager"] == "pip" else split_archive(entry["url"])[2]
            found = conda_facts(entry["name"], entry["version"], build, target.aliases)
            facts += [source.place(fact, lines.get(entry.get("url"))) for fact in found]
    names = {entry["name"] for entry in entries}
    for entry in (entry for entry in entries if entry["manager"] == "conda"):
        # Names that begin with two underscores are virtual, and pip is left out on request.
        for name in sorted(set(entry.get("dependencies") or ()) - names - {"pip"}):
            if not name.startswith("__"):
                raise missing_entry(source, source.place(Fact.within(entry["name"]), lines.get(entry["url"])), name)
    return Listing("conda-lock.yml", with_python(facts, target), complete=True, tool="conda")


def _categories(entry: dict[str, Any]) -> set[str]:
    return set(map(normalize, entry.get("categories") or [entry.get("category", "main")]))


def read_pixi(source: Source, target: Target) -> Listing:
    """`packages` is a pool for every environment and platform, so the selection starts from `environments`."""
    lock = source.yaml
    source.require_version("pixi.lock", lock["version"], [4, 5, 6, 7])
    target.offer("environment", lock["environments"])
    environment = {normalize(name): table for name, table in lock["environments"].items()}[target.environment]
    named = {platform["name"]: platform.get("subdir", platform["name"]) for platform in lock.get("platforms", ())}
    by_subdir = {named.get(name, name): listed for name, listed in reversed((environment["packages"] or {}).items())}
    source.within_limit(lock["packages"])
    pool = {_address(entry): entry for entry in lock["packages"]}
    lines = source.lines_of(r"(?:- conda|- pypi|  url|  path): [\"']?([^\s\"']+)")
    facts = []
    for item in sorted(by_subdir[target.subdir(by_subdir)], key=lambda item: "pypi" in item):
        address = _address(item)
        if address not in pool:
            raise source.error(f"{address.rpartition('/')[2]} is selected but has no entry; the lock is cut off")
        found = _pixi_facts(pool[address], address, "pypi" in item, target)
        facts += [source.place(fact, lines.get(address)) for fact in found]
    return Listing("pixi.lock", with_python(facts, target), complete=True, tool="pixi")


def _address(entry: dict[str, Any]) -> str:
    return str(next((entry[key] for key in ("conda", "pypi", "conda_source", "url", "path") if key in entry), ""))


def _pixi_facts(entry: dict[str, Any], address: str, pypi: bool, target: Target) -> list[Fact]:
    if pypi:
        return [Fact.exact(entry["name"], entry.get("version", ""))]
    if not address.endswith((".conda", ".tar.bz2")):  # built from source
        return [Fact.exact(entry["name"], entry.get("version", ""))] if "name" in entry else []
    known = re.findall(r"pkg:pypi/([\w.-]+)", " ".join(entry.get("purls") or ()))
    return conda_facts(*split_archive(address), target.aliases, known)
