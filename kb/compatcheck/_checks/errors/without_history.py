"""A name missing from a library that has no history here. Both sides can be named, though not the boundary."""

from __future__ import annotations

import sys

from compatcheck._checks.errors.missing_names import MissingName
from compatcheck._inputs.environment.owners import Owners
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.modules import providers
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Fact
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding

_UNKNOWN = "Which releases have the name is not known."
ONLINE_HINT = Fix(advice="`compatcheck diagnose --online` reads the releases, to find those that have the name.")


def library_lacking(missing: MissingName, index: Index, evaluator: Evaluator) -> Fact | None:
    """The distribution whose module lacks the name, if the bundled data, the versions or a traceback name it."""
    top = missing.owner.partition(".")[0]
    if missing.kind not in ("package", "module") or not top or top.startswith("_") or top in sys.stdlib_module_names:
        return None
    offered = [evaluator.fact(name) for name in providers(index, missing.owner)]
    if offered:
        return next((fact for fact in offered if fact.present), None if offered[0].is_absent else offered[0])
    if top in index.document("errors")["ambiguous"]:
        return None
    installation = evaluator.facts.installation
    if installation and (owner := Owners(installation).of_module(missing.owner)):
        return evaluator.fact(owner)
    fact = evaluator.fact(evaluator.aliases.subject(evaluator.aliases.subject_of_module(missing.owner)))
    is_installed = fact.present or _asker(missing) or "-packages/" in (missing.loaded_from or "")
    return fact if is_installed and not fact.is_absent else None


def _asker(missing: MissingName) -> str | None:
    return missing.traceback.frames[-1].package if missing.traceback else None


def mismatch_finding(missing: MissingName, index: Index, evaluator: Evaluator) -> Finding | None:
    """A finding where one installed package imports the name from another, since what was released is no typo.

    Otherwise a lead: the user's code may hold a typo, and an attribute may be a submodule that was not imported.
    """
    library = library_lacking(missing, index, evaluator)
    if not library or missing.presumed:
        return None
    asker = _asker(missing)
    caller = evaluator.fact(asker) if asker else None
    if caller and evaluator.aliases.subject(library.subject) == evaluator.aliases.subject(caller.subject):
        return None
    who = caller.subject if caller else "The calling code"
    sides = [caller, library] if caller else [library]
    if caller:
        cause = f"It was written for another release of {library.subject}. {_UNKNOWN}"
        advice = f"Upgrade whichever of the two is older. To keep {who}, install the {library.subject} of its own time."
    else:
        cause = f"It may have been written for another release of {library.subject}, or the name is wrong. {_UNKNOWN}"
        advice = f"Install the {library.subject} that the code was written for."
    return Finding(
        id=f"api/{library.subject}/{missing.dotted}".lower(),
        title=f"{who} uses {missing.dotted}, which the installed {library.subject} does not have",
        cause=cause,
        severity="broken" if caller and missing.imported else "undecided",
        stage="import" if missing.imported else "use",
        feature="" if missing.imported else f"using {missing.dotted}",
        subjects=tuple(fact.subject for fact in sides),
        seen={fact.subject: fact.text for fact in sides if fact.present},
        missing=(library.subject,) if caller and not missing.imported else (),
        fixes=(Fix(advice=advice), ONLINE_HINT),
        evidence="derived",
        origin="error",
    )
