"""The tracebacks in a cleaned log, as Python, IPython, pytest and rich print them, whole or in part."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from compatcheck._model.aliases import Aliases

_PART = re.compile(
    r"(?P<header>Traceback \(most recent call last\))"
    r"|(?<![^\s'\[(])(?P<path>[^\s'\[(]{1,400}\.pyx?|<(?:ipython-|python-)input[\w-]{0,40}>|<stdin>)"
    r"(?:'?,\s?line\s?\d+|:\d+(?!\d|: \w*Warning)| in (?=[\w<]+[(>]))"
    r"|(?<![\w.])(?<!except )(?P<error>[\w.]{0,120}(?:Error|Exception)"
    # Any other class is known by its module, as `pkg_resources.DistributionNotFound` is.
    r"|^[a-z_][\w.]{0,120}\.[A-Z][a-z]\w{0,60}(?=: ))(?=: |:?$)",
    re.ASCII | re.MULTILINE,
)
_INSTALLED = re.compile(r".*(?:site|dist)-packages/(?:[^/]+\.egg/)?(\w[\w/]*)")
_NATIVE = re.compile(r"(?:site|dist)-packages/[\w/]{1,200}\.(?:[\w-]{1,60}\.)?(?:so|pyd|dll|dylib)\b", re.ASCII)
_PYTHONS_OWN = re.compile(r"/lib(64)?/python\d|/Lib/|/lib/(importlib/|\w+\.py$)|\.pyx$")
_LONGEST_ERROR = 1000


@dataclass(frozen=True)
class Frame:
    """`module` and `package` are set for a file under site-packages. `package` is a subject, such as `opencv`."""

    path: str
    module: str | None = None
    package: str | None = None

    @property
    def is_users(self) -> bool:
        """True for a file that belongs neither to an installed package nor to Python."""
        return not self.package and not _PYTHONS_OWN.search(self.path)


@dataclass(frozen=True)
class Sides:
    """The package whose code failed, and the `suspects` that it may have tripped over, likeliest first."""

    caller: str | None
    suspects: tuple[str, ...]

    @property
    def library(self) -> str | None:
        return self.suspects[0] if self.suspects else None


@dataclass(frozen=True)
class Traceback:
    """Frames, outermost first, and the exception line that follows them. Either may be missing.

    A compiled module that the exception names is the innermost frame.
    `start` and `position` are the offsets in the log's text of the first frame and of the exception.
    """

    frames: tuple[Frame, ...] = ()
    error: str = ""
    start: int = 0
    position: int = 0

    @property
    def exception(self) -> str:
        """The exception's class, without the message."""
        return self.error.partition(":")[0]

    @property
    def packages(self) -> list[str]:
        """The packages that the frames lie in, innermost first."""
        return list(dict.fromkeys(frame.package for frame in reversed(self.frames) if frame.package))

    def caller(self, libraries: Collection[str]) -> str | None:
        """The package that called into the libraries. None if the user's own code did, whoever called that."""
        for frame in reversed(self.frames):
            if frame.package not in libraries and (frame.package or frame.is_users):
                return frame.package
        return None

    def sides(self, named: Iterable[str], caller: str | None = None) -> Sides:
        """The two sides of the failure. What the error has `named` is suspected first, then the innermost package.

        The caller is the package that called the first suspect, unless it is given.
        """
        suspects = tuple(name for name in dict.fromkeys([*named, *self.packages]) if name != caller)
        return Sides(caller or self.caller(suspects[:1]), suspects)


def read_tracebacks(text: str, aliases: Aliases) -> Iterator[Traceback]:
    """The tracebacks in the order printed, which puts the root cause of a chain first."""
    frames: list[Frame] = []
    start = last = message_end = 0
    for part in _PART.finditer(text):
        if part["error"] and part.start() < message_end:
            continue
        if not frames:
            start = part.start()
        if part["path"]:
            frames.append(_frame(part["path"], aliases))
            last = part.start()
            continue
        if part["error"]:
            error = text[part.start() : part.start() + _LONGEST_ERROR].partition("\n")[0]
            message_end = part.start() + len(error)
            frames += [_frame(library, aliases) for library in _NATIVE.findall(error)[-1:]]
            yield Traceback(tuple(frames), error, start, part.start())
        elif frames:
            yield Traceback(tuple(frames), "", start, last)
        frames = []
    if frames:
        yield Traceback(tuple(frames), "", start, last)


def _frame(path: str, aliases: Aliases) -> Frame:
    if not (installed := _INSTALLED.match(path)):
        return Frame(path)
    module = installed[1].removesuffix("/__init__").replace("/", ".")
    return Frame(path, module, aliases.subject(aliases.subject_of_module(module.lstrip("_") or module)))
