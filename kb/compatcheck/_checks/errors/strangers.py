"""A name missing from a library that has no history here. Both sides can be named, though not the boundary."""

from __future__ import annotations

import sys
from collections.abc import Collection

from compatcheck._checks.errors.misses import Miss
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def mismatch(miss: Miss, evaluator: Evaluator, ambiguous: Collection[str]) -> Finding | None:
    """Only where one installed package asks another: what was released is no typo.

    An attribute may be missing for other reasons, such as a submodule that was not imported, so that is a lead.
    """
    top = miss.owner.partition(".")[0]
    asker = miss.traceback.frames[-1].package if miss.traceback else None
    if not asker or miss.kind not in ("package", "module") or top in ("", *ambiguous, *sys.stdlib_module_names):
        return None
    caller = evaluator.fact(asker)
    library = evaluator.fact(evaluator.aliases.subject(evaluator.aliases.subject_of_module(miss.owner)))
    if library.subject == caller.subject or library.is_absent or top.startswith("_"):
        return None
    release = f"the {library.subject} of its own time"
    return Finding(
        id=f"api/{library.subject}/{miss.dotted}".lower(),
        title=f"{caller.subject} uses {miss.dotted}, which the installed {library.subject} does not have",
        cause=f"It was written for another release of {library.subject}. Which releases have the name is not known.",
        severity="broken" if miss.imported else "undecided",
        stage="import" if miss.imported else "use",
        feature="" if miss.imported else f"using {miss.dotted}",
        subjects=(caller.subject, library.subject),
        seen={fact.subject: fact.text for fact in (caller, library) if fact.present},
        missing=() if miss.imported else (library.subject,),
        fixes=(Fix(advice=f"Upgrade whichever of the two is older. To keep {caller.subject}, install {release}."),),
        evidence="derived",
        origin="error",
    )
