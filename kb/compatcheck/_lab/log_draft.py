"""Drafts a record from one log. It claims only the versions that were seen; the lab finds the true ranges."""

from __future__ import annotations

import datetime
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from compatcheck._inputs.logs.log import Log
from compatcheck._inputs.logs.tracebacks import Traceback
from compatcheck._lab.traces import modules_named, signature_of
from compatcheck._model.clause import is_package, normalize
from compatcheck._model.errors import InputError
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.record import Fix, Record, Reproducer


@dataclass(frozen=True)
class LogDraft:
    """`subjects`, `signature` and `script` are what the author gave; whatever is missing is read from the log."""

    log: Log
    evaluator: Evaluator
    subjects: Sequence[str] = ()
    signature: str | None = None
    script: str | None = None

    def record(self, name: str, sources: Sequence[str]) -> Record:
        signature = self.signature or signature_of(self._traceback.error)
        if not signature:
            raise InputError(f"{self.log.source}: shows no Python exception; quote the error with --signature")
        if not self.log.searchable.mentions(signature):
            raise InputError(f"{self.log.source}: does not hold the signature {signature!r}")
        if not self._sides:
            raise InputError(f"{self.log.source}: names no installed package; give the sides with --subject")
        seen = [f"{side} {(self._seen(side) or '').strip('=.*')}".strip() for side in self._sides]
        verb = "cannot be imported" if self._at_import else "fails"
        return Record(
            id=name,
            title=" with ".join(filter(None, [f"{seen[0]} {verb}", " and ".join(seen[1:])])),
            cause=f"It ends with: {signature}",
            stage="import" if self._at_import else "use",
            feature="" if self._at_import else f"using {self._module or self._sides[0]}",
            when=self._when,
            subjects=() if self._when else tuple(self._sides),
            user_code=bool(self._when) and len(self._sides) == 1,
            signatures=(signature,),
            context=(self._module,) if self._module else (),
            fixes=(Fix(advice=f"Try another release of {' or '.join(self._sides)}."),),
            sources=tuple(sources),
            added=datetime.date.today(),
            reproducer=self._reproducer,
        )

    def comments(self, record: Record) -> list[str]:
        """What is left for the author to do."""
        comments = ["Check: write the title, the cause and the fixes, and delete these comments."]
        if not self._when:
            comments.append("Check: not every side's version is known, so only the signature can show this record.")
        if reproducer := self._reproducer:
            comments.append("Check: find the true ranges for `when` with these commands:")
            for pin in (pin for pin in reproducer.fails[0] if "==" in pin):
                others = [other for other in reproducer.fails[0] if other != pin]
                script = reproducer.script if reproducer.script.isprintable() else "SCRIPT"
                options = [
                    "-c",
                    script,
                    f"--signature={record.signatures[0]}",
                    "--python-version",
                    reproducer.python,
                    *others,
                ]
                searches = (shlex.join([pin.replace("==", f" {operator}"), *options]) for operator in ("<=", ">="))
                comments += [f"  compatcheck lab bisect {search}" for search in searches]
        return comments

    @cached_property
    def _traceback(self) -> Traceback:
        """The last traceback that ends in an exception: a chain's root cause is often caught on purpose."""
        if self.signature:
            found = [self.log.traceback_at(start) for start in self.log.searchable.find(self.signature)]
        else:
            found = [traceback for traceback in self.log.tracebacks if traceback.error]
        return max(filter(None, reversed(found)), key=lambda t: bool(t.frames), default=Traceback())

    @cached_property
    def _sides(self) -> list[str]:
        """The package that breaks, then the library that it trips over. The user's own code is no side."""
        aliases, traceback = self.evaluator.aliases, self._traceback
        if self.subjects:
            return list(dict.fromkeys(aliases.subject(normalize(subject)) for subject in self.subjects))
        named = []
        for module in modules_named(traceback.error.partition(": ")[2]):
            subject = aliases.subject(aliases.subject_of_module(module))
            if subject in traceback.packages or self.evaluator.fact(subject).present:
                named.append(subject)
            elif re.search(rf"(module|named|from) '{module}[.']", traceback.error):
                named.append("python" if module in sys.stdlib_module_names else subject)
        sides = traceback.sides(named)
        return [side for side in (sides.caller, sides.library) if side]

    @cached_property
    def _module(self) -> str | None:
        """The top-level module of the package that breaks."""
        modules = (frame.module for frame in self._traceback.frames if frame.package == self._sides[0])
        return next((module.partition(".")[0] for module in modules if module), None)

    @property
    def _at_import(self) -> bool:
        paths = (frame.path for frame in self._traceback.frames if frame.package == self._sides[0])
        first = next(paths, "")
        return first.endswith(f"-packages/{self._module}/__init__.py") and bool(
            re.search(rf"{re.escape(first)}'?(, line |:)\d+(,|:)? in <module>", self.log.text)
        )

    @cached_property
    def _when(self) -> tuple[str, ...]:
        clauses = [f"{side} {self._seen(side)}" for side in self._sides if self._seen(side)]
        return tuple(clauses) if len(clauses) == len(self._sides) and not clauses[0].endswith(" absent") else ()

    def _seen(self, side: str) -> str | None:
        """The narrowest range that holds a side as it was seen. Python goes by its minor version."""
        fact = self.evaluator.fact(side)
        if side == "python":
            return self._python and f"=={self._python}.*"
        if fact.version:
            return f"=={fact.version.public}"
        return "absent" if fact.is_absent else None

    @property
    def _python(self) -> str | None:
        stated = re.search(r"3\.\d+", self.evaluator.facts.python or "")
        return stated[0] if stated else None

    @cached_property
    def _reproducer(self) -> Reproducer | None:
        script = self.script or (f"import {self._module}" if self._at_import else None)
        facts = [self.evaluator.fact(side) for side in self._sides if is_package(side)]
        if not script or not all(fact.version or fact.is_absent for fact in facts):
            return None
        pins = (f"{f.subject}=={f.version.public}" if f.version else f"{f.subject} absent" for f in facts)
        return Reproducer(python=self._python or f"3.{sys.version_info.minor}", script=script, fails=(tuple(pins),))
