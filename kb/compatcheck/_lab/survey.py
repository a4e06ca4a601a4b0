"""Reads the list of packages that `lab discover` works through."""

from __future__ import annotations

import tomllib
from pathlib import Path

from pydantic import ValidationError

from compatcheck._knowledge.codec import adapter
from compatcheck._knowledge.shapes.lab import Survey
from compatcheck._model.errors import InputError
from compatcheck._system.text import read_text_file


def read_survey(path: Path) -> Survey:
    try:
        return adapter(Survey).validate_python(tomllib.loads(read_text_file(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InputError(f"{path}: {faults}; docs/lab.md lists the keys") from None
