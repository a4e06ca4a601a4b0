"""Installed packages that may have no wheel for another Python."""

from __future__ import annotations

import re

from packaging.version import Version

from compatcheck._inputs.environment.record_file import RecordFile
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.facts import Facts

_FOR_ONE_PYTHON = re.compile(r"\.(?:cpython-|cp)3\d")


def with_unknown_wheels(python: str, facts: Facts, index: Index) -> dict[str, Version]:
    """The releases that were compiled for one Python, and of which the list cannot tell whether this one has them."""
    if not (python and facts.installation):
        return {}
    releases = Releases(index, facts)
    return {
        name: version
        for name, each in sorted(facts.installation.distributions.items())
        if (version := facts.about(name).any_build.version)
        and releases.availability(name, version, python) == "unknown"
        and any(_FOR_ONE_PYTHON.search(file.path) for file in RecordFile(each.path).binaries())
    }
