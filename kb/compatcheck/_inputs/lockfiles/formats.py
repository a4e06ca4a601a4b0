"""Which reader a file needs. A format's own marks decide first, and then the file's name."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from packaging.specifiers import InvalidSpecifier
from packaging.version import InvalidVersion

from compatcheck._inputs.lockfiles import (
    conda_files,
    dockerfile,
    lists,
    notebooks,
    pdm,
    pipenv,
    pixi,
    poetry,
    pylock,
    pyproject,
    scripts,
    uv,
)
from compatcheck._inputs.lockfiles.source import Source
from compatcheck._inputs.lockfiles.target import Listing, Target

Reader = Callable[[Source, Target], Listing]

_TERMINAL_LINE = re.compile(
    r"""
      (```|~~~)[`~]*\ ?[\w-]*\s*$                         # a Markdown fence
    | (\([\w./-]+\)\ ?){0,2}
      ( [$%>❯➜]
      | [\w.-]+@[\w.-]+(:[~/][^$#]*|\ \S+\ ?)[$#%]        # me@host:~/app$
      | \[[\w.-]+@[^\]]*\][$#] | (ba|z)?sh-[\d.]+[$#] | [~/]\S*\ ?\$
      )(\s|$)
    | (\([\w./-]+\)\ ?){0,2}(PS\ )?[A-Z]:\\[^<>;]*>       # Windows
    | !pip3?\  | \[notice\]\  | (WARNING|DEPRECATION):\  | You\ should\ consider\ upgrading
    | Using\ Python\ \S+\ environment\ at
    """,  # noqa: RUF001
    re.VERBOSE,
)
_TOML = re.compile(r"\[\[?[A-Za-z][\w.\"-]*\]\]?\s*(#|$)|(lock-)?version = ")
_SETUP = re.compile(r"^(install_requires\s*=|(from|import) (setuptools|distutils)\b)", re.MULTILINE)
_YAML_KEY = re.compile(r"(?:dependencies|environments|packages?|channels):\s*(.*)")
_YAML_VALUE = re.compile(r"-(\s|$)|[\[*&]|[\w-]+:(\s|$)")
_BY_NAME: dict[str, Reader] = {
    "uv.lock": uv.read,
    "pdm.lock": pdm.read,
    "poetry.lock": poetry.read,
    "pixi.lock": pixi.read,
    "conda-lock.yml": conda_files.read_conda_lock,
}


def _without_terminal_lines(source: Source) -> Source:
    """The file with fences, prompts and pip's notices blanked, so that the other lines keep their numbers."""
    lines = (line.replace("\N{NO-BREAK SPACE}", " ") for line in source.lines)  # as copied from a web page
    return replace(source, text="\n".join("" if _TERMINAL_LINE.match(line) else line for line in lines))


def read_listing(source: Source, target: Target) -> Listing:
    try:
        if reader := _program_reader(source):
            return reader(source, target)
        source = _without_terminal_lines(source)
        return _list_reader(source)(source, target)
    except (InvalidSpecifier, InvalidVersion):
        raise source.error("holds a version or a range of versions that is not valid") from None
    except RecursionError:
        raise source.error("nested too deeply") from None


def _program_reader(source: Source) -> Reader | None:
    """The reader for a file in which the dependencies stand among other things."""
    name = source.path.name.lower()
    if source.is_notebook:
        return notebooks.read
    if scripts.OPENING in map(str.rstrip, source.lines):
        return scripts.read
    if dockerfile.is_dockerfile(source):
        return dockerfile.read
    if name in ("setup.py", "setup.cfg") or _SETUP.search(source.text):
        return pyproject.read_setup
    if name.endswith(".py"):
        return scripts.read
    return dockerfile.read if name.startswith("dockerfile") and not name.endswith(".txt") else None


def _list_reader(source: Source) -> Reader:
    lines = [line for line in map(str.strip, source.lines) if line and not line.startswith("#")]
    named = _BY_NAME.get(source.path.name.lower())
    if re.match(r"\s*(\{|\[\s*[{\]])", source.text):
        return pipenv.read if isinstance(source.json, dict) else lists.read_json
    if any(map(_TOML.match, lines)):
        return _toml_reader(source, named)
    if any(_opens_yaml_list(line, following) for line, following in pairwise([*lines, ""])):
        return _yaml_reader(source, named)
    if reader := lists.reader_by_marks(source):
        return reader
    if named:
        return named
    if source.path.suffix.lower() in (".yml", ".yaml"):
        return conda_files.read_environment_file
    return lists.reader_by_name(source)


def _opens_yaml_list(line: str, following: str) -> bool:
    key = _YAML_KEY.fullmatch(line)
    if not key:
        return False
    return bool(_YAML_VALUE.match(key[1] if key[1] and not key[1].startswith("#") else following))


def _yaml_reader(source: Source, named: Reader | None) -> Reader:
    keys = source.yaml if isinstance(source.yaml, dict) else {}
    if "environments" in keys:
        return pixi.read
    if "package" in keys and "dependencies" not in keys:
        return conda_files.read_conda_lock
    if named and "dependencies" not in keys:
        return named
    return conda_files.read_environment_file


def _toml_reader(source: Source, named: Reader | None) -> Reader:
    table = source.toml

    def has(outer: str, inner: str) -> bool:
        return isinstance(table.get(outer), dict) and inner in table[outer]

    if "lock-version" in table:
        return pylock.read
    if "version" in table:
        return uv.read
    if has("metadata", "lock_version"):
        return pdm.read
    if has("metadata", "content-hash"):
        return poetry.read
    if "project" in table or has("tool", "poetry") or "dependency-groups" in table or "build-system" in table:
        return pyproject.read
    if "packages" in table or "dev-packages" in table:
        return pipenv.read_pipfile
    if source.path.name == "pyproject.toml" and (source.beside("setup.py") or source.beside("setup.cfg")):
        return pyproject.read
    if "package" in table and named is not uv.read:
        raise source.error("has packages but no [metadata] table, which comes last; the file is cut off")
    if named:
        return named
    raise source.error("is TOML, but no lockfile or pyproject.toml with dependencies; name the lockfile")
