"""Whether a module, or a name in one, exists: by the files where they can tell, and else by records and history."""

from __future__ import annotations

import os
import re
import sys
from typing import NamedTuple

from compatcheck._checks.code.excuses import Excuses
from compatcheck._checks.code.faults import Lack, LackKind
from compatcheck._checks.code.modules import Module, Modules
from compatcheck._checks.names.lacking import NameJudge
from compatcheck._inputs.source.steps import Summary
from compatcheck._knowledge.history import Kind, library_of
from compatcheck._knowledge.modules import providers
from compatcheck._knowledge.naming import recorded_names, records_naming
from compatcheck._model.facts import Certainty, Truth

_ENTERS_ANY_MODULE = re.compile(r"modules\[\w+\] *=[^=]")
_LACKING: dict[Kind, LackKind] = {"package": "module", "module": "name", "def": "keyword"}


class Named(NamedTuple):
    """Something of which only the name is known, as the code spells it. `module` is the last module on the way."""

    dotted: str
    module: Module


class Lookup:
    def __init__(self, modules: Modules, excuses: Excuses) -> None:
        self._modules, self._excuses = modules, excuses
        self._index, self._evaluator = modules.index, modules.evaluator
        self._judge = NameJudge(self._index, self._evaluator)
        self._recorded = recorded_names(self._index)
        libraries = self._index.document("api-libraries")["libraries"]
        self._imported_for_history = {name for name, line in libraries.items() if line.get("run")}
        self._answers: dict[tuple[str, str], Lack | bool | None] = {}
        self._not_found: dict[str, Lack | None] = {}

    def submodule(self, parent: Module | None, name: str) -> Module | Lack | None:
        """What importing a module gives, once its parent is imported. None if that cannot be told."""
        module = self._modules.find(name)
        if module and (module.origin == "own" or (module.place and module.origin == "installed")):
            return module
        if module and module.place and not self._modules.is_other_python:
            return module
        if name not in self._not_found:
            self._not_found[name] = self._module_lack(parent, name, module)
        lack = self._not_found[name]
        if lack and not self._excuses.for_module(name):
            return lack
        if module is None and parent and parent.origin != "own":
            return Module(name, None, parent.origin, parent.distribution)
        if module is None and parent is None and not lack and not self._modules.installation:
            return Module(name, None, "installed")
        return module

    def _module_lack(self, parent: Module | None, name: str, module: Module | None) -> Lack | None:
        owner, _, last = name.rpartition(".")
        if parent and parent.origin == "own":
            return Lack("module", owner, last, None) if self._lists_its_submodules(parent) else None
        if parent and self._is_unseen(parent):
            return None
        if known := self._by_record("module", owner, last):
            return known
        if module:
            return self._by_history(self._modules.library_of(module), "package", owner, last)
        if parent is None or (parent.place and parent.place.kind == "namespace"):
            return self._absent(name, parent)
        if self._lists_its_submodules(parent):
            return Lack("module", owner, last, parent.distribution)
        return self._by_history(self._modules.library_of(parent), "package", owner, last)

    def _is_unseen(self, module: Module) -> bool:
        """Whether a module is installed, and yet made as the code runs. A history can know it only by its stubs."""
        is_listed = module.source or (module.place and module.place.kind == "namespace")
        return not is_listed and self._modules.has_files(module.distribution or "")

    def _lists_its_submodules(self, parent: Module) -> bool:
        """Whether a package has no submodules but the files in its folders."""
        if parent.place and parent.place.kind == "namespace":
            return True
        summary = self._modules.summary(parent)
        replaced = summary.openness == "lazy" and "__getattr__" not in summary.names and not summary.declared
        if not parent.source or summary.unread or replaced or summary.meddles & {"sys.modules", "__path__"}:
            return False
        package = self._modules.find(parent.name.rpartition(".")[0]) if "." in parent.name else None
        return bool(parent.place and parent.place.folders) or not package or self._lists_its_submodules(package)

    def _absent(self, name: str, namespace: Module | None) -> Lack | None:
        """Why a distribution's outermost module is not there, if it surely is not."""
        owner, _, last = name.rpartition(".")
        facts, known = self._evaluator.facts, providers(self._index, name)
        in_python = self._by_history("python", "package", owner, last)
        if in_python and not any(facts.about(each).present for each in known):
            # setuptools supplies distutils, by a hook that cannot be seen without its files.
            return in_python
        if self._judge.history_of("python", "package", owner, last) and not self._modules.sees_standard_library:
            return None
        if present := [each for each in known if facts.about(each).present]:
            return Lack("module", owner, last, present[0])
        if known and all(facts.about(each).is_absent for each in known):
            return Lack("module", owner, last, None, "providers")
        if not facts.complete:
            return self._by_history(library_of(self._index, name), "package", owner, last) if known else None
        sees_all = self._modules.installation and all(
            map(self._modules.has_files, self._modules.installation.distributions)
        )
        platform_module = not owner and last in sys.stdlib_module_names and not self._modules.sees_standard_library
        return Lack("module", owner, last, None) if sees_all and not platform_module else None

    def attribute(self, value: object, name: str) -> Lack | bool | None:
        """True if a module is sure to have an attribute, a lack if it has not, and None if that cannot be told."""
        if not isinstance(value, Module | Named):
            return None
        owner = value.name if isinstance(value, Module) else value.dotted
        if (owner, name) not in self._answers:
            self._answers[owner, name] = self._attribute(value, owner, name)
        answer = self._answers[owner, name]
        if isinstance(answer, Lack) and self._excuses.for_name(owner, name):
            answer = self._answers[owner, name] = None
        return answer

    def _attribute(self, value: Module | Named, owner: str, name: str) -> Lack | bool | None:
        module = value.module if isinstance(value, Named) else value
        if name.startswith("__") and name != "__version__":
            return True
        if module.origin != "own" and (recorded := self._by_record("name", owner, name)):
            return recorded
        if module.place is None and self._is_unseen(module):
            return None
        if module.origin == "standard" or module.place is None:
            return self._by_history(self._modules.library_of(module), "module", owner, name)
        held = self.holds(module, name) if module is value else None
        if held is False and not self._modules.find(f"{owner}.{name}"):
            return Lack("name", owner, name, module.distribution)
        if held is not None or self._modules.find(f"{owner}.{name}"):
            return True
        # A history that was read from source knows no more than these files do.
        library = self._modules.library_of(module)
        if library in self._imported_for_history and (lack := self._by_history(library, "module", owner, name)):
            return lack
        if module is value and self._is_searchable(module) and not self._excuses.package_mentions(module, name):
            return Lack("name", owner, name, module.distribution)
        return None

    def holds(self, module: Module, name: str) -> Truth:
        """Whether a module's own code, or a star import of its, may bind a name. Its submodules do not count."""
        if module.place and module.place.kind == "namespace":
            return False
        summary = self._modules.summary(module)
        if name in summary.names:
            return True
        starred = self._starred(module, name, {module})
        if starred is not False:
            return starred
        if summary.openness != "closed" or not module.source:
            return None
        # A helper may bind a name that it is given as text.
        text = "" if "__getattr__" in summary.names else self._excuses.text(module.source)
        if f'"{name}"' in text or f"'{name}'" in text:
            return None
        # A helper may be given `__name__`, and enter another module under it.
        return None if "__name__" in text and _ENTERS_ANY_MODULE.search(text) else False

    def may_star(self, module: Module, name: str) -> bool:
        """Whether one of a module's star imports is known to bring a name."""
        return self._starred(module, name, {module}) is True

    def _starred(self, module: Module, name: str, seen: set[Module]) -> Truth:
        answer: Truth = False
        for level, target in self._modules.summary(module).stars:
            source = self._modules.find(module.absolute(level, target) or "")
            if source in seen:
                continue
            brought = self.brings(source, name, seen) if source else None
            if brought:
                return True
            answer = None if brought is None else answer
        return answer

    def brings(self, source: Module, name: str, seen: set[Module]) -> Truth:
        """Whether `from source import *` may bind a name. Decorators add to `__all__`, so that never rules one out."""
        seen.add(source)
        summary = self._modules.summary(source)
        if name in summary.names:
            return True
        if summary.exported:
            return False
        if source.place and source.place.folders and self._modules.find(f"{source.name}.{name}"):
            return True
        starred = self._starred(source, name, seen)
        return None if starred is False and summary.openness != "closed" else starred

    def _is_searchable(self, module: Module) -> bool:
        """Whether a module is a lazy loader that lists its names, and takes them from its own package alone."""
        summary = self._modules.summary(module)
        if summary.openness != "lazy" or not self._declares_its_names(module, summary):
            return False
        drawn_on = (self._modules.find(name.partition(".")[0]) for name in summary.forwards)
        if any(other and other.top != module.top and other.origin != "standard" for other in drawn_on):
            return False
        return all(level or target.partition(".")[0] == module.top for level, target in summary.stars)

    def _declares_its_names(self, module: Module, summary: Summary) -> bool:
        folder, file = os.path.split(module.source or "")
        listed = bool(summary.exported) and "__getattr__" in summary.names
        return bool(summary.declared) or listed or f"{file}i" in self._modules.disk.listing(folder)

    def keyword(self, callee: Named, keyword: str) -> Lack | None:
        """A keyword argument that a record or the history says is refused."""
        if recorded := self._by_record("keyword", callee.dotted, keyword):
            return recorded
        if callee.module.place and callee.module.origin != "standard":
            return None
        library, last = self._modules.library_of(callee.module), callee.dotted.rpartition(".")[2]
        for owner in (last, f"{last}.__init__"):
            # The history knows a function by its name alone, and another of that name may be meant.
            if lack := self._by_history(library, "def", owner, keyword):
                certainty: Certainty = "likely" if lack.certainty == "sure" else lack.certainty
                return lack._replace(owner=callee.dotted, certainty=certainty)
        return None

    def _by_record(self, kind: LackKind, owner: str, name: str) -> Lack | None:
        lack = Lack(kind, owner, name, None, "record")
        if lack.dotted not in self._recorded:
            return None
        for record in records_naming(self._index, lack.dotted):
            answers = {text: self._evaluator.holds_all([text]) for text in record.when}
            undecided = [text for text, holds in answers.items() if holds is None]
            if record.when and False not in answers.values() and all(map(self._judge.would_hold, undecided)):
                library = self._evaluator.fact(record.clauses[0].subject).subject
                return lack._replace(library=library, certainty="open" if undecided else "sure", record=record.id)
        return None

    def _by_history(self, library: str | None, kind: Kind, owner: str, name: str) -> Lack | None:
        certainty = self._judge.lacks(library, kind, owner, name) if library else None
        if not library or not certainty:
            return None
        if certainty == "sure" and "._" in owner and library not in self._imported_for_history:
            # It may be compiled, and a stub often lists a name some releases late.
            history = self._judge.history_of(library, kind, owner, name)
            certainty = "sure" if history and history.present and history.present[-1].end else "likely"
        distribution = self._evaluator.fact(library).subject
        return Lack(_LACKING[kind], owner, name, distribution, "history", certainty)
