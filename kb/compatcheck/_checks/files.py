"""Findings about installed files: those that two distributions share, and those that one has lost."""

from __future__ import annotations

from compatcheck._model.aliases import Aliases
from compatcheck._model.facts import Facts, FileFault
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def conflicting_files(facts: Facts, aliases: Aliases) -> list[Finding]:
    """One finding for each fault. An overlap is known from the files, or else from an exclusive family."""
    faults = list(facts.installation.faults) if facts.installation else []
    for family in aliases.families.values():
        names = tuple(name for name in family.members if name in facts.known and facts.known[name].present)
        # Conda's one OpenCV package registers under two names.
        if family.exclusive and len(names) > 1 and not all(facts.known[name].conda for name in names):
            measured = [fault for fault in faults if fault.kind == "overlap" and set(fault.names) <= set(names)]
            faults = [fault for fault in faults if fault not in measured]
            count, example = (measured[0].count, measured[0].example) if measured else (0, "")
            faults.append(FileFault("overlap", names, count, example))
    return [_overlap(fault, facts) if fault.kind == "overlap" else _lost(fault, facts) for fault in faults]


def _overlap(fault: FileFault, facts: Facts) -> Finding:
    shared = f"{fault.count} of the same files, such as {fault.example}" if fault.count else "the same files"
    return Finding(
        id=f"files/overlap/{'+'.join(sorted(fault.names))}",
        title=f"{' and '.join(fault.names)} overwrite each other's files",
        cause=f"They install {shared}. The last one installed wins, and removing either damages the other.",
        severity="at-risk",
        stage="use",
        feature="whatever only the overwritten build provides",
        subjects=fault.names,
        seen={name: facts.about(name).text for name in fault.names},
        fixes=(Fix(advice=f"Uninstall {' and '.join(fault.names)}, then install only the one that you need."),),
        evidence="derived",
        origin="files",
    )


def _lost(fault: FileFault, facts: Facts) -> Finding:
    name = fault.names[0]
    return Finding(
        id=f"files/lost/{name}",
        title=f"{name} has lost files",
        cause=f"Its metadata lists {fault.example}, which is not there. "
        "This happens when a distribution that shared its files is uninstalled.",
        severity="at-risk",
        kind="pitfall",
        stage="use",
        feature=f"importing {fault.example.split('/')[0].removesuffix('.py')}",
        subjects=fault.names,
        seen={name: facts.about(name).text},
        fixes=(Fix(advice=f"Uninstall {name} and install it again."),),
        evidence="derived",
        origin="files",
    )
