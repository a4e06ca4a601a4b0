"""The compute capability of the GPUs that a text names."""

from __future__ import annotations

import re
from collections.abc import Iterator

from compatcheck._inputs.logs.text.statements import Statement
from compatcheck._knowledge.shapes.machine import GpusFile
from compatcheck._model.facts import Fact


def gpu_statements(text: str, table: GpusFile) -> Iterator[Statement]:
    """A capability for each GPU that is named. The longest name wins: an RTX 6000 Ada is no Quadro RTX 6000."""
    capabilities = {name.lower(): capability for capability, names in table["capability"].items() for name in names}
    names = (name.replace(" ", "[ _-]?") for name in sorted(capabilities, key=len, reverse=True))
    by_letters = {name.replace(" ", ""): capability for name, capability in capabilities.items()}
    pattern = rf"(?:(?<![\w.])|(?<=\dx))({'|'.join(names)})(?:ti|s|m)?(?![a-z0-9]|\.\d)"
    for name in dict.fromkeys(re.findall(pattern, text.lower(), re.ASCII)):
        yield Statement(Fact.exact("gpu:capability", by_letters[re.sub("[ _-]", "", name)]), "written")
