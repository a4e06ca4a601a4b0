"""The forward question: what goes with this release or deployment target, or with this GPU and driver."""

from __future__ import annotations

from dataclasses import dataclass

from compatcheck._advice.matrix.partners import Partner, partners_of
from compatcheck._advice.matrix.stacks import Stack, install_command, torch_stacks
from compatcheck._advice.matrix.targets import SDKS, targets_of
from compatcheck._advice.matrix.targets.target import Target
from compatcheck._inputs.machine.jetson import jetpack_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import ANY_VERSION, version_range
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts


@dataclass(frozen=True)
class Matrix:
    """`install` is the command for the first stack that suits the machine, and `partners` are about `subject`.

    `advice` says what to do where the published builds are of no use. `targets` are the releases asked about, if
    models are deployed to them.
    """

    subject: str
    stacks: tuple[Stack, ...]
    install: str | None
    partners: tuple[Partner, ...]
    advice: str | None
    targets: tuple[Target, ...]


def matrix_for(package: Fact, machine: Facts, index: Index) -> Matrix:
    releases = Releases(index, machine)
    listed = releases.listed(package.subject)
    if listed and package.versions.is_disjoint(version_range(f"<={listed[-1]}")):
        raise InputError(f"{package.subject} {package.text} is not covered: the newest release known is {listed[-1]}")
    asked = package.any_build
    known = any(version in asked.versions for version in listed)
    if known and not any(version in asked.versions for version in releases.installable(asked.subject)):
        raise InputError(f"no release of {package.subject} {package.text} has a wheel for Python {machine.python}")
    stacks = torch_stacks(package, machine, index)
    best = next((stack for stack in stacks if stack.choice), None)
    if best and package.subject == "torch":
        package = Fact.exact("torch", best.torch)
    subject = f"{package.subject} {package.text}".removesuffix(" any version")
    jetpack = jetpack_of(machine, index)
    # The listings say what desktop wheels were built for.
    partners = partners_of(package, index, with_listings=not stacks and not jetpack)
    targets = targets_of(package, machine, index)
    if not (stacks or partners or targets or jetpack):
        raise InputError(f"no table covers {subject}; `compatcheck search {package.subject}` lists its records")
    install = install_command(best, best.choice, index) if best and best.choice else None
    advice = _jetson_advice(jetpack) if jetpack and package.subject not in SDKS else None
    return Matrix(subject, tuple(stacks), install, tuple(partners), advice, tuple(targets))


def _jetson_advice(jetpack: Fact) -> str:
    known = "" if jetpack.versions == ANY_VERSION else f" ({jetpack.text})"
    return (
        f"A Jetson takes the GPU builds that NVIDIA makes for its JetPack{known}, or builds from source. "
        "Only some releases have one, and the desktop builds of these tables do not apply."
    )
