"""A package that conda's channels lack, at all or for this Python."""

from __future__ import annotations

import re

from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._checks.errors.installs.offers import use_python
from compatcheck._inputs.logs.installer_output import InstallerOutput
from compatcheck._model.listing import listing
from compatcheck._model.report import Finding

_PYTHON = re.compile(r"(?:python(?:_abi)? [>=]{0,2}|^|\||(?<=\|)>=|^>=)([23])\.(\d\d?)\b")


def conda_finding(output: InstallerOutput) -> Finding | None:
    if remark := output.first("conda_python"):
        numbers = sorted({(int(major), int(minor)) for major, minor in _PYTHON.findall(remark["builds"])})
        if pythons := [f"{major}.{minor}" for major, minor in numbers]:
            return install_finding(
                f"python/{remark.name}",
                f"The channels have no build of {remark.requirement} for this Python",
                f"They have builds for Python {listing(pythons, 'and')}.",
                [use_python(pythons), f"Ask for another release of {remark.name}."],
                subjects=(remark.name, "python"),
            )
    if remark := output.first("conda_missing"):
        return install_finding(
            f"channel/{remark.name}",
            f"The channels in use have no {remark.requirement} for this platform",
            "It may be on another channel, or only on pip's index. An exported environment also pins builds that "
            "exist only for the platform that it came from.",
            ["Add the channel that holds it, or loosen the pin. Export with `--from-history` to leave out builds."],
            subjects=(remark.name,),
            kind="pitfall",
        )
    return None
