"""What a series of install commands leaves installed, for Dockerfiles, notebooks and READMEs."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from compatcheck._inputs.lockfiles import conda_files, lists, pyproject
from compatcheck._inputs.lockfiles.graph import INSTALLERS
from compatcheck._inputs.lockfiles.install_lines import Install, install_in
from compatcheck._inputs.lockfiles.layers import Layers
from compatcheck._inputs.lockfiles.requirement_lines import Lines, parse_line
from compatcheck._inputs.lockfiles.requirements import RequirementsFiles
from compatcheck._inputs.lockfiles.shell_words import Word, commands_in
from compatcheck._inputs.lockfiles.source import Source, is_file, printable
from compatcheck._inputs.lockfiles.target import Declared, Listing, Target
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact

_UNKNOWN_VALUE = re.compile(r"[$`{]")
_FOLDER = re.compile(r"((?:\.|/|[\w-]+/)[\w./-]*)(?:\[([\w,. -]*)\])?")
_ARCHIVE = (".whl", ".zip", ".gz")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_MENTIONS_INSTALL = re.compile(r"(?:\bpip[\d.]*|conda|mamba|\$\{?\w{0,30}PIP\w{0,30}\}?) install\b")
_INDEX_OPTIONS = {"--index-url": "--index-url", "--default-index": "--index-url", "--find-links": "--find-links"}
_INDEX_OPTIONS |= {"--extra-index-url": "--extra-index-url", "--index": "--extra-index-url"}
_INDEX_VARIABLES = {"PIP_INDEX_URL": "--index-url", "PIP_EXTRA_INDEX_URL": "--extra-index-url"}
_INDEX_VARIABLES |= {"PIP_FIND_LINKS": "--find-links", "UV_INDEX_URL": "--index-url"}
_SHELLS = ("sh", "bash", "zsh")
_MOST_INSTALLS = 2000


@dataclass
class Shell:
    """The state of one shell. `find` gives the user's file or folder for a path that a command names, if any.

    `environments` holds each that the commands made, by name, and under "" the one that they found.
    """

    source: Source
    target: Target
    find: Callable[[str], Path | None]
    folder: str = "."
    variables: dict[str, str] = field(default_factory=dict)
    environments: dict[str, Layers] = field(default_factory=lambda: {"": Layers()})
    active: str = ""
    count: int = 0

    @property
    def installed(self) -> Layers:
        return self.environments[self.active]

    def run(self, lines: Lines, *, conditional: bool = False) -> None:
        for install, maybe in self.installs(lines):
            self.apply(install, conditional=conditional or maybe)

    def installs(self, lines: Lines, *, nested: bool = False) -> Iterator[tuple[Install, bool]]:
        """Each install, and whether it hangs on a condition. Folders and variables are followed on the way."""
        for command in commands_in(lines):
            words = command.expanded(self.variables)
            texts = [word.text for word in words] or [""]
            if install := install_in(words):
                yield install, command.conditional
            elif texts[0] == "cd":
                self.folder = posixpath.join(self.folder, texts[-1])
            elif texts[0] == "export" or all(map(_ASSIGNMENT.match, texts)):
                self._assign(texts, conditional=command.conditional)
            elif posixpath.basename(texts[0]) in _SHELLS and _MENTIONS_INSTALL.search(texts[-1]) and not nested:
                for install, maybe in self.installs([(words[-1].line, texts[-1].replace("\n", ";"))], nested=True):
                    yield install, maybe or command.conditional
            elif texts[0] not in ("echo", "printf") and _MENTIONS_INSTALL.search(" ".join(texts)):
                self._not_understood(words[0].line, "an install that another command runs")
            elif script := self._installing_script(texts):
                self._not_understood(words[0].line, f"the installs of {printable(script.name)}")

    def _assign(self, texts: Iterable[str], *, conditional: bool) -> None:
        for found in filter(None, map(_ASSIGNMENT.fullmatch, texts)):
            if conditional:
                self.variables.pop(found[1], None)
            else:
                self.variables[found[1]] = found[2]

    def _installing_script(self, texts: Sequence[str]) -> Path | None:
        name = texts[1] if texts[0] in (*_SHELLS, "source", ".") and texts[1:] else texts[0]
        path = self._path(name) if name.endswith(".sh") else self._path("Makefile") if name == "make" else None
        if path and is_file(path) and _MENTIONS_INSTALL.search(Source.read(path, may_be_empty=True).text):
            return path
        return None

    def apply(self, install: Install, *, conditional: bool = False) -> None:
        self.count += 1
        if self.count > _MOST_INSTALLS:
            raise self.source.error(f"more than the limit of {_MOST_INSTALLS:,} install commands", install.line)
        if install.values("--dry-run"):
            return
        self._activate(install)
        if install.verb == "other":
            self._not_understood(install.line, f"what {install.program} installs (name its lockfile too)")
        elif install.verb == "uninstall":
            self.installed.remove(self._subject(word.text, install) for word in install.packages)
        else:
            afresh = bool(install.values("--upgrade", "--force-reinstall", "--ignore-installed", "--reinstall"))
            alone = bool(install.values("--no-deps", "--no-dependencies"))
            self.installed.step += 1
            for listing in self.listings(install):
                for name in self.installed.add(listing, afresh=afresh, conditional=conditional, alone=alone):
                    self._not_understood(install.line, f"which {name} is installed, since that hangs on a condition")

    def _subject(self, name: str, install: Install) -> str:
        renamed = self.target.aliases.conda if install.program == "conda" else {}
        return renamed.get(normalize(name), normalize(name))

    def _activate(self, install: Install) -> None:
        """An environment is taken to be in use from when it is made, until a command names another."""
        name = "" if install.environment == "base" else install.environment
        if install.verb == "create" and not install.values("--system-site-packages", "--clone"):
            self.active = name or "conda"
            self.environments[self.active] = Layers(python=self.installed_python())
        elif install.environment and name in self.environments:
            self.active = name

    def installed_python(self) -> Fact | None:
        return self.environments[""].python

    def listings(self, install: Install) -> list[Listing]:
        """What one command asks for. Whatever of it cannot be read is told to the target."""
        try:
            if install.program == "conda":
                return list(self._by_conda(install))
            return list(self._by_pip(install)) if install.program == "pip" else []
        except InputError as error:
            self.target.unread.append(str(error))
            return []

    def _by_pip(self, install: Install) -> Iterator[Listing]:
        files = RequirementsFiles(self.target)
        for variable, option in _INDEX_VARIABLES.items():
            for address in self.variables.get(variable, "").split():
                files.use_index(option, address)
        for option, value in install.options:
            if option in _INDEX_OPTIONS and not _UNKNOWN_VALUE.search(value.text):
                files.use_index(_INDEX_OPTIONS[option], value.text)
            elif option.startswith(("--requirement", "--constraint")) and (source := self._file(value)):
                files.read_whole(source, constraints=option.startswith("--constraint"))
        for word in install.packages:
            asked = None if _UNKNOWN_VALUE.search(word.text) else parse_line(word.text)
            if asked is None or (asked.fact is None and "*" in word.text):
                self._not_understood(word.line, "an argument of pip")
                if named := re.match(r"([\w.-]+)(\[[\w,-]*\])?[<>=~]=", word.text):
                    files.take(self.source, word.line, named[0][:-2], unknown_version=True)
                continue
            files.take(self.source, word.line, word.text)
            folder = _FOLDER.fullmatch(word.text)
            if folder and not word.text.endswith(_ARCHIVE) and not install.values("--no-deps"):
                yield from self._local_project(folder[1], re.findall(r"[\w.-]+", folder[2] or ""), word.line)
        yield files.listing("pip")

    def _local_project(self, name: str, extras: Sequence[str], line: int | None) -> Iterator[Listing]:
        folder = self._path(name)
        if listing := folder and pyproject.read_folder(folder, self.target.with_extras(extras)):
            yield listing
        else:
            self._not_understood(line, "what the folder that is installed requires")

    def _by_conda(self, install: Install) -> Iterator[Listing]:
        for source in filter(None, map(self._file, install.values("--file"))):
            target = self.target.with_extras(())
            is_yaml = source.path.suffix in (".yml", ".yaml")
            listing = (conda_files.read_environment_file if is_yaml else lists.read_conda_list)(source, target)
            yield replace(listing, facts=[*listing.facts, *filter(None, [target.stated_python])])
        facts, dependencies = [], []
        for word in install.packages:
            try:
                found, declared = conda_files.read_spec(self.source, word.text, word.line, self.target)
            except InputError:
                self._not_understood(word.line, "an argument of conda")
            else:
                facts += found
                dependencies += declared
        named = [word.text for word in install.values("--channel") if not _UNKNOWN_VALUE.search(word.text)]
        yield Listing("conda", facts, declared=Declared(dependencies, list(map(conda_files.channel_index, named))))

    def _path(self, name: str) -> Path | None:
        return self.find(posixpath.normpath(posixpath.join(self.folder, name)))

    def _file(self, word: Word) -> Source | None:
        path = None if "://" in word.text else self._path(word.text)
        if path and is_file(path):
            return Source.read(path, may_be_empty=True)
        self._not_understood(word.line, "a list of packages that is not among the project's files")
        return None

    def _not_understood(self, line: int | None, what: str) -> None:
        self.target.not_understood(self.source.path, line, what)

    def listing(self, kind: str) -> Listing:
        """What the last environment that was given packages holds."""
        used = [each for each in self.environments.values() if set(each.packages).difference(INSTALLERS)]
        checked = self.installed if self.installed in used or not used else used[-1]
        if len(used) > 1:
            self._not_understood(None, f"how its {len(used)} environments are used (only the last was read)")
        if checked.python:
            self.target.prefer_python(checked.python)
        return checked.listing(kind)


def files_beside(source: Source) -> Callable[[str], Path | None]:
    """For commands that are run in the file's own folder."""
    return lambda name: None if name.startswith("/") else source.path.parent / name
