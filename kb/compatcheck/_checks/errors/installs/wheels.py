"""A wheel that was named by its file, and is for another Python or platform."""

from __future__ import annotations

import re

from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._inputs.logs.installer_output import InstallerOutput
from compatcheck._model.report import Finding

_SYSTEMS = {"linux": "Linux", "macosx": "macOS", "win": "Windows"}
_MACHINE = re.compile(r"x86_64|aarch64|arm64|amd64|armv7l|i686|ppc64le|universal2")


def wrong_wheel_finding(output: InstallerOutput, python_in_use: str | None) -> Finding | None:
    remark = output.first("wrong_wheel")
    if not remark:
        return None
    interpreter, abi, platform = remark["tags"].split("-")
    minor = re.fullmatch(r"cp3(\d\d?)", interpreter)
    python = f"3.{minor[1]}" if minor and abi != "abi3" else None
    system = [name for tag, name in _SYSTEMS.items() if tag in platform]
    machine = " ".join([*system, *_MACHINE.findall(platform)[:1]])
    target = " on ".join(filter(None, [python and f"Python {python}", machine])) or "another Python or platform"
    cause = "The Python that installs it has another version, system or processor, or an older C library."
    if python and python_in_use:
        differs = "The platform is what differs." if python == python_in_use else ""
        cause = f"It is being installed for Python {python_in_use}. {differs}".strip()
    return install_finding(
        f"wheel/{remark.name}",
        f"This wheel of {remark.name} is for {target}",
        cause,
        ["Take the wheel whose name holds a tag that `python -m pip debug --verbose` lists."],
        subjects=(remark.name, "python"),
    )
