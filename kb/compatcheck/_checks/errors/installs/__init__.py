"""Explains an install that failed, from the installer's own words and the list of releases."""

from __future__ import annotations

from compatcheck._checks.errors.installs.builds import listed_cause
from compatcheck._checks.errors.installs.conda import conda_finding
from compatcheck._checks.errors.installs.conflicts import conflict_finding
from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._checks.errors.installs.unavailable import Unavailable, offered_in, python_refusal
from compatcheck._checks.errors.installs.wheels import wrong_wheel_finding
from compatcheck._inputs.logs.installer_output import InstallerOutput, specifiers_of
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import Releases
from compatcheck._model.report import Finding


def failed_install(output: InstallerOutput, releases: Releases, index: Index) -> Finding | None:
    """The one reason why the installer stopped, as a finding or a lead."""
    finding = (
        _network(output)
        or wrong_wheel_finding(output, releases.python)
        or _python_refused(output, releases)
        or conflict_finding(output)
        or conda_finding(output)
    )
    if not finding and (wanted := output.first("unavailable")) and output.first("failed"):
        finding = Unavailable(wanted, output, releases, index).finding()
    return finding or listed_cause(output)


def _network(output: InstallerOutput) -> Finding | None:
    """A finding if a download ended the run, or if pip reached no index and so saw no release."""
    wanted = output.first("unavailable")
    saw_nothing = wanted and not offered_in(wanted) and output.first("index_unreachable")
    if not output.first("failed") or not (saw_nothing or output.first("download_failed")):
        return None
    return install_finding(
        "network",
        "A download failed during the install",
        "A server could not be reached, or the connection broke. That says nothing about versions.",
        ["Check the connection, the proxy, the certificates and the index's address, then try again."],
        kind="pitfall",
    )


def _python_refused(output: InstallerOutput, releases: Releases) -> Finding | None:
    remark = output.first("python_refused")
    if not remark or not (allowed := specifiers_of(remark["python"])):
        return None
    return python_refusal(remark.name, remark["version"], allowed, releases)
