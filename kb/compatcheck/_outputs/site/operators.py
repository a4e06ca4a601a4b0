"""The operator tables as people look things up in them: by model format, then by operator, then by runtime."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from packaging.version import Version

from compatcheck._checks.operators.forms import ALTERNATIVE, refusals_key, trait_in_words
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.operators import OperatorTable, operator_table
from compatcheck._model.listing import first_to_last

Support = dict[str, list[str | None]]
"""For each operator and each release of a table: None if it is lacking, and otherwise its limits in words, if any."""

_OpsetRange = tuple[int, int | None]


@dataclass(frozen=True)
class Change:
    """The operators that a release has and the one examined `before` it lacks, and the other way round."""

    release: str
    before: str | None
    count: int
    added: list[str]
    dropped: list[str]


@dataclass(frozen=True)
class Column:
    table: OperatorTable
    support: Support

    def stretches(self, operator: str) -> list[tuple[str, str]]:
        """The runs of releases that have the operator within the same limits, newest first, each with those limits.

        The ends of the table are not named, as they would read as the operator's arrival or removal.
        """
        found = []
        states = zip(self.table.releases, self.support.get(operator, ()), strict=False)
        for limits, run in itertools.groupby(states, key=lambda pair: pair[1]):
            releases = [release for release, _ in run]
            if limits is not None:
                found.append((self._span(releases[0], releases[-1]), limits))
        return found[::-1]

    def _span(self, first: str, last: str) -> str:
        is_oldest, is_newest = first == self.table.releases[0], last == self.table.releases[-1]
        if is_newest:
            return "all" if is_oldest else f"from {first}"
        return f"up to {last}" if is_oldest else first_to_last([first, last])

    def change_in(self, series: str) -> Change | None:
        """What the last examined release of a series changed. None if none of the series was examined."""
        releases = self.table.releases
        places = [place for place, release in enumerate(releases) if series_of(release) == series]
        if not places:
            return None
        now = self._operators_at(places[-1])
        if places[0] == 0:
            return Change(releases[places[-1]], None, len(now), [], [])
        then = self._operators_at(places[0] - 1)
        return Change(releases[places[-1]], releases[places[0] - 1], len(now), sorted(now - then), sorted(then - now))

    def _operators_at(self, place: int) -> set[str]:
        return {operator for operator, states in self.support.items() if states[place] is not None}


@dataclass(frozen=True)
class OperatorsPage:
    """`kind` is what its rows are, in the plural, and `example` is one of them."""

    name: str
    kind: str
    example: str
    columns: list[Column]

    @property
    def title(self) -> str:
        return f"{self.kind}, by release"

    @cached_property
    def operators(self) -> list[str]:
        """Those that some release has. The ones without a domain come first."""
        names = {
            name
            for column in self.columns
            for name, states in column.support.items()
            if any(state is not None for state in states)
        }
        return sorted(names, key=lambda name: (":" in name, name.lower(), name))


def operators_pages(index: Index) -> list[OperatorsPage]:
    def column(name: str, read: Callable[[OperatorTable], Support]) -> Column:
        table = operator_table(index, name)
        return Column(table, read(table))

    onnx = [
        column("onnxruntime", _versioned),
        column("onnxruntime-cuda", _cuda_kernels),
        column("tensorrt", _tensorrt_importers),
        column("openvino", _versioned),
    ]
    torch = [
        column("torch-onnx", lambda table: _worded(table, _oldest_opset)),
        column("onnxscript", _present),
        column("coremltools", _core_ml_from_torch),
    ]
    lite = [column("litert", _lite_versions), column("tflite", _lite_versions)]
    return [
        OperatorsPage("onnx", "ONNX operators", "GridSample", onnx),
        OperatorsPage("torch", "PyTorch operators", "scaled_dot_product_attention", torch),
        OperatorsPage("tflite", "TensorFlow Lite operators", "FULLY_CONNECTED", lite),
        OperatorsPage("openvino", "OpenVINO IR layers", "MaxPool", [column("openvino-ir", _ir_layers)]),
        OperatorsPage("tensorflow", "TensorFlow operators", "Einsum", [column("coremltools", _core_ml_from_tf)]),
    ]


def series_of(release: str) -> str:
    return f"{Version(release).major}.{Version(release).minor}"


def _states(table: OperatorTable, key: str) -> list[str]:
    """The key's state in each release."""
    changes = table.changes.get(key, {})
    return list(itertools.accumulate(table.releases, lambda last, now: changes.get(now, last), initial=""))[1:]


def _worded(table: OperatorTable, limits: Callable[[str], str]) -> Support:
    return {key: [limits(state) if state else None for state in _states(table, key)] for key in table.changes}


def _present(table: OperatorTable) -> Support:
    return _worded(table, lambda _: "")


def _versioned(table: OperatorTable) -> Support:
    """For a table with a key such as `Conv-11` for each version of an operator that works."""
    operators = (key for key in table.changes if " " not in key and not re.search(r"-\d+$", key))
    return {operator: list(_version_limits(table, operator)) for operator in operators}


def _version_limits(table: OperatorTable, operator: str) -> Iterator[str | None]:
    listed = _states(table, operator)
    keys = {since: f"{operator}-{since}" for state in listed for since in state.split()}
    works = {since: _states(table, key) for since, key in keys.items()}
    refuses = {since: _states(table, refusals_key(key)) for since, key in keys.items()}
    for place, state in enumerate(listed):
        by_refusal: dict[str, list[_OpsetRange]] = {}
        for since, following in itertools.zip_longest(state.split(), state.split()[1:]):
            if works[since][place]:
                opsets = int(since), int(following) - 1 if following else None
                by_refusal.setdefault(refuses[since][place], []).append(opsets)
        if len(by_refusal) > 1:
            refusals = (_with_refusals(f"in {_opsets(opsets)}", rules) for rules, opsets in by_refusal.items() if rules)
            yield "; ".join(filter(None, [_opsets(itertools.chain(*by_refusal.values())), *refusals]))
        else:
            yield next((_with_refusals(_opsets(opsets), rules) for rules, opsets in by_refusal.items()), None)


def _with_refusals(opsets: str, rules: str) -> str:
    """`opset 16 to 19, not with 5-D input`."""
    if not rules:
        return opsets
    forms = (
        " and ".join(trait_in_words(*trait.split("=", 1)) for trait in rule.split())
        for rule in rules.split(ALTERNATIVE)
    )
    return ", ".join(filter(None, [opsets, f"not with {', or '.join(forms)}"]))


def _cuda_kernels(table: OperatorTable) -> Support:
    def limits(state: str) -> str:
        found = re.findall(r"(?:^|; )(\d+)(?:\+|-(\d+))", state)
        return _opsets((int(low), int(high) if high else None) for low, high in found)

    return _worded(table, limits)


def _opsets(ranges: Iterable[_OpsetRange]) -> str:
    """`opset 6 to 10, 13 and up`; empty for every opset."""
    merged: list[_OpsetRange] = []
    for low, high in sorted(ranges, key=lambda each: each[0]):
        if merged and ((reach := merged[-1][1]) is None or low <= reach + 1):
            merged[-1] = merged[-1][0], None if reach is None or high is None else max(reach, high)
        else:
            merged.append((low, high))
    return "" if merged == [(1, None)] else "opset " + ", ".join(map(_opset_range, merged))


def _opset_range(opsets: _OpsetRange) -> str:
    low, high = opsets
    if high is None:
        return f"{low} and up"
    return first_to_last([low, high])


def _tensorrt_importers(table: OperatorTable) -> Support:
    support = _worded(table, lambda state: "as a plugin" if state == "plugin" else "")
    return {name: states for name, states in support.items() if name != "LocalFunctionImporter"}


def _oldest_opset(state: str) -> str:
    return "" if state == "9" else f"opset {state} and up"


def _core_ml_from_torch(table: OperatorTable) -> Support:
    """Under torch's own names. A key with `*` is a rule, and no operator."""
    support = _under("torch:", table)
    return {name if "::" in name else f"aten::{name}": states for name, states in support.items() if "*" not in name}


def _core_ml_from_tf(table: OperatorTable) -> Support:
    return _under("tf:", table)


def _under(prefix: str, table: OperatorTable) -> Support:
    return {key.removeprefix(prefix): states for key, states in _present(table).items() if key.startswith(prefix)}


def _lite_versions(table: OperatorTable) -> Support:
    def limits(state: str) -> str:
        return f"version {first_to_last(state.split('-'))}"

    return {key.partition(" ")[2]: states for key, states in _worded(table, limits).items()}


def _ir_layers(table: OperatorTable) -> Support:
    return {re.sub(r"(opset\d+) (.*)", r"\2 of \1", key): states for key, states in _present(table).items()}
