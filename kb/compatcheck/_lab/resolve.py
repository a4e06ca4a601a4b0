"""Asks uv what an installer would choose, today or on a past day. Each question is asked once a day."""

from __future__ import annotations

import datetime
import hashlib
import json
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from compatcheck._lab.tools import TIMED_OUT, lab_folder, settings, uv, write_whole
from compatcheck._model.clause import normalize


@dataclass(frozen=True)
class Resolution:
    """A whole environment, or the `error` that prevents one. `forced` says that the pins break a declared bound."""

    lines: tuple[str, ...] = ()
    forced: bool = False
    error: str = ""

    @property
    def is_declared(self) -> bool:
        """True if an installer would build this environment in one step."""
        return not (self.forced or self.error)


def wheels_only() -> list[str]:
    return ["--only-binary", ",".join(settings()["wheels_only"])]


def resolve(pins: Sequence[str], interpreter: str, as_of: datetime.date | None) -> Resolution:
    """Pins win over the date, and then over declared bounds: users get past those by installing in two steps."""
    dated = [f"--exclude-newer={as_of}"] if as_of else []
    dated += [
        f"--exclude-newer-package={normalize(r.name)}=false" for r in map(Requirement, pins) if as_of and r.specifier
    ]
    for forced in (False, True):
        for options in [dated, []] if as_of else [[]]:
            status, output = _compile(pins, interpreter, options, forced)
            if status == 0:
                return Resolution(tuple(line for line in output.splitlines() if line.strip()), forced)
            if status == TIMED_OUT:
                return Resolution(error=f"{output}\nuv found no answer in time")
    return Resolution(error=output or f"uv ended with status {status}")


def newest(name: str, interpreter: str, as_of: datetime.date) -> Version | None:
    """The release of a package that was the newest on a day, whatever its own dependencies are."""
    status, output = _compile([name], interpreter, ["--no-deps", f"--exclude-newer={as_of}"])
    return None if status else Version(output.strip().partition("==")[2])


def _compile(pins: Sequence[str], interpreter: str, options: list[str], forced: bool = False) -> tuple[int, str]:
    """uv's status, with the resolution or else its complaint. A failure is kept only if it is no passing accident."""
    command = ["pip", "compile", "-q", "--no-header", "--no-annotate", "--python", interpreter, *sorted(options)]
    key = hashlib.sha256(json.dumps([sorted(pins), command, forced]).encode()).hexdigest()
    saved = lab_folder() / "releases" / str(datetime.date.today()) / "resolved" / f"{key}.json"
    if saved.is_file():
        status, output = json.loads(saved.read_text(encoding="utf-8"))
        return status, output
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "pins.txt")
        listed.write_text("\n".join(pins), encoding="utf-8")
        result = Path(folder, "resolved.txt")
        override = ["--override", str(listed)] if forced else []
        status, output = uv(*command, *wheels_only(), *override, listed, "-o", result, timeout=300)
        if status == 0:
            output = result.read_text(encoding="utf-8")
    if status == 0 or "No solution found" in output:
        write_whole(saved, json.dumps([status, output]))
    return status, output
