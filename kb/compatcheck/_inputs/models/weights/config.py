"""The config.json of a transformers model."""

from __future__ import annotations

import json
from pathlib import Path

from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, Facts
from compatcheck._system.text import read_text_file


class NoModelError(InputError):
    """A sound JSON file that describes no transformers model, as many a config.json does not."""


def read_config(path: Path) -> Facts:
    try:
        config = json.loads(read_text_file(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON ({error}); download it again") from None
    match config:
        case {"model_type": str(name)} if name.strip():
            name = name.strip()[:100]
        case _:
            raise NoModelError(f"{path}: has no model_type; give the config.json of a transformers model")
    saved_by = config.get("transformers_version")
    note = f"{path} describes a model of type {name}"
    note += f", saved by transformers {saved_by[:40]}." if isinstance(saved_by, str) else "."
    match config:
        case {"auto_map": {"AutoConfig": _}}:
            own = "It brings its own code, which trust_remote_code=True runs; what that code needs is not known."
            return Facts(str(path), notes=(f"{note} {own}",))
    facts = [Fact.named("file:transformers.model-type", name)]
    match config:
        case {"rope_scaling": {"rope_type": str(rope)}}:
            facts.append(Fact.named("file:transformers.rope-type", rope[:100]))
    return Facts(str(path), notes=(note,)).updated(fact.at(str(path)) for fact in facts)
