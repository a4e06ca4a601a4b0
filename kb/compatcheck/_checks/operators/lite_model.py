"""A .tflite model's operators against the tables of TensorFlow Lite and LiteRT."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from packaging.version import Version

from compatcheck._checks.operators.needs import Loader, check_needs
from compatcheck._checks.operators.support import Support
from compatcheck._checks.outcome import Outcome
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.operators import OperatorTable, operator_table
from compatcheck._knowledge.releases import Releases
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.listing import some
from compatcheck._model.model_files import LiteModel
from compatcheck._model.record import Fix

_TABLES = {"tensorflow": "tflite", "tflite-runtime": "tflite", "ai-edge-litert": "litert"}
CONVERT_AGAIN = Fix(advice="Convert the model again, with a converter that is no newer than the runtime.")


@dataclass(frozen=True)
class Builtin:
    """One version of an operator. `key` is the operator in the tables, such as `3 CONV_2D`, or its code alone."""

    key: str
    version: int | None

    def is_in(self, table: OperatorTable, release: str) -> bool:
        first, _, last = table.state(self.key, release).partition("-")
        return bool(first) and (self.version is None or int(first) <= self.version <= int(last))

    def __str__(self) -> str:
        code, _, name = self.key.partition(" ")
        operator = name or f"operator number {code}"
        return f"version {self.version} of {operator}" if name and self.version else operator


def builtin_keys(index: Index) -> dict[str, str]:
    """Each operator's key in the tables, under its code and under its name."""
    keys = [key for table in set(_TABLES.values()) for key in operator_table(index, table).changes]
    return {word: key for key in keys for word in key.split()}


def check_lite_model(model: LiteModel, facts: Facts, index: Index) -> Outcome:
    keys = builtin_keys(index)
    builtins = [Builtin(keys.get(str(code), str(code)), version) for code, version in model.builtins]
    outcome = check_needs(model.path, "file:tflite.schema", lite_loaders(builtins, facts, index))
    return replace(outcome, notes=(*outcome.notes, *_custom_operators(model)))


def lite_loaders(builtins: Iterable[Builtin], facts: Facts, index: Index) -> list[Loader]:
    """tensorflow, tflite-runtime and ai-edge-litert, each against these operators."""
    evaluator, releases, wanted = Evaluator(facts, index.aliases), Releases(index, facts), list(builtins)
    supports = {}
    for name, table in ((name, operator_table(index, table)) for name, table in _TABLES.items()):
        if name == "tflite-runtime":
            table = _up_to(table, releases.listed(name)[-1])
        supports[name] = Support(table, evaluator.fact(name), partial(_has_all, wanted, table))
    return [
        Loader(
            name,
            support,
            {str(builtin): partial(builtin.is_in, support.table) for builtin in wanted},
            list(_fixes(support, supports["ai-edge-litert"])),
        )
        for name, support in supports.items()
    ]


def _up_to(table: OperatorTable, last: Version) -> OperatorTable:
    """The table without the releases after `last`."""
    kept = tuple(release for release in table.releases if Version(release) <= last)
    changes = {key: {at: state for at, state in own.items() if at in kept} for key, own in table.changes.items()}
    return replace(table, releases=kept, changes=changes)


def _has_all(builtins: list[Builtin], table: OperatorTable, release: str) -> bool:
    return all(builtin.is_in(table, release) for builtin in builtins)


def _fixes(support: Support, successor: Support) -> Iterator[Fix]:
    yield from support.move()
    if support is not successor and successor.having:
        releases = successor.in_words("ai-edge-litert")
        yield Fix(advice=f"Take `Interpreter` from `ai_edge_litert.interpreter`, in {releases}.")
    yield CONVERT_AGAIN


def _custom_operators(model: LiteModel) -> Iterator[str]:
    if model.custom:
        yield (
            f"{model.path} has custom operators, which were not judged: {some(model.custom)}. "
            "Most need a delegate or a library of their own; those named Flex... need TensorFlow's Flex delegate."
        )
