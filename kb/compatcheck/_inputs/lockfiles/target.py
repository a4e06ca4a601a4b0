"""What to select from a file (Python, platform, extras, groups), and what had to be assumed."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.version import Version

from compatcheck._inputs.lockfiles.source import Source, printable
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.project import Dependency, Medium, PackageIndex, Tool

_USUAL_PYTHON = "3.12"
# Where a file allows several, the nearest to the usual one is tried first, and the newest, which few use yet, last.
_PYTHONS_TO_TRY = sorted(
    PYTHONS, key=lambda v: (v == PYTHONS[-1], abs(PYTHONS.index(v) - PYTHONS.index(_USUAL_PYTHON)))
)
_MOST_LISTED = 12
_ALWAYS_READ = frozenset({"default", "main"})
_EXTRA = re.compile(r"""\bextra\s*(==|!=)\s*("[^"]*"|'[^']*')""")


@dataclass(frozen=True)
class _Platform:
    os: str
    arch: str
    subdir: str
    sys_platform: str
    system: str
    machine: str
    release: str


_PLATFORMS = (
    _Platform("linux", "x86_64", "linux-64", "linux", "Linux", "x86_64", "6.8.0"),
    _Platform("linux", "aarch64", "linux-aarch64", "linux", "Linux", "aarch64", "6.8.0"),
    _Platform("macos", "aarch64", "osx-arm64", "darwin", "Darwin", "arm64", "24.0.0"),
    _Platform("macos", "x86_64", "osx-64", "darwin", "Darwin", "x86_64", "24.0.0"),
    _Platform("windows", "x86_64", "win-64", "win32", "Windows", "AMD64", "11"),
    _Platform("windows", "aarch64", "win-arm64", "win32", "Windows", "ARM64", "11"),
)


@dataclass(frozen=True)
class Selection:
    """What the user asked for. With `default_groups`, the groups that the project's tool installs unasked count too."""

    python: str | None = None
    platform: str | None = None
    extras: Sequence[str] = ()
    groups: Sequence[str] = ()
    environment: str | None = None
    default_groups: bool = True

    def suiting(self, installed: Facts) -> Selection:
        """With the Python and platform of an installed environment, where the user named none."""
        markers = installed.installation.markers if installed.installation else {}
        platform = f"{markers.get('sys_platform')}-{markers.get('platform_machine')}"
        python = markers.get("python_version")
        return replace(self, python=self.python or python, platform=self.platform or platform)


@dataclass(frozen=True)
class Declared:
    """What a project's own file asks for, in every table, and where it lets an installer look."""

    dependencies: Sequence[Dependency] = ()
    indexes: Sequence[PackageIndex] = ()


@dataclass(frozen=True)
class Listing:
    """What a reader found. In a `complete` listing, a package that is not named is absent.

    `direct` names the packages that come from an address, a folder or a repository. An `installable` listing shows
    what is installed, or was solved for one Python and platform. `unnamed` holds the addresses and paths that
    do not name their package, and `name` is the project's own. The other fields are those of `Project`.
    """

    kind: str
    facts: Sequence[Fact]
    complete: bool = False
    tool: Tool = "pip"
    notes: Sequence[str] = ()
    declared: Declared = Declared()
    served_by: Mapping[str, PackageIndex] = field(default_factory=dict)
    environment: str | None = None
    direct: Collection[str] = ()
    hidden: Collection[str] = ()
    installable: bool = False
    unnamed: Sequence[Dependency] = ()
    name: str = ""
    medium: Medium = "list"
    steps: Mapping[str, int] = field(default_factory=dict)


def _platform(name: str) -> _Platform:
    for platform in _PLATFORMS:
        systems = (platform.os, platform.sys_platform)
        long_names = (f"{system}-{arch}" for system in systems for arch in (platform.arch, platform.machine.lower()))
        if name.lower() in (platform.subdir, *systems, *long_names):
            return platform
    known = ", ".join(f"{platform.os}-{platform.arch}" for platform in _PLATFORMS)
    raise InputError(f"--platform {name}: choose linux, macos or windows, or one of {known}")


def _python(text: str) -> Fact | None:
    if not re.fullmatch(r"[23]\.\d{1,2}(\.\d{1,3})?", text):
        return None
    return Fact.exact("python", text) if text.count(".") == 2 else Fact.series("python", text)


def _listed(names: Collection[str]) -> str:
    shown = [printable(name) for name in names]
    return ", ".join(shown if len(shown) <= _MOST_LISTED else [*shown[:_MOST_LISTED], "..."])


class Target:
    """The selection as one file is read. It notes which choices mattered, to report those that were assumed.

    `unread` gathers what could not be understood. A `forgiving` target adds to it the lines that would refuse the file.
    """

    def __init__(self, selection: Selection, source: Source, index: Index, *, forgiving: bool = False) -> None:
        self.forgiving = forgiving
        self.unread: list[str] = []
        self.source, self.index, self.aliases, self._selection = source, index, index.aliases, selection
        self.extras = frozenset(map(normalize, selection.extras))
        self.groups = frozenset(map(normalize, selection.groups))
        self._platform = _platform(selection.platform or "linux")
        self._python = _python(selection.python) if selection.python else None
        if selection.python and not self._python:
            raise InputError(f"--python-version {selection.python}: write a version such as 3.11")
        self._assumed: Version | None = None
        self._mattered: set[str] = set()
        self._notes: list[str] = []
        self._answers: dict[tuple[object, ...], bool] = {}
        if not self._python and (pinned := source.beside(".python-version")):
            self._python = _python(pinned.text.strip())
            if self._python:
                self._notes.append(f"Took Python {self._python.text} from {pinned.path}.")

    def __str__(self) -> str:
        return f"Python {self.python.major}.{self.python.minor} on {self._platform.os}-{self._platform.arch}"

    def not_understood(self, file: Path, line: int | None, what: str) -> None:
        self.unread.append(f"{file}{f':{line}' if line else ''}: could not work out {what}")

    def with_extras(self, extras: Iterable[str]) -> Target:
        """A target for a file that this one installs. It has no groups, and what it says of Python stays its own."""
        inner = copy(self)
        inner.extras, inner.groups = frozenset(map(normalize, extras)), frozenset()
        inner._selection, inner._notes = replace(self._selection, default_groups=False), []
        inner._python, inner._answers, inner._assumed = None, {}, self.python
        return inner

    @property
    def stated_python(self) -> Fact | None:
        """What the user and the files say of Python."""
        return self._python

    def prefer_python(self, used: Fact) -> None:
        """Take in the Python that an image or a command brings. Only the user's own choice goes before it."""
        if not self._selection.python:
            self._python, self._answers = used, {}
            self._notes = [note for note in self._notes if not note.startswith("Took Python")]

    def python_in_use(self) -> Version:
        self._mattered.add("python_")
        return self.python

    def marker_value(self, name: str) -> str:
        """One of the values that describe the platform."""
        self._mattered.add("platform")
        return self._marker_values()[name]

    def allow_python(self, allowed: Fact) -> None:
        """Take in what the file says of Python. Call it before any marker is evaluated."""
        if self._python and self._python.versions.is_disjoint(allowed.versions):
            if self.forgiving:
                return
            raise self.source.error(f"is for Python {allowed.text[:80]}, not {self._python.text}; see --python-version")
        if not self._python or allowed.versions.is_subset(self._python.versions):
            self._python = allowed

    @property
    def python(self) -> Version:
        """The Python that markers are evaluated for: the newest patch of a usual release that is allowed."""
        if self._python and self._python.version:
            return self._python.version
        if self._assumed and (not self._python or self._assumed in self._python.versions):
            return self._assumed
        candidates = (Version(f"{minor}.{patch}") for minor in _PYTHONS_TO_TRY for patch in (99, *range(30, -1, -1)))
        return next((v for v in candidates if not self._python or v in self._python.versions), Version("2.7.18"))

    def applies(self, marker: Marker | str | None, extras: Collection[str] = (), groups: Collection[str] = ()) -> bool:
        """Several extras can be on at once, so `extra == 'x'` is evaluated as `'x' in extras`."""
        if not marker:
            return True
        marker = str(marker)
        key = (marker, frozenset(extras), frozenset(groups))
        if key not in self._answers:
            self._mattered |= {word for word in ("python_", "platform", "os_name") if word in marker}
            text = _EXTRA.sub(lambda found: f"{found[2]} {'in' if found[1] == '==' else 'not in'} extras", marker)
            values = {**self._marker_values(), "extras": frozenset(extras), "dependency_groups": frozenset(groups)}
            try:
                self._answers[key] = Marker(text).evaluate(values, "lock_file")  # type: ignore[arg-type]
            except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName, RecursionError):
                raise self.source.error("holds a marker that cannot be evaluated") from None
        return self._answers[key]

    def runs_on(self, python: Fact) -> bool:
        self._mattered.add("python_")
        return self.python in python.versions

    def _marker_values(self) -> Mapping[str, str]:
        python, platform = self.python, self._platform
        return {
            "implementation_name": "cpython",
            "implementation_version": str(python),
            "os_name": "nt" if platform.os == "windows" else "posix",
            "platform_machine": platform.machine,
            "platform_python_implementation": "CPython",
            "platform_release": platform.release,
            "platform_system": platform.system,
            "platform_version": "",
            "python_full_version": str(python),
            "python_version": f"{python.major}.{python.minor}",
            "sys_platform": platform.sys_platform,
        }

    def subdir(self, offered: Collection[str]) -> str:
        """Conda's name for the platform. A file that lacks the default one is read for one that it has."""
        self._mattered.add("platform")
        if not self._selection.platform:
            self._platform = next((known for known in _PLATFORMS if known.subdir in offered), self._platform)
        if self._platform.subdir not in offered:
            raise self.source.error(f"has no {self._platform.subdir}; give --platform one of {_listed(offered)}")
        return self._platform.subdir

    def offer(self, option: str, offered: Iterable[str]) -> None:
        """Take in the file's extras, groups or environments: refuse a choice not among them, and note those left."""
        self._mattered.add(option)
        chosen = {"extra": self.extras, "group": self.groups, "environment": {self.environment}}[option]
        names = sorted({normalize(name) for name in offered})
        if (unknown := chosen - set(names)) and not self.forgiving:
            hint = f"give --{option} one of {_listed(names)}" if names else "it has none"
            raise self.source.error(f"has no {option} {min(unknown)!r}; {hint}")
        if left := [name for name in names if name not in chosen and name not in _ALWAYS_READ]:
            taken = f"Read the {option} {_listed(sorted(chosen))}" if chosen else f"Read no {option}"
            self._notes.append(f"{taken}; --{option} selects {_listed(left)}.")

    def offer_groups(self, offered: Iterable[str], defaults: Iterable[str]) -> None:
        """Offer the groups, and select those of them that the tool installs by default."""
        names = set(map(normalize, offered))
        unasked = (names & set(map(normalize, defaults))) - self.groups - _ALWAYS_READ
        if unasked and self._selection.default_groups:
            self.groups |= unasked
            self._notes.append(f"Read the default group {_listed(sorted(unasked))}; --no-default-groups leaves it out.")
        self.offer("group", names)

    @property
    def wants_default_groups(self) -> bool:
        return self._selection.default_groups

    @property
    def environment(self) -> str:
        return normalize(self._selection.environment or "default")

    @property
    def unused_options(self) -> list[str]:
        """The options that were given and that the file has no use for."""
        asked = {"extra": self.extras, "group": self.groups, "environment": self._selection.environment}
        return [option for option, value in asked.items() if value and option not in self._mattered]

    @property
    def _platform_mattered(self) -> bool:
        return bool(self._mattered & {"platform", "os_name"})

    def facts(self) -> Iterator[Fact]:
        """A Python or platform that was only assumed is no fact, unless the selection hangs on the platform."""
        if self._python:
            yield self._python
        if self._selection.platform or self._platform_mattered:
            yield from (Fact.named("host:os", self._platform.os), Fact.named("host:arch", self._platform.arch))

    def assumptions(self) -> Iterator[str]:
        python = f"{self.python.major}.{self.python.minor}"
        settled = self._python and self._python.versions.is_subset(Fact.series("python", python).versions)
        if "python_" in self._mattered and not settled:
            yield f"Assumed Python {python} to select packages; --python-version changes that."
        if self._platform_mattered and not self._selection.platform:
            yield f"Assumed {self._platform.os}-{self._platform.arch}; --platform changes that."
        yield from self._notes
