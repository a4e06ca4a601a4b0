"""The syntax of one line of a requirements file: comments, continuation, options, variables and addresses."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from compatcheck._inputs.lockfiles.graph import parse_requirement
from compatcheck._model.clause import normalize
from compatcheck._model.facts import Fact

Lines = Iterable[tuple[int | None, str]]

_OPTION = re.compile(r"""(?:^|\s)(--[a-z][a-z-]*(?![a-z-])|-[A-Za-z])(?:[= \t]*(?![-= \t])("[^"]*"|'[^']*'|\S+))?""")
_EDITABLE = re.compile(r"(?:-e|--editable)[= \t]*")
_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url", "-f": "--find-links"}
_LONG = (*_SHORT.values(), "--extra-index-url", "--no-index")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_PLAIN_VERSION = re.compile(r"\d{1,4}(\.\d{1,3}){1,2}(\+(cpu|cu\d{2,3}))?")
_LOCATION = re.compile(
    r"[a-z+]+://|git\+|file:|[.~/\\]|\$\{|[A-Za-z]:[/\\]|[\w.-]+[/\\]\S*$|[^\s@]+\.(whl|tar\.gz|zip)\b"
)
_MARKER_START = re.compile(r";\s*(?=[(\"']|\w+\s*(?:[<>=!~]=|[<>]|in |not ))")
_ARCHIVE = re.compile(r"([\w.-]{1,100}?)-(\d[\w.+!]{0,100}?)(?:-[^/]{1,200}\.whl|\.tar\.gz|\.zip)")


@dataclass(frozen=True)
class Asked:
    """What one line asks for. `fact` is None where it does not name its package.

    A `direct` package comes from an address or a folder. A `hidden` one has a version that the line does not show.
    """

    fact: Fact | None
    marker: str = ""
    direct: bool = False
    hidden: bool = False


def logical_lines(lines: Lines) -> Iterator[tuple[int | None, str]]:
    """Lines without comments, and with continued ones joined."""
    parts: list[str] = []
    start = None
    for number, line in [*lines, (None, "")]:
        if not parts:
            start = number
        text = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].rstrip()
        parts.append(text.removesuffix("\\"))
        if not text.endswith("\\"):
            if joined := "".join(parts).strip():
                yield start, joined
            parts = []


def is_heading(text: str) -> bool:
    """True for a line that cannot be a mistyped pin, such as `Our packages:` or `Python 3.11.7`."""
    if re.fullmatch(r"python:? \d[\d.]*", text, re.IGNORECASE):
        return True
    return not re.search(r"[<>=]\s*[\d$]|^[\w.-]+:?\s+\d+\.\d\S*$", text)


def split_options(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The requirement on a line, if any, and each option by its long name, with its value."""
    if editable := _EDITABLE.match(text):
        text = text[editable.end() :]
    found = list(_OPTION.finditer(text))
    options = [(_long_name(option[1]), (option[2] or "").strip("\"'")) for option in found]
    requirement = text[: found[0].start()].strip() if found else text
    return requirement or dict(options).get("--editable", ""), options


def _long_name(option: str) -> str:
    """pip takes any beginning of an option's name for the whole."""
    return _SHORT.get(option) or next((name for name in _LONG if name.startswith(option)), option)


def expanded(path: str) -> str:
    """The path with each `${NAME}` that is set filled in. It is for opening a file, and must never be shown."""
    return _VARIABLE.sub(lambda found: os.environ.get(found[1]) or found[0], path)


def _version_in(variable: re.Match[str]) -> str:
    """A variable's value if that is a plain version. Any other value may be a secret, and is left unread."""
    value = os.environ.get(variable[1], "")
    return value if _PLAIN_VERSION.fullmatch(value) else variable[0]


def parse_line(text: str) -> Asked | None:
    """None for text that is no requirement."""
    text = _VARIABLE.sub(_version_in, text)
    if _LOCATION.match(text):
        return _direct("", text)
    named, at, location = text.partition("@")
    if at:
        requirement = parse_requirement(named)
        return _direct(requirement.name, location) if requirement else None
    requirement = parse_requirement(_VARIABLE.sub("0", text))
    if requirement is None:
        return None
    marker = str(requirement.marker or "")
    if _VARIABLE.search(text):
        return Asked(Fact.exact(requirement.name, ""), marker, hidden=True)
    return Asked(Fact.within(requirement.name, str(requirement.specifier)), marker)


def _direct(name: str, text: str) -> Asked:
    location, marker, *_ = [*_MARKER_START.split(text.strip()), ""]
    archive = _ARCHIVE.fullmatch(re.split(r"[/\\]", re.split(r"[#?]", unquote(location).strip())[0])[-1])
    if not name and archive:
        name = archive[1]
    if not name and (egg := re.search(r"[#&]egg=([\w.-]+)", location)):
        name = egg[1]
    if not name:
        return Asked(None, marker)
    version = archive[2] if archive and normalize(archive[1]) == normalize(name) else ""
    # Conda leaves `name @ file:///...` in a freeze, with a timestamp where a version would be.
    return Asked(Fact.exact(name, version), marker, direct=True, hidden=not version and location.startswith("file:"))
