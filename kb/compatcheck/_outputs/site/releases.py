"""What goes with each release of torch, a runtime or an SDK, and with each GPU: the answers of `compatcheck matrix`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from compatcheck._advice.matrix import Matrix, matrix_for
from compatcheck._advice.matrix.question import base_machine, package_in
from compatcheck._advice.matrix.stacks import Stack, install_order, oldest_driver, on_machine, torch_stacks
from compatcheck._advice.matrix.targets import JETPACK, SDKS, targets_of
from compatcheck._advice.matrix.targets.target import Target
from compatcheck._inputs.machine.jetson import jetpack_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Tool
from compatcheck._outputs.site.addresses import gpu_path, release_path
from compatcheck._outputs.site.commands import Choices, command_for
from compatcheck._outputs.site.operators import Change, Column, OperatorsPage, series_of

_EXAMPLES = 5
_PLATFORMS = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
_TAKE_AN_INDEX: tuple[Tool, ...] = ("pip", "uv")


@dataclass(frozen=True)
class GpuPage:
    """`stacks` holds each torch series as judged for this GPU, newest first. A Jetson has `jetpacks` instead."""

    capability: str
    names: Sequence[str]
    stacks: list[Stack]
    jetpacks: list[str]
    install: Choices | None

    @property
    def examples(self) -> Sequence[str]:
        return self.names[:_EXAMPLES]


@dataclass(frozen=True)
class TorchBuilds:
    """One torch release. `drivers` has the oldest driver for each CUDA build, and `by_gpu` judges those on each GPU."""

    stack: Stack
    install: Choices
    drivers: dict[str, str | None]
    by_gpu: list[tuple[GpuPage, Stack]]


@dataclass(frozen=True)
class ReleasePage:
    """`matrix` is None for a release that only an operator table knows."""

    subject: str
    name: str
    release: str
    matrix: Matrix | None
    builds: TorchBuilds | None
    operators: list[tuple[OperatorsPage, Column, Change]]

    @property
    def target(self) -> Target | None:
        return self.matrix.targets[0] if self.matrix and self.matrix.targets else None

    def required(self, package: str) -> str:
        """The newest range of the package that a table requires beside this release. Empty if there is none."""
        partners = self.matrix.partners if self.matrix else ()
        return next((one.ranges[-1] for one in partners if (one.subject, one.strength) == (package, "required")), "")


def releases_with_pages(index: Index) -> dict[str, list[str]]:
    """For each subject, the series or releases that have a page, newest first."""
    torch = Releases(index, Facts("")).listed("torch")
    found = {"torch": {series_of(str(release)) for release in torch if release.major}}
    for table in index.documents("operators").values():
        found.setdefault(index.aliases.subject(table["subject"]), set()).update(map(series_of, table["releases"]))
    for subject in [*found, *SDKS]:
        targets = targets_of(Fact.within(subject), Facts(""), index)
        found.setdefault(subject, set()).update(target.release for target in targets)
    return {subject: sorted(releases, key=Version, reverse=True) for subject, releases in found.items()}


def _each_model_once(names: Sequence[str]) -> list[str]:
    """Without a model's later spellings: `NVIDIA T4` after `Tesla T4`, and `3090 Ti` after `RTX 3090`."""
    by_model: dict[str, str] = {}
    for name in names:
        by_model.setdefault("".join(re.findall(r"\w*\d\w*", name)) or name, name)
    return list(by_model.values())


class Answers:
    """Asks what `compatcheck matrix` is asked, of every release and GPU."""

    def __init__(self, index: Index, operators: Sequence[OperatorsPage]) -> None:
        self._index, self._operators = index, operators
        self._linux = base_machine(index, detect=False)
        self._drivers: dict[tuple[str, str], str | None] = {}

    @cached_property
    def by_subject(self) -> dict[str, list[ReleasePage]]:
        """torch, then what models are deployed to, then the subjects that only have a table of operators."""
        found = {
            subject: [self._release(subject, release) for release in releases]
            for subject, releases in releases_with_pages(self._index).items()
        }
        return dict(sorted(found.items(), key=lambda pair: (not pair[1][0].builds, not pair[1][0].target)))

    @cached_property
    def gpus(self) -> list[GpuPage]:
        """Newest first."""
        stacks = torch_stacks(Fact.within("torch"), self._linux, self._index)
        pages = []
        for capability, spellings in self._index.document("gpus")["capability"].items():
            names = _each_model_once(spellings)
            machine = self._linux.updated([Fact.exact("gpu:capability", capability)])
            if jetpack_of(machine, self._index):
                jetpacks = targets_of(Fact.within(JETPACK), machine, self._index)
                pages.append(GpuPage(capability, names, [], [target.release for target in jetpacks], None))
            else:
                judged = [on_machine(stack, machine, self._index) for stack in stacks]
                pages.append(GpuPage(capability, names, judged, [], self._install_on_gpu(judged)))
        return sorted(pages, key=lambda page: Version(page.capability), reverse=True)

    def links_from(self, subject: str) -> list[tuple[str, str]]:
        """The label and the address of each of these pages that a subject's own page leads to."""
        if subject == "gpu:capability":
            return [(gpu.capability, gpu_path(gpu.capability)) for gpu in self.gpus]
        if subject in self.by_subject:
            return [(page.release, release_path(subject, page.release)) for page in self.by_subject[subject]]
        torch = self.by_subject["torch"]
        if any(page.builds and subject in page.builds.stack.companions for page in torch):
            return [(f"torch {page.release}", release_path("torch", page.release)) for page in torch if page.builds]
        return []

    def oldest_driver(self, stack: Stack, build: str) -> str | None:
        if (stack.torch, build) not in self._drivers:
            self._drivers[stack.torch, build] = oldest_driver(stack, build, self._linux, self._index)
        return self._drivers[stack.torch, build]

    def _release(self, subject: str, release: str) -> ReleasePage:
        try:
            matrix = matrix_for(package_in([subject, release], self._index), self._linux, self._index)
        except InputError:
            matrix = None
        target = matrix.targets[0] if matrix and matrix.targets else None
        builds = self._builds(matrix.stacks[0]) if matrix and matrix.stacks else None
        operators = list(self._operator_changes(subject, release))
        if target and subject in SDKS:
            tensorrt = next(part.version for part in target.components if part.name == "TensorRT")
            operators = list(self._operator_changes("tensorrt", series_of(str(tensorrt))))
        return ReleasePage(subject, target.name if target else subject, release, matrix, builds, operators)

    def _operator_changes(self, subject: str, series: str) -> Iterator[tuple[OperatorsPage, Column, Change]]:
        for page in self._operators:
            for column in page.columns:
                if self._index.aliases.subject(column.table.subject) == subject and (
                    change := column.change_in(series)
                ):
                    yield page, column, change

    def _builds(self, stack: Stack) -> TorchBuilds:
        commands: dict[str, dict[Tool, str]] = {}
        for system, platform in _PLATFORMS.items():
            there = on_machine(stack, self._linux.updated([Fact.named("host:os", system)]), self._index)
            commands |= {f"{platform}, {build}": self._commands(there, build) for build in there.builds}
        cuda = [build for build in stack.builds if build.startswith("cu")]
        return TorchBuilds(
            stack,
            install=Choices(commands, "System and build", usual=f"Linux, {stack.default}"),
            drivers={build: self.oldest_driver(stack, build) for build in cuda},
            by_gpu=[(gpu, judged) for gpu in self.gpus for judged in gpu.stacks if judged.torch == stack.torch],
        )

    def _install_on_gpu(self, stacks: Sequence[Stack]) -> Choices | None:
        commands = {}
        for stack in stacks:
            if stack.choice:
                driver = self.oldest_driver(stack, stack.choice)
                variant = f"{stack.torch}, {stack.choice}" + (f", driver {driver} or later" if driver else "")
                commands[variant] = self._commands(stack, stack.choice)
        return Choices(commands, "torch, for Linux on x86-64", usual=next(iter(commands))) if commands else None

    def _commands(self, stack: Stack, build: str) -> dict[Tool, str]:
        return {tool: command_for(install_order(stack, build, self._index), tool) for tool in _TAKE_AN_INDEX}
