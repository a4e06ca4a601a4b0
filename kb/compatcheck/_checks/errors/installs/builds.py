"""Why a build from source failed, or was needed at all."""

from __future__ import annotations

from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._checks.errors.installs.offers import pythons_with_wheel, ready_releases, use_nearest, use_python
from compatcheck._inputs.logs.installer_output import InstallerOutput, specifiers_of
from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.clause import version_range
from compatcheck._model.listing import listing
from compatcheck._model.report import Finding

_NEW_PYTHONS = 3


def failed_release(output: InstallerOutput) -> tuple[str, str] | None:
    """The name and the version of what failed to build. Either is empty if the log leaves it out."""
    archives = output.remarks("source_archive")
    if failed := output.first("build_failed"):
        versions = [archive["version"] for archive in archives if archive.name == failed.name]
        return failed.name, failed["version"] or "".join(versions[-1:])
    return ("", "") if output.first("build_failed_unnamed") else None


def no_wheel_finding(output: InstallerOutput, releases: Releases) -> Finding | None:
    """A finding if the release that failed to build needs no build on other Pythons."""
    name, version = failed_release(output) or ("", "")
    if not specifiers_of(version) or output.first("download_failed"):
        return None
    wanted = version_range(specifiers_of(version))
    pythons = pythons_with_wheel(name, wanted, releases)
    if not pythons or releases.python in pythons:
        return None
    # With the Python unknown, only a release that the new Pythons have left behind is known to have had wheels.
    if not releases.python and pythons[-1] in PYTHONS[-_NEW_PYTHONS:]:
        return None
    target = f"Python {releases.python}" if releases.python else "this Python and platform"
    return install_finding(
        f"python/{name}",
        f"{name} {version} has no wheel for {target}, and failed to build",
        f"It has wheels for Python {listing(pythons, 'and')} on Linux x86_64, which need no build.",
        [use_python(pythons), use_nearest(name, wanted, ready_releases(name, releases), releases)],
        subjects=(name, "python"),
    )


def listed_cause(output: InstallerOutput) -> Finding | None:
    """The first of the causes in `data/installers.toml` that the log shows."""
    failed = failed_release(output)
    name = failed[0] if failed else ""
    for cause in output.causes():
        if failed or cause.get("anywhere"):
            title, why, advice = (cause[key].format(name=name or "the package") for key in ("title", "cause", "advice"))
            return install_finding(
                cause["id"],
                title,
                why,
                [advice],
                subjects=(name, *cause.get("subjects", ())),
                kind="version" if "subjects" in cause else "pitfall",
            )
    return None
