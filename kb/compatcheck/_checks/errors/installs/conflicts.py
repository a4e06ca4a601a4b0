"""Requirements that cannot be met together, and those that an install left unmet."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

from compatcheck._checks.errors.installs.finding import install_finding
from compatcheck._inputs.logs.installer_output import InstallerOutput, Remark
from compatcheck._model.facts import Fact
from compatcheck._model.report import Finding

_MOST_DEMANDS = 60


def conflict_finding(output: InstallerOutput) -> Finding | None:
    """The first two demands on one package that no version meets. A demand of the user's comes second."""
    if not output.first("conflict"):
        return None
    demands = [demand for demand in output.remarks("demands") if demand.specifiers and demand.name != "python"]
    distinct = list({(_who(demand), demand.requirement): demand for demand in demands}.values())[:_MOST_DEMANDS]
    for one, other in combinations(sorted(distinct, key=lambda demand: not demand.asker), 2):
        are_alternatives = one.asker and one.asker == other.asker
        if one.name == other.name and not are_alternatives and one.versions.is_disjoint(other.versions):
            return _conflict(one, other)
    return None


def _who(demand: Remark) -> str:
    return f"{demand.asker} {demand['by_version']}".strip() or "your requirements"


def _wants(demand: Remark) -> str:
    return f"{_who(demand)} {'requires' if demand.asker else 'ask for'} {demand.requirement}"


def _conflict(one: Remark, other: Remark) -> Finding:
    name = one.name
    if not one.asker:
        advice = [f"Keep only one of the two requirements on {name}."]
    elif other.asker:
        advice = [f"Move {one.asker} or {other.asker} to a release that accepts the other's {name}."]
    else:
        advice = [
            f"Change your requirement to {one.requirement}.",
            f"Move {one.asker} to a release that accepts {other.requirement}.",
        ]
    return install_finding(
        f"conflict/{name}",
        f"No {name} meets two requirements at once",
        f"The installer says that {_wants(one)}, and that {_wants(other)}.",
        advice,
        subjects=(one.asker, other.asker, name),
    )


def unmet_findings(output: InstallerOutput) -> list[Finding]:
    """One finding for each package whose installed version another does not accept. The install itself went through."""
    found: dict[str, Finding] = {}
    for remark in output.remarks("unmet"):
        installed = Fact.exact(remark.name, remark["version"]).version
        if not installed or not remark.specifiers or installed in remark.versions:
            continue
        finding = install_finding(
            f"unmet/{remark.name}",
            f"{_wants(remark)}, but {installed} is installed",
            "The installer did not undo the install that broke this requirement. Whether it matters is not known.",
            [
                f"If you use {remark.asker}, install {remark.requirement}. If something else needs {remark.name} "
                f"{installed}, give the two separate environments."
            ],
            subjects=(remark.asker, remark.name),
            severity="at-risk",
        )
        found.setdefault(remark.name, replace(finding, stage="use", feature=f"using {remark.asker}"))
    return list(found.values())
