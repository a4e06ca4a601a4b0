"""An OpenVINO IR's format and layers against the table of what each release reads."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from compatcheck._checks.operators.needs import Loader, check_needs
from compatcheck._checks.operators.support import Support
from compatcheck._checks.outcome import Outcome
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.operators import OperatorTable, operator_table
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.facts import Facts
from compatcheck._model.listing import some
from compatcheck._model.model_files import OpenvinoModel
from compatcheck._model.record import Fix

CONVERT_AGAIN = Fix(advice="Convert the model again, with the release of OpenVINO that will load it.")


def check_openvino_ir(model: OpenvinoModel, facts: Facts, index: Index) -> Outcome:
    table = operator_table(index, "openvino-ir")
    keys = layer_keys(table, model.layers)
    loader = openvino_loader({f"IR version {model.ir}": f"IR {model.ir}", **keys}, facts, index)
    outcome = check_needs(model.path, "file:openvino.ir", [loader])
    own = [kind for opset, kind in model.layers if opset and _opset_number(opset) is None]
    if not own:
        return outcome
    note = f"{model.path} has layers outside the opsets, which were not judged: {some(own)}."
    return replace(outcome, notes=(*outcome.notes, note))


def layer_keys(table: OperatorTable, layers: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The table's key for each layer that a release may lack, under the words for it, such as `MaxPool of opset14`.

    A layer of an opset that no examined release has gets a key that the table lacks.
    """
    spelled = {key.lower(): key for key in table.changes}
    newest = max(_opset_number(key.split()[0]) or 0 for key in table.changes)
    keys = {}
    for opset, kind in layers:
        key = f"{opset} {kind}"
        if key.lower() in spelled or (_opset_number(opset) or 0) > newest:
            keys[f"{kind} of {opset}"] = spelled.get(key.lower(), key)
    return keys


def openvino_loader(keys: dict[str, str], facts: Facts, index: Index) -> Loader:
    """OpenVINO against these keys of its table, each under the words for it."""
    table = operator_table(index, "openvino-ir")
    needs = {words: partial(table.state, key) for words, key in keys.items()}
    fact = Evaluator(facts, index.aliases).fact(table.subject)
    support = Support(table, fact, lambda release: all(has(release) for has in needs.values()))
    return Loader(table.label, support, needs, [*support.move(), CONVERT_AGAIN])


def _opset_number(opset: str) -> int | None:
    found = re.fullmatch(r"opset([0-9]{1,4})", opset)
    return int(found[1]) if found else None
