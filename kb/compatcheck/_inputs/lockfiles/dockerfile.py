"""A Dockerfile: what its last stage has installed. What a base image brings is known only from its tag."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from compatcheck._inputs.lockfiles.installs import Shell
from compatcheck._inputs.lockfiles.shell_words import commands_in, substituted, unquoted
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target
from compatcheck._inputs.project_files import project_folders
from compatcheck._model.facts import Fact

_BEGINNING = re.compile(r"ARG\s+\w|FROM\s+(--\S+\s+)?\S+(\s+AS\s+\S+)?$", re.IGNORECASE)
_INSTRUCTION = re.compile(r"\s*([A-Za-z]+)(?:\s+|$)(.*)")
_FLAG = re.compile(r"\s*--([\w-]+)(?:=(\S+))?")
_HEREDOC = re.compile(r"(?<!<)<<-?[\"']?([A-Za-z_]\w*)[\"']?")
_PYTHON_IMAGE = re.compile(r"(?:\S*/)?python:(\d\.\d+(?:\.\d+)?)\b|\S*:(?:\S*-)?py(?:thon)?-?(3\.\d+)\b")
_HOLDS_PACKAGES = re.compile(r"env\b|site-packages|dist-packages|\.local|conda|mamba|^/(install|opt|usr(/local)?)?/?$")
_MOST_STAGES, _MOST_COPIES, _MAX_IMAGE_NAME = 200, 2000, 400

_Lines = list[tuple[int | None, str]]


@dataclass(frozen=True)
class _Instruction:
    """`lines` hold what follows the keyword and the flags, and `heredoc` the lines of a here-document."""

    keyword: str
    line: int
    flags: Sequence[tuple[str, str]]
    lines: _Lines
    heredoc: _Lines

    @property
    def text(self) -> str:
        return "".join(text.removesuffix("\\") for _, text in self.lines).strip()

    @property
    def exec_form(self) -> list[str] | None:
        """The words of `["pip", "install", "numpy"]`."""
        try:
            words = json.loads(self.text) if self.text.startswith("[") else None
        except (ValueError, RecursionError):
            return None
        return words if words and all(isinstance(word, str) for word in words) else None


@dataclass
class _Copies:
    """What was copied into an image: a name or pattern in the build context, and the absolute path that it went to."""

    contexts: Sequence[Path]
    made: list[tuple[str, str]] = field(default_factory=list)

    def find(self, path: str) -> Path | None:
        """The user's file or folder that stands at this path of the image."""
        for name, destination in reversed(self.made):
            if not f"{path}/".startswith(f"{destination.rstrip('/')}/"):
                continue
            rest = path[len(destination) :].strip("/")
            for context in self.contexts:
                if found := _copied(context / name, rest):
                    return found
        return None


def _copied(origin: Path, rest: str) -> Path | None:
    """The file that a copy of `origin` puts at `rest` below its destination."""
    try:
        if rest and fnmatchcase(rest, origin.name) and (origin.parent / rest).is_file():
            return origin.parent / rest
        if not rest and origin.name in ("pyproject.toml", "setup.py") and origin.is_file():
            return origin.parent
        return origin / rest if (origin / rest).exists() else None
    except OSError:
        return None


@dataclass
class _Stage:
    """`variables` are those of ENV, which a later stage inherits, and `arguments` those of ARG, which it does not."""

    shell: Shell
    copies: _Copies
    folder: str = "/"
    variables: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)
    origins: list[_Stage] = field(default_factory=list)

    @property
    def values(self) -> dict[str, str]:
        return self.arguments | self.variables


def is_dockerfile(source: Source) -> bool:
    lines = (line for line in map(str.strip, source.lines) if line and not line.startswith("#"))
    return bool(_BEGINNING.match(next(lines, "")))


def read(source: Source, target: Target) -> Listing:
    return _Build(source, target).listing()


class _Build:
    def __init__(self, source: Source, target: Target) -> None:
        self._source, self._target = source, target
        self._arguments: dict[str, str] = {}
        self._stages: list[_Stage] = []
        self._named: dict[str, _Stage] = {}
        # The build context is given on the command line. It is nearly always one of these.
        levels = len(list(project_folders(source.path.parent)))
        above = Path(posixpath.normpath(source.path.parent / ".."))
        self._contexts = [source.path.parent]
        while len(self._contexts) < min(levels, 4):
            self._contexts.append(above)
            above = Path(posixpath.normpath(above / ".."))

    def listing(self) -> Listing:
        for instruction in _instructions(self._source):
            if instruction.keyword == "FROM":
                self._begin(instruction)
            elif self._stages:
                self._follow(instruction, self._stages[-1])
            elif instruction.keyword == "ARG":
                self._arguments |= _assignments(instruction, self._arguments)
        if not self._stages:
            raise self._source.error("has no FROM line, so it is no Dockerfile or is cut off")
        last = self._stages[-1]
        used = {id(last): last}
        for stage in reversed(self._stages):
            if id(stage) in used:
                used |= {id(origin): origin for origin in stage.origins}
        self._target.unread += [cause for stage in self._stages if id(stage) in used for cause in stage.unread]
        listing = last.shell.listing("Dockerfile")
        notes = list(listing.notes)
        if any(stage.shell.count and id(stage) not in used for stage in self._stages):
            notes.append(f"Read the last stage of {self._source.path}; the installs of some others are no part of it.")
        return replace(listing, notes=notes, medium="image")

    def _begin(self, instruction: _Instruction) -> None:
        if len(self._stages) >= _MOST_STAGES:
            raise self._source.error(f"more than the limit of {_MOST_STAGES} stages", instruction.line)
        image, *rest = substituted(instruction.text, self._arguments).lower().split() or [""]
        copies = _Copies(self._contexts)
        stage = _Stage(Shell(self._source, self._target, copies.find), copies)
        if base := self._named.get(image):
            stage.folder, stage.variables, copies.made = base.folder, dict(base.variables), list(base.copies.made)
            stage.shell.environments = {name: each.copy() for name, each in base.shell.environments.items()}
            stage.shell.active = base.shell.active
            stage.origins.append(base)
        elif python := _PYTHON_IMAGE.match(image[:_MAX_IMAGE_NAME]):
            version = python[1] or python[2]
            fact = (Fact.exact if version.count(".") == 2 else Fact.series)("python", version)
            stage.shell.installed.python = self._source.place(fact, instruction.line)
        self._named |= dict.fromkeys([str(len(self._stages)), *rest[1:]], stage)
        self._stages.append(stage)

    def _follow(self, instruction: _Instruction, stage: _Stage) -> None:
        match instruction.keyword:
            case "ARG":
                inherited = {
                    name: self._arguments[name] for name in instruction.text.split() if name in self._arguments
                }
                stage.arguments |= inherited | _assignments(instruction, stage.values)
            case "ENV":
                stage.variables |= _assignments(instruction, stage.values)
            case "WORKDIR":
                stage.folder = _absolute(stage.folder, unquoted(instruction.text, stage.values))
            case "COPY" | "ADD":
                self._copy(instruction, stage)
            case "RUN":
                self._run(instruction, stage)

    def _copy(self, instruction: _Instruction, stage: _Stage) -> None:
        words = [unquoted(word, stage.values) for word in instruction.exec_form or instruction.text.split()]
        *names, destination = words or [""]
        origin = dict(instruction.flags).get("from")
        if origin is None:
            stage.copies.made += [(name.lstrip("/"), _absolute(stage.folder, destination)) for name in names]
        elif (other := self._named.get(origin.lower())) and other is not stage and _hold_packages(names, other):
            stage.origins.append(other)
            stage.shell.installed.take_over(other.shell.installed)
        if len(stage.copies.made) > _MOST_COPIES:
            raise self._source.error(f"more than the limit of {_MOST_COPIES:,} copied files", instruction.line)

    def _run(self, instruction: _Instruction, stage: _Stage) -> None:
        for name, value in instruction.flags:
            mount = dict(part.partition("=")[::2] for part in value.split(","))
            if name == "mount" and mount.get("type", "bind") == "bind" and "from" not in mount:
                destination = mount.get("target") or mount.get("dst") or mount.get("destination", "")
                origin = mount.get("source") or mount.get("src", ".")
                stage.copies.made.append((origin.lstrip("/"), _absolute(stage.folder, destination)))
        lines = instruction.lines
        if words := instruction.exec_form:
            lines = [(instruction.line, shlex.join(words).replace("\n", ";"))]
        elif _HEREDOC.sub("", instruction.text).strip().rpartition("/")[2].partition(" ")[0] in ("", "sh", "bash"):
            lines = instruction.heredoc or lines
        shell, known = stage.shell, len(self._target.unread)
        shell.folder, shell.variables = stage.folder, stage.values
        shell.run(lines)
        stage.unread += self._target.unread[known:]
        del self._target.unread[known:]


def _hold_packages(folders: Sequence[str], stage: _Stage) -> bool:
    """Whether a copy of these folders brings what a stage installed. Its own environment may lie in its folder."""
    own = stage.shell.active
    return any(
        _HOLDS_PACKAGES.search(folder) or (own and folder.rstrip("/").endswith((own, stage.folder)))
        for folder in folders
    )


def _absolute(folder: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def _assignments(instruction: _Instruction, known: dict[str, str]) -> dict[str, str]:
    """`A=1 B="2 3"`, or the older `A 1`."""
    name, _, value = instruction.text.replace("\t", " ").partition(" ")
    if "=" not in name:
        return {name: unquoted(value.strip(), known)} if instruction.keyword == "ENV" else {}
    words = (word.text.partition("=") for command in commands_in(instruction.lines) for word in command.words)
    return {name: unquoted(value, known) for name, equals, value in words if equals}


def _instructions(source: Source) -> Iterator[_Instruction]:
    source.within_limit(source.lines)
    escape = "`" if re.match(r"(#.*\n){0,3}#\s*escape\s*=\s*`", source.text, re.IGNORECASE) else "\\"
    remaining = enumerate(source.lines, 1)
    code = ((number, text.rstrip()) for number, text in remaining if text.strip() and not text.lstrip().startswith("#"))
    for number, text in code:
        found = _INSTRUCTION.fullmatch(text)
        if not found:
            raise source.error("this is no instruction; a `\\` may be missing from the line before", number)
        lines: _Lines = [(number, found[2])]
        while lines[-1][1].endswith(escape):
            lines[-1] = (lines[-1][0], f"{lines[-1][1][:-1]}\\")
            if (following := next(code, None)) is None:
                raise source.error("ends in the middle of an instruction; the file is cut off", number)
            lines.append(following)
        keyword, heredoc = found[1].upper(), _Lines()
        if keyword in ("RUN", "COPY", "ADD") and (opened := _HEREDOC.search(" ".join(text for _, text in lines))):
            for place, line in remaining:
                if line.strip() == opened[1]:
                    break
                heredoc.append((place, line))
        yield _Instruction(keyword, number, *_without_flags(lines), heredoc)


def _without_flags(lines: _Lines) -> tuple[list[tuple[str, str]], _Lines]:
    flags = []
    for place, (number, text) in enumerate(lines):
        start = 0
        while flag := _FLAG.match(text, start):
            flags.append((flag[1], (flag[2] or "").removesuffix("\\")))
            start = flag.end()
        if text[start:].strip() not in ("", "\\"):
            return flags, [(number, text[start:]), *lines[place + 1 :]]
    return flags, []
