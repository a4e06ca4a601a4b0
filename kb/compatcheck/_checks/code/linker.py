"""Follows what surely runs when a module is imported, as a linker resolves symbols. docs/internals.md has the rules.

It is generous about what exists and strict about what runs: only a step that is sure to be taken can be a fault.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from compatcheck._checks.code.conditions import UNKNOWN, Conditions
from compatcheck._checks.code.excuses import Excuses
from compatcheck._checks.code.extensions import Extensions
from compatcheck._checks.code.faults import Fault, Lack, Site, catches
from compatcheck._checks.code.keywords import Keywords
from compatcheck._checks.code.lookup import Lookup, Named
from compatcheck._checks.code.modules import Module, Modules, with_parents
from compatcheck._inputs.source import steps as kinds
from compatcheck._inputs.source.steps import Step, bound_by
from compatcheck._model.facts import Truth

MAX_DEPTH = 80
"""Imports within imports. The deepest libraries reach about half of this."""
MAX_FAULTS = 200
"""Of one module, with all that it imports."""
_EXCEPTIONS = {"module": "ModuleNotFoundError", "keyword": "TypeError", "call": "TypeError"}


@dataclass
class _Frame:
    """One block as it is followed. In a `guarded` one, which lies in a `try`, the first doubt or fault `halts` it.

    It is not `sure` if it may never run. `handled` lists the exceptions that the enclosing handlers take, `handling`
    holds the faults whose handler this is, and `deciding` the distributions whose versions led here.
    """

    module: Module
    scope: dict[str, object]
    faults: list[Fault] = field(default_factory=list)
    sure: bool = True
    guarded: bool = False
    halted: bool = False
    handled: tuple[str, ...] = ()
    handling: Sequence[Fault] = ()
    deciding: tuple[str, ...] = ()

    def site(self, line: int) -> Site:
        return Site(self.module.name, self.module.source or "", line, self.module.distribution)

    def bind(self, name: str, value: object) -> None:
        if value is UNKNOWN:
            self.scope.pop(name, None)
        else:
            self.scope[name] = value

    def forget(self, steps: Iterable[Step]) -> None:
        """Drop what is known of each name that these steps may or may not bind."""
        for name in bound_by(steps):
            if name == "*":
                self.scope.clear()
            self.scope.pop(name, None)

    def doubt(self) -> None:
        self.halted |= self.guarded

    def fail(self, faults: Sequence[Fault]) -> None:
        self.faults += faults
        self.halted |= self.guarded and bool(faults)


class Linker:
    """`possible` collects the faults in the user's code that may never run, such as those in functions.

    `imports` gives, for each module that was followed, what it surely imports outside any `try`, and `entered`
    holds every module that any code imports.
    """

    def __init__(self, modules: Modules) -> None:
        self.possible: list[Fault] = []
        self.imports: dict[str, dict[str, Site]] = {}
        self.entered: set[Module] = set()
        self.excuses = Excuses(modules)
        self._modules = modules
        self._lookup = Lookup(modules, self.excuses)
        self._conditions = Conditions(modules, self._lookup)
        self._extensions = Extensions(modules)
        self._keywords = Keywords(modules)
        self._results: dict[Module, list[Fault]] = {}
        self._depth = 0
        self._evaluates_annotations = not modules.evaluator.holds_all(["python >=3.14"])
        refusals = modules.index.document("imports")["refused_calls"]
        self._refusals = {
            name: rule for rule in refusals for name in rule["names"] if modules.evaluator.holds_all(rule["when"])
        }

    def follow(self, module: Module, *, as_script: bool = False) -> list[Fault]:
        """The faults that escape from importing a module. Inside an import cycle, the second visit gives none."""
        if module in self._results or self._depth >= MAX_DEPTH:
            return self._results.get(module, [])
        self._results[module] = []
        if module.source:
            self._modules.read_ahead([module])
            self.excuses.note_reached(module)
            if module.origin == "own" and "sys.path" in self._modules.summary(module).meddles:
                self._modules.note_changed_path(module)
            if as_script or module.origin != "own":  # any other file of the user's may be run or imported
                module.scope["__name__"] = "__main__" if as_script else module.name
            self._results[module] = self._escaping(module, self._modules.summary(module).steps)
        elif module.place and module.place.kind == "compiled" and module.origin != "standard":
            self.excuses.note_reached(module)
            if found := self._extensions.lack_in(module):
                self._results[module] = [Fault(*found, (Site(module.name, module.place.file, 0, module.distribution),))]
        return self._results[module]

    def follow_steps(self, steps: Sequence[Step]) -> list[Fault]:
        """The faults of statements that belong to no file, such as `from transformers import Trainer`."""
        return self._escaping(Module("", None, "installed"), steps)

    def _escaping(self, module: Module, steps: Sequence[Step]) -> list[Fault]:
        frame = _Frame(module, module.scope)
        self._depth += 1
        try:
            self._block(steps, frame)
        except RecursionError:  # blocks within blocks, at every level of the imports
            module.scope.clear()
        finally:
            self._depth -= 1
        distinct: dict[tuple[Lack, Site], Fault] = {}
        for fault in frame.faults:
            distinct.setdefault((fault.lack, fault.chain[0]), fault)
        return list(distinct.values())[:MAX_FAULTS]

    def _block(self, steps: Sequence[Step], frame: _Frame) -> None:
        for number, step in enumerate(steps):
            self._step(step, frame)
            if frame.halted:
                if frame.guarded and not frame.faults:
                    self._perhaps(steps[number + 1 :], frame)
                frame.forget(steps[number + 1 :])
                return

    def _step(self, step: Step, frame: _Frame) -> None:
        match step:
            case kinds.ImportFrom():
                self._import_from(step, frame)
            case kinds.Read():
                self._read(step, frame)
            case kinds.Assign():
                frame.bind(step.name, self._conditions.value(step.value, frame.scope))
            case kinds.Import():
                self._import(step, frame)
            case kinds.Branch():
                self._branch(step, frame)
            case kinds.Try():
                self._try(step, frame)
            case kinds.ClassBody():
                body = replace(frame, scope=dict(frame.scope))
                self._block(step.body, body)
                frame.halted = body.halted
            case kinds.Function():
                scope = {name: value for name, value in frame.scope.items() if name not in step.own_names}
                self._perhaps(step.body, _Frame(frame.module, scope))
            case kinds.Raise():
                self._raise(step, frame)
            case kinds.MayRaise():
                frame.halted = True

    def _perhaps(self, steps: Sequence[Step], frame: _Frame) -> None:
        """Follow code that may not run, if it is the user's."""
        if frame.module.origin == "own" and steps:
            inner = _Frame(frame.module, dict(frame.scope), sure=False, handled=frame.handled)
            self._block([step for step in steps if not (frame.guarded and isinstance(step, kinds.MayRaise))], inner)
            self.possible += [fault for fault in inner.faults if catches(frame.handled, fault.exception) is False]

    def _lacks(self, lack: Lack, exception: str, frame: _Frame, line: int) -> None:
        if lack.kind == "name" and lack.library and lack.library == frame.module.distribution:
            # A release hardly ever lacks a name of its own. More likely, the name is made in a way that is not seen.
            lack = lack._replace(certainty="likely")
        frame.fail([Fault(lack, _EXCEPTIONS.get(lack.kind, exception), (frame.site(line),))])

    def _load(self, name: str, frame: _Frame, line: int) -> Module | None:
        """Import a module and its parents. None if one of them is missing or unknown."""
        module = None
        for each in with_parents(name):
            found = self._lookup.submodule(module, each)
            if isinstance(found, Lack):
                self._lacks(found, "", frame, line)
                return None
            if found is None or (found.place is None and found.origin != "standard"):
                frame.doubt()
            if found is None:
                return None
            module = found
            self._enter(module, frame, line)
        return module

    def _enter(self, module: Module, frame: _Frame, line: int) -> None:
        self.entered.add(module)
        self._note_import(module.name, frame, line)
        faults = self.follow(module)
        if faults and self._is_tombstone(module, faults[0]):
            package, _, name = module.name.rpartition(".")
            frame.fail(
                [Fault(Lack("module", package, name, module.distribution), faults[0].exception, (frame.site(line),))]
            )
        elif faults:
            frame.fail([fault._replace(chain=(*fault.chain, frame.site(line))) for fault in faults])

    def _is_tombstone(self, module: Module, fault: Fault) -> bool:
        """Whether a library keeps a module only to raise an error that says it is gone."""
        always_raises = any(isinstance(step, kinds.Raise) for step in self._modules.summary(module).steps)
        return always_raises and fault.lack.kind == "refusal" and module.origin == "installed" and "." in module.name

    def _note_import(self, name: str, frame: _Frame, line: int) -> None:
        if frame.sure and not frame.guarded and self._modules.own_folders:
            self.imports.setdefault(frame.module.name, {}).setdefault(name, frame.site(line))

    def _import(self, step: kinds.Import, frame: _Frame) -> None:
        top, *inner = step.module.split(".")
        value: object = UNKNOWN
        if module := self._load(step.module, frame, step.line):
            value = (
                (self._modules.find(top) or Module(top, None, module.origin, module.distribution)) if inner else module
            )
        if step.alias:
            for name in inner:
                value = self._conditions.member(value, name)
        frame.bind(step.alias or top, value)

    def _import_from(self, step: kinds.ImportFrom, frame: _Frame) -> None:
        source = frame.module.absolute(step.level, step.module)
        module = self._load(source, frame, step.line) if source else None
        if module is None:
            frame.doubt()
            frame.forget([step])
            return
        for name, alias in step.names:
            if name == "*":
                self._import_all(module, frame)
            else:
                self._import_name(module, name, frame, step.line)
                own_submodule = (
                    module is frame.module and name not in frame.scope and self._modules.find(f"{source}.{name}")
                )
                frame.bind(alias, own_submodule or self._conditions.member(module, name))

    def _import_name(self, module: Module, name: str, frame: _Frame, line: int) -> None:
        self._note_import(f"{module.name}.{name}", frame, line)
        found = self._lookup.attribute(module, name)
        submodule = self._modules.find(f"{module.name}.{name}")
        if isinstance(found, Lack) and not self.excuses.for_module(found.dotted):
            self._lacks(found, "ImportError", frame, line)
        elif submodule and (module is frame.module or not self._binds(module, name)):
            self._enter(submodule, frame, line)
        elif name in self._modules.summary(module).declared and self._modules.summary(module).openness == "lazy":
            self._load_lazily(module, name, frame, line)
        elif found is not True:
            frame.doubt()

    def _binds(self, package: Module, name: str) -> bool:
        """Whether a package may bind a name itself, in which case its submodule of that name is not imported for it."""
        return self._conditions.member(package, name) is not self._modules.find(f"{package.name}.{name}")

    def _load_lazily(self, package: Module, name: str, frame: _Frame, line: int) -> None:
        """Follow a lazy name to the module that the package names for type checkers.

        A loader may hand out a stand-in instead, for want of an optional package or over its version.
        """
        summary = self._modules.summary(package)
        level, source, _ = summary.declared[name]
        target = package.absolute(level, source or name)
        frame.doubt()
        if not target or not target.startswith(f"{package.top}.") or not self._modules.find(target):
            return
        inner = replace(frame, faults=[], guarded=False, halted=False)
        self._load(target, inner, line)
        if not any(fault.lack.library is None for fault in inner.faults):
            optional = (
                fault for fault in inner.faults if f"is_{fault.lack.owner.partition('.')[0]}_available" in summary.names
            )
            likely = {fault: fault._replace(lack=fault.lack._replace(certainty="likely")) for fault in optional}
            frame.fail([likely.get(fault, fault) for fault in inner.faults])

    def _import_all(self, source: Module, frame: _Frame) -> None:
        """Drop what is known of each name that the import may rebind."""
        for name, value in list(frame.scope.items()):
            may_differ = not name.startswith("_") and source.scope.get(name) != value
            if may_differ and self._lookup.brings(source, name, set()) is not False:
                del frame.scope[name]

    def _read(self, step: kinds.Read, frame: _Frame) -> None:
        value = frame.scope.get(step.parts[0], UNKNOWN)
        if not isinstance(value, Module | Named) or (step.in_annotation and not self._evaluates_annotations):
            frame.doubt()
            return
        for name in step.parts[1:]:
            found = self._lookup.attribute(value, name)
            if isinstance(found, Lack):
                self._lacks(found, "AttributeError", frame, step.line)
                return
            if found is None:
                frame.doubt()
            value = self._conditions.member(value, name)
        if isinstance(value, Named) and step.keywords is not None:
            # A package is taken to know its own functions, which spares reading them.
            is_its_own = frame.module.distribution == value.module.distribution and frame.module.origin != "own"
            for lack in self._refused(value, () if is_its_own else step.keywords):
                self._lacks(lack, "", frame, step.line)

    def _refused(self, callee: Named, keywords: Sequence[str]) -> list[Lack]:
        """What a call lacks: the library refuses the call itself, or some of its keyword arguments."""
        if (rule := self._refusals.get(callee.dotted)) and not self.excuses.for_call(rule):
            owner, _, name = callee.dotted.rpartition(".")
            return [Lack("call", owner, name, callee.module.distribution)]
        lacks = (self._lookup.keyword(callee, each) or self._keywords.lack(callee, each) for each in keywords)
        return [lack for lack in lacks if lack]

    def _branch(self, step: kinds.Branch, frame: _Frame) -> None:
        self._conditions.consulted.clear()
        truth = self._conditions.truth(step.test, frame.scope) if step.test else None
        if truth is not None:
            outer, frame.deciding = frame.deciding, (*self._conditions.consulted, *frame.deciding)
            self._block(step.body if truth else step.otherwise, frame)
            frame.deciding = outer
            return
        if not step.is_guard:
            self._perhaps(step.body, frame)
            self._perhaps(step.otherwise, frame)
        frame.forget([step])
        frame.doubt()

    def _try(self, step: kinds.Try, frame: _Frame) -> None:
        if not step.handlers:
            self._block(step.body, frame)
            return
        handled = tuple(name for handler in step.handlers for name in handler.exceptions)
        body = replace(frame, faults=[], guarded=True, handled=(*handled, *frame.handled))
        self._block(step.body, body)
        if not body.halted:
            self._block(step.otherwise, frame)
            return
        handler, caught = _handler_for(body.faults[0], step) if body.faults else (None, None)
        if handler and caught and body.faults[0].lack.certainty == "sure":
            outer, frame.handling = frame.handling, body.faults
            self._block(handler.body, frame)
            frame.handling = outer
            return
        if caught is False:
            frame.fail([fault for fault in body.faults if catches(handled, fault.exception) is False])
        frame.forget([step._replace(body=())])
        frame.doubt()

    def _raise(self, step: kinds.Raise, frame: _Frame) -> None:
        """An error raised in a handler stands for the fault that was caught."""
        if frame.sure and frame.handling:
            frame.fail([fault._replace(exception=step.exception or fault.exception) for fault in frame.handling])
        elif frame.sure and step.exception and step.exception != "SystemExit":
            lack = Lack("refusal", frame.module.name, step.message, next(iter(frame.deciding), None))
            self._lacks(lack, step.exception, frame, step.line)
        frame.halted = True


def _handler_for(fault: Fault, step: kinds.Try) -> tuple[kinds.Handler | None, Truth]:
    """The first handler that may take a fault, and whether it does."""
    answers = ((handler, catches(handler.exceptions, fault.exception)) for handler in step.handlers)
    return next(((handler, caught) for handler, caught in answers if caught is not False), (None, False))
