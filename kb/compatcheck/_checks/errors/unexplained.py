"""What is said of a text that nothing explains."""

from __future__ import annotations

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.vocabulary import vocabulary_of
from compatcheck._knowledge.index.read import Index
from compatcheck._model.record import Fix
from compatcheck._model.report import Finding


def unexplained(log: Log, index: Index) -> Finding:
    """A description that blames nothing. It names the kind of error, never its message."""
    if kind := _kind_of_error(log, index):
        title = "No record fits this error"
        cause = "Its cause is unknown, and may have nothing to do with versions."
        advice = "Run `compatcheck env` in the environment that failed, to check its versions."
    else:
        title = "No error was recognized in this text"
        cause = "Nothing was checked: `diagnose` explains errors, and does not judge versions without one."
        advice = (
            "Give all the output of the failing run. To check versions, use `compatcheck env` or `compatcheck lock`."
        )
    return Finding(
        id="error/not-explained",
        title=title,
        cause=cause,
        severity="undecided",
        kind="pitfall",
        stage="use",
        feature="running the code in the log",
        subjects=(),
        matched=kind or "none recognized",
        fixes=(Fix(advice=advice),),
        evidence="derived",
        origin="error",
    )


def _kind_of_error(log: Log, index: Index) -> str | None:
    """The class of the first exception that has frames, or else the name of a crash, or else any exception's class."""
    raised = [traceback for traceback in log.tracebacks if traceback.error]
    traced = [traceback.exception for traceback in raised if traceback.frames]
    kinds = [*traced, vocabulary_of(index).crash_in(log.text), *(traceback.exception for traceback in raised)]
    return next(filter(None, kinds), None)
