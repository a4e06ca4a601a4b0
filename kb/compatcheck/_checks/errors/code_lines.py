"""What the lines of code that a log quotes say about a name that an error leaves incomplete."""

from __future__ import annotations

import re

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback

# IPython puts an arrow and a number before the line that failed.
FROM_IMPORT = re.compile(r"^(?:-*> ?\d+ )?from (?P<module>[\w.]{1,200}) import (?P<names>[^\n]{1,400})", re.MULTILINE)
_MARKED_LINE = re.compile(r"^-*> ?\d+ [^\n]*", re.MULTILINE)
_REACH = 1200


def failing_line(log: Log, traceback: Traceback) -> str:
    """The line of code that raised the error, as the traceback quotes it. It may be some other line of the text."""
    above = log.text[max(0, traceback.position - _REACH) : traceback.position].rpartition("\n")[0]
    if marked := _MARKED_LINE.findall(above):
        return str(marked[-1])
    return next((line for line in reversed(above.split("\n")) if line.strip("^~ ")), "")


def module_imported_from(name: str, line: str, traceback: Traceback) -> str | None:
    """The module that the line imports a name from. Of a statement over several lines, only the first is quoted."""
    found = FROM_IMPORT.match(line)
    if not found or not (name in re.findall(r"\w+", found["names"]) or line.endswith(("(", ",", "/"))):
        return None
    module = found["module"]
    if not module.startswith("."):
        return module
    frame = traceback.frames[-1] if traceback.frames else None
    if not frame or not frame.module:
        return None
    parts = frame.module.split(".")
    if frame.path.endswith("/__init__.py"):
        parts.append("__init__")
    below = module.lstrip(".")
    package = parts[: len(below) - len(module)]
    return ".".join([*package, below]).rstrip(".") if package else None


def module_read_from(name: str, line: str) -> str | None:
    """The dotted name of which the line reads an attribute, if there is exactly one."""
    owners = set(re.findall(rf"(?<![\w.])([\w.]+)\.{name}\b", line))
    return str(owners.pop()) if len(owners) == 1 else None
