"""torch releases with their companions and builds. The records that `env` uses judge each build on the machine."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from packaging.version import Version

from compatcheck._advice.installers import instructions_for
from compatcheck._advice.matrix.partners import accepting, entries_by_id, pairing_named
from compatcheck._advice.order import Order, Wanted
from compatcheck._inputs.builds import with_builds
from compatcheck._inputs.machine.jetson import jetpack_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import kind_of, parse_clause
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import PackageIndex
from compatcheck._model.record import Entry, clauses_of, subjects_of


@dataclass(frozen=True)
class Stack:
    """One torch release. `default` is the build of a plain install, and `choice` the build to take, if any fits.

    `ruled_out` gives, for each build that is not among `builds`, the id of the record that says why. A Jetson can
    use none of the published builds, and has none listed.
    """

    torch: str
    companions: Mapping[str, str]
    python: str
    builds: tuple[str, ...]
    ruled_out: Mapping[str, str]
    default: str
    choice: str | None


def torch_stacks(package: Fact, machine: Facts, index: Index) -> list[Stack]:
    """The last patch of each series that suits the package and the Python, newest first."""
    names = _companion_names(index)
    if package.subject not in ("torch", *names):
        return []
    series: dict[tuple[int, ...], tuple[Fact, dict[str, str], str]] = {}
    for version in Releases(index, machine).installable("torch"):
        torch = Fact.exact("torch", str(version))
        if package.subject == "torch" and not _suits(package, {"torch": f"=={version}"}):
            continue
        rows = pairing_named("torch-python", index).rows
        python = next((row.needs[0] for row in rows if torch.satisfies(parse_clause(row.when[0]))), None)
        companions = _companions(torch, names, index)
        if python and _suits(package, {"torch": f"=={version}", **companions}):
            series[version.release[:2]] = torch, companions, parse_clause(python).range
    wanted = package.version.local if package.version else None
    stacks = []
    for torch, companions, python in reversed(series.values()):
        if package.subject in companions and package.version:
            companions[package.subject] = f"=={package.version.public}"
        stack = Stack(torch.text, companions, python, builds=(), ruled_out={}, default="", choice=None)
        stacks.append(on_machine(stack, machine, index, wanted))
    return stacks


def on_machine(stack: Stack, machine: Facts, index: Index, wanted: str | None = None) -> Stack:
    """The same releases, with the builds that suit this machine. `wanted` is a build that was asked for."""
    if jetpack_of(machine, index):
        return replace(stack, builds=(), ruled_out={}, default="", choice=None)
    default, builds = _builds(Fact.exact("torch", stack.torch), machine, index)
    judged = [build for build in builds if build.startswith("cu")] if any(map(_is_gpu, machine.known)) else []
    faults = {build: fault for build in judged if (fault := _fault(stack.torch, build, machine, index))}
    fitting = tuple(build for build in builds if build not in faults)
    choice = _choice(fitting, default, wanted, machine)
    return replace(stack, builds=fitting, ruled_out=faults, default=default, choice=choice)


def install_order(stack: Stack, build: str, index: Index) -> Order:
    """torch and its companions, from the build's own index unless a plain install gives it."""
    address = index.document("plan")["leaders"]["torch"]["index"].format(build=build)
    source = None if build == stack.default else PackageIndex(address, role="default")
    pins = {"torch": f"=={stack.torch}", **stack.companions}
    return Order(install=tuple(Wanted(name, specifiers, index=source) for name, specifiers in pins.items()))


def install_command(stack: Stack, build: str, index: Index) -> str:
    return " && ".join(instructions_for(install_order(stack, build, index), Facts(""), None).commands)


def oldest_driver(stack: Stack, build: str, machine: Facts, index: Index) -> str | None:
    """The NVIDIA driver below which a record rules out this build. None if no record does."""

    def suits(driver: str) -> bool:
        return not _fault(stack.torch, build, machine.updated([Fact.exact("gpu:driver", driver)]), index)

    clauses = (clause for entry in _gpu_entries(index) for clause in clauses_of(entry))
    bounds = (each for clause in clauses if clause.subject == "gpu:driver" for each in clause.specifiers)
    drivers = sorted({"1", *(each.version.removesuffix(".*") for each in bounds)}, key=Version)
    place = bisect_left(drivers, True, key=suits)
    return drivers[place] if 0 < place < len(drivers) else None


def _companion_names(index: Index) -> list[str]:
    """The companions that upstream's install commands name beside torch, in their order."""
    companions = index.document("plan")["leaders"]["torch"]["companions"]
    named = (key for row in index.document("scraped/torch-sets")["rows"] for key in row if key in companions)
    return list(dict.fromkeys(named))


def _companions(torch: Fact, names: list[str], index: Index) -> dict[str, str]:
    """The official set where there is one. Otherwise a series, in which the installer finds the patch."""
    if official := index.rows_about("torch-sets", torch):
        return {name: f"=={official[0][name]}" for name in names if name in official[0]}
    found = {name: accepting(pairing_named(name, index), torch, {"torch"}) for name in names}
    return {name: mains[-1].range for name, mains in found.items() if mains}


def _suits(package: Fact, members: Mapping[str, str]) -> bool:
    if package.subject not in members:
        return False
    return package.any_build.satisfies(parse_clause(f"{package.subject} {members[package.subject]}")) is not False


def _builds(torch: Fact, machine: Facts, index: Index) -> tuple[str, list[str]]:
    """The default build, and all that were published for the platform: CPU, then CUDA oldest first, then ROCm."""
    cuda = with_builds(machine.updated([torch]), index).about("build:torch.cuda")
    default = f"cu{cuda.text.replace('.', '')}" if cuda.present else "cpu"
    system = machine.about("host:os").word
    rows = index.rows_about("torch-sets", torch) or index.rows_about("torch-builds", torch)
    listed = rows[0].get("builds", []) if rows else []
    kinds = tuple(index.document("builds")["kinds"][system or "linux"])
    return default, sorted({"cpu", default, *(build for build in listed if build.startswith(kinds))})


def _fault(torch: str, build: str, machine: Facts, index: Index) -> str | None:
    """The id of the record that rules out this build on the machine's GPU or driver."""
    facts = with_builds(machine.updated([Fact.exact("torch", f"{torch}+{build}")]), index)
    findings, _, _ = Evaluator(facts, index.aliases).evaluate(_gpu_entries(index))
    return next((finding.id for finding in findings if any(map(_is_gpu, finding.subjects))), None)


@lru_cache(maxsize=1)
def _gpu_entries(index: Index) -> list[Entry]:
    """The entries about a GPU or a driver together with torch or its build."""

    def is_relevant(subjects: list[str]) -> bool:
        return any(map(_is_gpu, subjects)) and any(re.fullmatch(r"torch|build:torch\..+", each) for each in subjects)

    return [entry for entry in entries_by_id(index).values() if not entry.needs_log and is_relevant(subjects_of(entry))]


def _is_gpu(subject: str) -> bool:
    return kind_of(subject) == "gpu"


def _choice(fitting: tuple[str, ...], default: str, wanted: str | None, machine: Facts) -> str | None:
    """The build asked for; else the default, unless there is a GPU that it would not use."""
    if wanted:
        return wanted if wanted in fitting else None
    if not any(map(_is_gpu, machine.known)):
        return default
    cuda = [build for build in fitting if build.startswith("cu")]
    if default in cuda:
        return default
    return cuda[-1] if cuda else None
