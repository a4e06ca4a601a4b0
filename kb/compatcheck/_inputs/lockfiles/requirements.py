"""pip's requirements format: includes, constraints, options, hashes, URLs and ranges."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

from packaging.requirements import InvalidRequirement, Requirement

from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Target
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact

_MAX_INCLUDE_DEPTH = 50
_OPTION = re.compile(r"(-[a-z]|--[a-z-]+)[= \t]*(.*)")
_LOCATION = re.compile(r"[a-z+]+://|git\+|file:|[.~/\\]|[A-Za-z]:[/\\]|[\w.-]+[/\\]\S*$|\S+\.(whl|tar\.gz|zip)\b")
_MARKER_START = re.compile(r";\s*(?=[(\"']|\w+\s*(?:[<>=!~]=|[<>]|in |not ))")
_ARCHIVE = re.compile(r"([\w.-]+?)-(\d[\w.+!]*?)(?:-[^/]+\.whl|\.tar\.gz|\.zip)")
_TORCH_INDEX = re.compile(r"/whl/(?:nightly/|test/)?(?:cu(\d+)(\d)|cpu|rocm|xpu)|/whl/torch_stable")


def logical_lines(lines: Iterable[tuple[int | None, str]]) -> Iterator[tuple[int | None, str]]:
    """Lines without comments, and with continued ones joined."""
    parts: list[str] = []
    start = None
    for number, line in [*lines, (None, "")]:
        start = start if parts else number
        text = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip()
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            if joined := " ".join(parts).strip():
                yield start, joined
            parts = []


class Requirements:
    """What a set of requirement lines asks for. Several lines on one package must all hold."""

    def __init__(self, target: Target) -> None:
        self.notes: list[str] = []
        self._target = target
        self._facts: dict[str, Fact] = {}
        self._read: set[tuple[Path, bool]] = set()
        self._build: Fact | None = None

    def facts(self) -> list[Fact]:
        if not any(fact.present for fact in self._facts.values()):
            return []
        torch = self._facts.get("torch")
        from_index = self._build and torch and not (torch.version and torch.version.local)
        return [*self._facts.values(), *([self._build] if self._build and from_index else [])]

    def require(self, fact: Fact) -> None:
        earlier = self._facts.get(fact.subject, fact)
        both = earlier.versions & fact.versions
        # A pin with no local version accepts any build of that release.
        builds = [f for f in (earlier, fact) if f.version and f.version.local]
        if builds and len({f.version and f.version.public for f in (earlier, fact)}) == 1:
            both = builds[0].versions
        if both.is_empty:
            other = f"{earlier.text} ({earlier.file}:{earlier.line})" if earlier is not fact else "itself"
            raise InputError(f"{fact.file}:{fact.line}: {fact.subject} {fact.text} contradicts {other}")
        narrowest = next((f for f in (earlier, fact) if f.versions == both), None)
        joined = narrowest or replace(earlier, text=f"{earlier.text},{fact.text}", versions=both)
        self._facts[fact.subject] = replace(joined, may_be_absent=earlier.may_be_absent and fact.may_be_absent)
        self._target.source.within_limit(self._facts)

    def constrain(self, fact: Fact) -> None:
        """A constraint narrows a package without asking for it."""
        self.require(replace(fact, may_be_absent=True))

    def override(self, fact: Fact) -> None:
        asked = fact.subject in self._facts and self._facts[fact.subject].present
        self._facts[fact.subject] = replace(fact, may_be_absent=not asked)

    def use_index(self, address: str, *, only: bool) -> None:
        """PyTorch's indexes are named after their build. Beside another index, either may serve torch."""
        if found := _TORCH_INDEX.search(address):
            subject = "build:torch.cuda"
            stated = Fact.exact(subject, f"{found[1]}.{found[2]}") if found[1] else Fact.absent(subject)
            self._build = stated if only else Fact.unknown(subject)

    def read(self, source: Source, lines: Iterable[tuple[int | None, str]]) -> None:
        self._read_lines(source, lines, (source.path.resolve(),), constraints=False)

    def _read_lines(
        self, source: Source, lines: Iterable[tuple[int | None, str]], chain: tuple[Path, ...], *, constraints: bool
    ) -> None:
        for position, (number, text) in enumerate(logical_lines(lines)):
            option, value = found.groups() if (found := _OPTION.fullmatch(text)) else ("", text)
            if option in ("-r", "--requirement", "-c", "--constraint"):
                self._include(source, number, value, chain, constraints or option.lstrip("-").startswith("c"))
            elif option not in ("", "-e", "--editable"):
                self.use_index(value, only=option in ("-i", "--index-url"))
            else:
                try:
                    fact = self._fact(re.split(r"\s--[a-z]", value, maxsplit=1)[0], f"{source.path}:{number}")
                except InvalidRequirement:
                    if position or re.search(r"[<>=]\s*\d", text):
                        example = "write one such as 'numpy==2.0.2'"
                        raise source.error(f"{text[:80]!r} is not a requirement; {example}", number) from None
                    self.notes.append(f"Skipped the heading at {source.path}:{number}.")
                    continue
                if fact:
                    (self.constrain if constraints else self.require)(source.place(fact, number))

    def _include(self, source: Source, line: int | None, name: str, chain: tuple[Path, ...], constraints: bool) -> None:
        if "://" in name:
            self.notes.append(f"Did not fetch the file that {source.path}:{line} includes, so its pins are unknown.")
            return
        path = source.path.parent / name.strip("\"'").removeprefix("file:").replace("\\", "/")
        if not path.is_file():
            raise source.error(f"includes {name}, which is not there", line)
        if (resolved := path.resolve()) in chain:
            raise source.error(f"an include cycle: {' -> '.join(p.name for p in (*chain, resolved))}", line)
        if len(chain) > _MAX_INCLUDE_DEPTH:
            raise source.error(f"includes nest deeper than the limit of {_MAX_INCLUDE_DEPTH}", line)
        if (resolved, constraints) not in self._read:
            self._read.add((resolved, constraints))
            included = Source.read(path, may_be_empty=True)
            self._read_lines(included, enumerate(included.lines, 1), (*chain, resolved), constraints=constraints)

    def _fact(self, text: str, place: str) -> Fact | None:
        """None for a line that does not apply, or that names no package."""
        named, at, rest = text.partition("@")
        if not _LOCATION.match(text) and not at:
            requirement = Requirement(text)
            applies = self._target.applies(requirement.marker)
            return Fact.within(requirement.name, str(requirement.specifier)) if applies else None
        name = None if _LOCATION.match(text) else Requirement(named).name
        location, marker, *_ = [*_MARKER_START.split(rest if name else text), ""]
        if not self._target.applies(marker):
            return None
        # Conda leaves `name @ file:///...` in a freeze, with a timestamp where a version would be.
        archive = _ARCHIVE.fullmatch(re.split(r"[/\\]", re.split(r"[#?]", unquote(location).strip())[0])[-1])
        egg = re.search(r"[#&]egg=([\w.-]+)", location)
        if name := name or (archive and archive[1]) or (egg and egg[1]):
            same = archive and normalize(archive[1]) == normalize(name)
            return Fact.exact(name, archive[2] if archive and same else "")
        self.notes.append(f"Skipped {place}, which does not name its package.")
        return None
