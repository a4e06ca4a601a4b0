"""What one shell command asks of pip, uv or conda."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from compatcheck._inputs.lockfiles.shell_words import Word

_PIP = re.compile(r"pip[\d.]*(\.exe)?")
_PYTHON = re.compile(r"(python[\d.]*(\.exe)?|py|\{sys\.executable\}|\$\{?\w{0,30}PYTHON\w{0,30}\}?)", re.IGNORECASE)
_CONDA = ("conda", "mamba", "micromamba")
_WRAPPERS = ("sudo", "env", "time", "exec", "command", "nohup")
_ASSIGNMENT = re.compile(r"\w+=")
_PROJECT_TOOLS = {"poetry": ("install", "add"), "pdm": ("install", "sync", "add"), "pipenv": ("install", "sync")}
_PROJECT_TOOLS |= {"uv": ("sync", "add"), "pixi": ("install", "add")}

# Options that take a value, which must not be mistaken for a package.
_PIP_SHORT = {"-r": "--requirement", "-c": "--constraint", "-e": "--editable", "-i": "--index-url"}
_PIP_SHORT |= {"-f": "--find-links", "-t": "--target", "-C": "--config-settings", "-p": "--python", "-b": "--build"}
_PIP_LONG = re.compile(
    r"--(requirements?|constraints?|editable|(extra-)?index(-url)?|default-index|find-links|target|prefix|root|src"
    r"|build|config-settings?|python(-version|-platform)?|platform|implementation|abi|upgrade-(strategy|package)"
    r"|(global|install|build)-option|(no|only)-binary|progress-bar|root-user-action|report|log|proxy|(resume-)?retries"
    r"|(default-)?timeout|exists-action|trusted-host|(client-)?cert|cache-dir|use-(feature|deprecated)|group|extra"
    r"|keyring-provider|index-strategy|link-mode|exclude-newer|torch-backend|prerelease|resolution|overrides?"
    r"|reinstall-package|no-build-isolation-package|allow-insecure-host)"
)
_CONDA_SHORT = {"-c": "--channel", "-n": "--name", "-p": "--prefix", "-f": "--file", "-r": "--root-prefix"}
_CONDA_LONG = re.compile(r"--(channel|name|prefix|file|root-prefix|solver|clone|revision|repodata-fn|platform)")

Verb = Literal["install", "uninstall", "create", "other"]


@dataclass(frozen=True)
class Install:
    """`create` makes an environment, and `other` is an install by a `program` that has files of its own.

    `options` holds each by its long name, with its value if it takes one. `environment` is empty unless it is named.
    """

    program: str
    verb: Verb
    line: int | None
    packages: Sequence[Word] = ()
    options: Sequence[tuple[str, Word]] = ()
    environment: str = ""

    def values(self, *names: str) -> list[Word]:
        return [value for name, value in self.options if name in names]


def install_in(words: Sequence[Word], environment: str = "") -> Install | None:
    """None for a command that changes no environment."""
    words = _without_wrappers(words)
    if not words:
        return None
    path, line, rest = PurePosixPath(words[0].text), words[0].line, list(words[1:])
    program, texts = path.name, [word.text for word in rest]
    environment = path.parent.parent.name or environment
    if _PYTHON.fullmatch(program):
        if "-m" in texts[:3]:
            module = rest[texts.index("-m") + 1 :]
            return install_in(module, environment) if module and not _PYTHON.fullmatch(module[0].text) else None
        if texts[:1] == ["setup.py"] and {"install", "develop"} & set(texts):
            return Install("pip", "install", line, [Word(".", line)], environment=environment)
    elif _PIP.fullmatch(program):
        return _pip(rest, line, environment)
    elif program == "uv" and texts[:1] == ["pip"]:
        return _pip(rest[1:], line, environment)
    elif program in ("venv", "virtualenv") or [program, *texts[:1]] == ["uv", "venv"]:
        folders, options = _arguments(rest[1:] if program == "uv" else rest, _PIP_SHORT, _PIP_LONG)
        return Install("venv", "create", line, (), options, PurePosixPath(folders[0].text).name if folders else ".venv")
    elif program in _CONDA:
        return _conda(rest, line)
    elif texts and texts[0] in _PROJECT_TOOLS.get(program, ()):
        return Install(program, "other", line)
    return None


def _without_wrappers(words: Sequence[Word]) -> Sequence[Word]:
    """From the program on, past `sudo -H` and `NAME=value`."""
    for place, word in enumerate(words):
        if not (word.text in _WRAPPERS or _ASSIGNMENT.match(word.text) or (place and word.text.startswith("-"))):
            return words[place:]
    return []


def _pip(words: Sequence[Word], line: int | None, environment: str) -> Install | None:
    arguments, options = _arguments(words, _PIP_SHORT, _PIP_LONG)
    verb, packages = arguments[0].text if arguments else "", arguments[1:]
    packages += [value for name, value in options if name == "--editable"]
    if verb == "sync":
        return Install("pip", "install", line, (), [*options, *(("--requirement", each) for each in packages)])
    if verb in ("install", "uninstall"):
        return Install("pip", "install" if verb == "install" else "uninstall", line, packages, options, environment)
    return None


def _conda(words: Sequence[Word], line: int | None) -> Install | None:
    if words and words[0].text == "run":
        start = next((place for place, word in enumerate(words) if _is_python_or_pip(word)), len(words))
        return install_in(words[start:], _named_in(_arguments(words[:start], _CONDA_SHORT, _CONDA_LONG)[1]))
    arguments, options = _arguments(words, _CONDA_SHORT, _CONDA_LONG)
    if arguments and arguments[0].text == "env":
        arguments = arguments[1:]
        if not any(name == "--file" for name, _ in options):
            options.append(("--file", Word("environment.yml", line)))
    verbs: dict[str, Verb] = {"install": "install", "create": "create", "remove": "uninstall", "uninstall": "uninstall"}
    verb = arguments[0].text if arguments else ""
    if verb in ("update", "upgrade"):
        verb, options = "install", [*options, ("--upgrade", Word(""))]
    return Install("conda", verbs[verb], line, arguments[1:], options, _named_in(options)) if verb in verbs else None


def _is_python_or_pip(word: Word) -> bool:
    return bool(_PIP.fullmatch(word.text) or _PYTHON.fullmatch(word.text))


def _named_in(options: Sequence[tuple[str, Word]]) -> str:
    return next((PurePosixPath(value.text).name for name, value in options if name in ("--name", "--prefix")), "")


def _arguments(
    words: Sequence[Word], short: dict[str, str], with_value: re.Pattern[str]
) -> tuple[list[Word], list[tuple[str, Word]]]:
    """The words that are no options, and the options. Short ones may be joined, as in `-qUr requirements.txt`."""
    arguments, options = [], []
    remaining = iter(words)
    for word in remaining:
        if word.text.startswith("--"):
            name, equals, value = word.text.partition("=")
            follows = not equals and with_value.fullmatch(name)
            options.append((name, next(remaining, Word("")) if follows else Word(value, word.line)))
        elif word.text.startswith("-"):
            for place, letter in enumerate(word.text[1:], 2):
                if name := short.get(f"-{letter}", ""):
                    value = word.text[place:]
                    options.append((name, Word(value, word.line) if value else next(remaining, Word(""))))
                    break
                options.append(("--upgrade" if letter == "U" else f"-{letter}", Word("")))
        elif word.text:
            arguments.append(word)
    return arguments, options
