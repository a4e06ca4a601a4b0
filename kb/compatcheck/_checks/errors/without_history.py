"""A name missing from a library that has no history here. Both sides can be named, though not the boundary."""

from __future__ import annotations

import sys
from collections.abc import Collection

from compatcheck._checks.errors.missing_names import MissingName
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def mismatch_finding(missing: MissingName, evaluator: Evaluator, ambiguous: Collection[str]) -> Finding | None:
    """A finding where one installed package asks another for the name, since what was released is no typo.

    An attribute may be missing for other reasons, such as a submodule that was not imported, so that is a lead.
    """
    top = missing.owner.partition(".")[0]
    asker = missing.traceback.frames[-1].package if missing.traceback else None
    if not asker or missing.kind not in ("package", "module") or top in ("", *ambiguous, *sys.stdlib_module_names):
        return None
    caller = evaluator.fact(asker)
    library = evaluator.fact(evaluator.aliases.subject(evaluator.aliases.subject_of_module(missing.owner)))
    if library.subject == caller.subject or library.is_absent or top.startswith("_"):
        return None
    release = f"the {library.subject} of its own time"
    return Finding(
        id=f"api/{library.subject}/{missing.dotted}".lower(),
        title=f"{caller.subject} uses {missing.dotted}, which the installed {library.subject} does not have",
        cause=f"It was written for another release of {library.subject}. Which releases have the name is not known.",
        severity="broken" if missing.imported else "undecided",
        stage="import" if missing.imported else "use",
        feature="" if missing.imported else f"using {missing.dotted}",
        subjects=(caller.subject, library.subject),
        seen={fact.subject: fact.text for fact in (caller, library) if fact.present},
        missing=() if missing.imported else (library.subject,),
        fixes=(Fix(advice=f"Upgrade whichever of the two is older. To keep {caller.subject}, install {release}."),),
        evidence="derived",
        origin="error",
    )
