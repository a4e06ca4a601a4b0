"""Why an installer found no release that fits: the Python, the platform, the index or the name."""

from __future__ import annotations

import re
import sys
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.version import VERSION_PATTERN, Version

from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._checks.errors.installs.offers import pythons_with_wheel, ready_releases, use_nearest, use_python
from compatcheck._inputs.logs.installer_output import InstallerOutput, Remark, specifiers_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._knowledge.releases import Releases
from compatcheck._model.clause import version_range
from compatcheck._model.listing import listing
from compatcheck._model.report import Finding

_VERSION = re.compile(VERSION_PATTERN, re.VERBOSE | re.IGNORECASE)
_LOCAL = re.compile(r"\+[\w.]+")
_SEE_FILES = "Its page on the index lists the Pythons and platforms that it has files for. Use one of those."


def offered_in(remark: Remark) -> list[Version]:
    """The releases that pip says this Python and platform could have."""
    return [Version(text) for text in remark["offered"].split(", ") if len(text) < 50 and _VERSION.fullmatch(text)]


def python_refusal(name: str, version: str, allowed: str, releases: Releases) -> Finding:
    """The finding for a release whose `requires-python` is `allowed`."""
    release = f"{name} {version}".strip()
    wanted = version_range(specifiers_of(version))
    # A project is resolved for every Python that it allows, and the one in use may be fine.
    fits = releases.python and Version(releases.python) in version_range(allowed)
    return install_finding(
        f"python/{name}",
        f"{release} requires Python {allowed}",
        "The install is for a Python outside that range.",
        [
            f"Use Python {allowed}. In a project, narrow `requires-python` to it.",
            "" if fits else use_nearest(name, wanted, ready_releases(name, releases), releases),
        ],
        subjects=(name, "python"),
    )


@dataclass(frozen=True)
class Unavailable:
    wanted: Remark
    output: InstallerOutput
    releases: Releases
    index: Index

    def finding(self) -> Finding | None:
        return (
            self._invalid_metadata()
            or self._wrong_name()
            or self._passed_over()
            or self._other_python()
            or self._other_index()
            or self._never_released()
            or self._unsettled()
        )

    @cached_property
    def _offered(self) -> list[Version]:
        return offered_in(self.wanted)

    @cached_property
    def _public(self) -> str:
        """The wanted range without a local version such as `+cu118`."""
        return _LOCAL.sub("", self.wanted.specifiers)

    @cached_property
    def _listed(self) -> list[Version]:
        name = self.wanted.name
        return self.releases.listed(name) if self.releases.is_exact(name) else []

    @property
    def _is_real(self) -> bool:
        """Whether the log shows that the index was reached and that the name is no typo."""
        return bool(self._offered or self.wanted.asker or self.wanted["exists"] or self.wanted["platform"])

    @property
    def _asked_by(self) -> str:
        return f" {self.wanted.asker} asks for it." if self.wanted.asker else ""

    def _nearest(self) -> str:
        name = self.wanted.name
        if self.wanted.asker:
            return f"Use a release of {self.wanted.asker} that asks for another {name}."
        offered = self._offered or ready_releases(name, self.releases)
        return use_nearest(name, version_range(self._public), offered, self.releases)

    def _invalid_metadata(self) -> Finding | None:
        name = self.wanted.name
        if not any(remark.name == name for remark in self.output.remarks("invalid_metadata")):
            return None
        return install_finding(
            f"metadata/{name}",
            f"pip 24.1 and later refuse {self.wanted.requirement}",
            f"Its metadata holds a requirement that is not valid, which older pips let pass.{self._asked_by}",
            ["Install with 'pip<24.1', or with uv.", self._nearest()],
            subjects=(name, "pip"),
        )

    def _wrong_name(self) -> Finding | None:
        name, module = self.wanted.name, self.wanted["name"]
        if self._listed or self._is_real:
            return None
        provided_by = providers(self.index, module)
        if provided_by and name not in provided_by:
            cause, advice = f"It is a module of {provided_by[0]}.", f"Ask for {provided_by[0]}."
        elif module in sys.stdlib_module_names and not self.wanted.specifiers:
            cause, advice = "It is a module of Python's standard library.", "Take it out of the requirements."
        else:
            return None
        return install_finding(f"name/{name}", f"{module} is not the name to install", cause, [advice], kind="pitfall")

    def _passed_over(self) -> Finding | None:
        """A finding for a pin only: pip lists the releases that it passed over of every package, without names."""
        if not self.wanted.specifiers.startswith("=="):
            return None
        for remark in reversed(self.output.remarks("passed_over")):
            allowed, version = specifiers_of(remark["python"]), remark["version"]
            if allowed and _VERSION.fullmatch(version) and Version(version) in self.wanted.versions:
                return python_refusal(self.wanted.name, version, allowed, self.releases)
        return None

    def _other_python(self) -> Finding | None:
        name, python = self.wanted.name, self.releases.python
        public = version_range(self._public)
        pythons = self._pythons_found() or pythons_with_wheel(name, public, self.releases)
        if not pythons or python in pythons or any(version in public for version in self._offered):
            return None
        if not python and not self._offer_fits_other_python(pythons):
            return None
        where = "" if self._pythons_found() else " on Linux x86_64"
        return install_finding(
            f"python/{name}",
            f"{self.wanted.requirement} has no wheel for {f'Python {python}' if python else 'this Python'}",
            f"It has wheels for Python {listing(pythons, 'and')}{where}.{self._asked_by}",
            [use_python(pythons), self._nearest()],
            subjects=(name, "python", self.wanted.asker),
        )

    def _pythons_found(self) -> list[str]:
        """The Pythons for which the installer says that it found wheels."""
        tags = " ".join(
            found["tags"] for found in self.output.remarks("wheels_found") if found.name == self.wanted.name
        )
        return list(dict.fromkeys(f"3.{minor}" for minor in re.findall(r"\bcp3(\d\d?)", tags)))

    def _offer_fits_other_python(self, pythons: list[str]) -> bool:
        """Whether some Python other than these would be offered the first and the last release that pip lists."""
        offered = [version for version in self._offered if version in self._listed]
        if not offered:
            return False
        name = self.wanted.name
        first, last = (version_range(f"=={version}") for version in (offered[0], offered[-1]))
        both = {*pythons_with_wheel(name, first, self.releases)} & {*pythons_with_wheel(name, last, self.releases)}
        return bool(both - set(pythons))

    def _other_index(self) -> Finding | None:
        if self._public == self.wanted.specifiers or any(version.local for version in self._offered):
            return None
        return install_finding(
            f"index/{self.wanted.name}",
            f"{self.wanted.requirement} is a build that the index in use does not offer",
            "The public index holds no version with a `+` suffix. Such builds are on their project's own index, and "
            "only for some Pythons and platforms.",
            ["Add the index that the project's install instructions name, or leave out the suffix."],
            subjects=(self.wanted.name,),
            kind="pitfall",
        )

    def _never_released(self) -> Finding | None:
        """A pin that falls between listed releases. One beyond them may be newer than the list."""
        name, pin = self.wanted.name, self._public.removeprefix("==")
        if not self._listed or not re.fullmatch(r"\d{1,9}(\.\d{1,9})*", pin) or Version(pin) in self._listed:
            return None
        if Version(pin) > self._listed[-1]:
            return None
        later = next(version for version in self._listed if version > Version(pin))
        return install_finding(
            f"release/{name}",
            f"The public index does not list {name} {pin}",
            f"It was never published there, or was withdrawn. The next release is {later}.{self._asked_by}",
            [f"Ask for a release that exists, or add the index that holds {name} {pin}."],
            subjects=(name, self.wanted.asker),
        )

    def _unsettled(self) -> Finding | None:
        """A finding where the index surely knows the name. Otherwise a lead: it may be a typo, or a silent proxy."""
        if any(version in self.wanted.versions for version in self._offered):
            return None  # the installer saw such a release, and discarded it for a reason that it printed earlier
        name = self.wanted.name
        where = "this platform" if self.wanted["platform"] else "this Python and platform"
        finding = install_finding(
            f"unavailable/{name}",
            f"The installer found no {self.wanted.requirement} for {where}",
            f"No release in that range has a file that fits.{self._asked_by}",
            [_SEE_FILES, self._nearest()],
            subjects=(name, "host:os" if self.wanted["platform"] else "python", self.wanted.asker),
        )
        if self._is_real:
            return finding
        if not self._listed and not self.wanted.specifiers:
            return None  # a stray word of the command line, which may be a secret
        cause = "Either no such release has a file that fits, or the name is wrong, or the index was not reached."
        if pythons := pythons_with_wheel(name, self.wanted.versions, self.releases):
            cause += f" On Linux x86_64 it installs on Python {listing(pythons, 'and')}."
        missing = () if self.releases.python else ("python",)
        return replace(finding, severity="undecided", cause=cause, missing=missing, fixes=finding.fixes[:1])
