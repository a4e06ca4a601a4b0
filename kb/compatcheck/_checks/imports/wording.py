"""Findings for failed imports whose cause is not known."""

from __future__ import annotations

from compatcheck._checks.imports.running import Failure
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def unexplained(importer: str, other: str | None, failure: Failure, evaluator: Evaluator) -> Finding:
    facts = [evaluator.fact(name) for name in dict.fromkeys([importer, other]) if name]
    title = f"{importer} {'crashes Python' if failure.how == 'crashed' else 'fails'} as it is imported"
    cause = f"`{failure.statement}` ends this way, and no record says why. Run it to see the whole message."
    fix = Fix(advice=f"Install {importer} again, or try another release of it.")
    if failure.missing and (not other or facts[-1].is_absent):
        title = f"{importer} imports {failure.missing}, which is not installed"
        cause = f"`{failure.statement}` needs it, and the installer did not bring it."
        fix = Fix(require=(other,)) if other else Fix(advice=f"Install the package that provides {failure.missing}.")
    elif len(facts) > 1:
        title = f"{title}, over {other} {facts[1].text}"
        fix = Fix(advice=f"Use releases of {importer} and {other} from about the same time: upgrade the older one.")
    return Finding(
        id=f"imports/{importer}",
        title=title,
        cause=cause,
        severity="broken",
        stage="import",
        subjects=tuple(fact.subject for fact in facts),
        seen={fact.subject: fact.text for fact in facts},
        matched=failure.summary,
        fixes=(fix,),
        evidence="confirmed",
        origin="import",
    )


def unfinished(name: str, failure: Failure) -> Finding:
    return Finding(
        id=f"imports/{name}",
        title=f"{name} could not be checked",
        cause="An import that does not finish may be slow or stuck.",
        severity="undecided",
        stage="import",
        subjects=(name,),
        matched=f"`{failure.statement}` {failure.error}",
        fixes=(Fix(advice="Run it by hand, or allow more time with --import-timeout."),),
        evidence="confirmed",
        origin="import",
    )
