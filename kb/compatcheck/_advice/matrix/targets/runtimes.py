"""A series of onnxruntime, OpenVINO or TensorRT as a target."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from packaging.version import Version

from compatcheck._advice.matrix.partners import pairing_named
from compatcheck._advice.matrix.targets.exports import conversions, onnx_exports
from compatcheck._advice.matrix.targets.target import Component, Limit, Target
from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.releases import PYTHONS, Releases
from compatcheck._model.clause import parse_clause, version_range
from compatcheck._model.facts import Fact, Facts
from compatcheck._model.listing import first_to_last
from compatcheck._model.record import Pairing

if TYPE_CHECKING:
    from compatcheck._knowledge.shapes.targets import TargetsFile

_UNKNOWN = Limit("unknown")


def onnxruntime_target(series: str, index: Index) -> Target:
    runtime, gpu = Fact.series("onnxruntime", series), Fact.series("onnxruntime-gpu", series)
    pairings = [pairing_named(f"onnxruntime-{name}", index) for name in ("opset", "ir")]
    opset, ir = (_highest_loaded(runtime, pairing) for pairing in pairings)
    defaults = index.document("builds")["packages"]["onnxruntime"]["defaults"]
    rows = [row for row in defaults if gpu.satisfies(parse_clause(row["when"][0]))]
    built_for = {
        key: value
        for row in [*rows, *index.rows_about("onnxruntime-cuda", gpu), *index.rows_about("onnxruntime-tensorrt", gpu)]
        for key, value in row.items()
    }
    components = (
        Component("CUDA", built_for.get("cuda"), "for onnxruntime-gpu"),
        Component("cuDNN", built_for.get("cudnn"), "for onnxruntime-gpu"),
        Component("TensorRT", built_for.get("tensorrt"), "for its TensorRT provider"),
        _python_of_wheels(runtime, index),
    )
    sources = (*pairings[0].sources, *index.document("scraped/onnxruntime-cuda")["sources"])
    exports = tuple(onnx_exports(opset, ir, index))
    return Target("onnxruntime", series, f"onnxruntime =={series}.*", opset, ir, components, exports, sources)


def _highest_loaded(runtime: Fact, pairing: Pairing) -> Limit:
    """The highest value whose row the runtime meets. A later one may load too if the table ends there."""
    met = {
        int(str(parse_clause(row.when[0]).boundaries[0])): runtime.satisfies(parse_clause(row.needs[0]))
        for row in pairing.rows
    }
    highest = max((value for value, loads in met.items() if loads), default=None)
    if highest is None:
        return _UNKNOWN
    return Limit("exact" if met.get(highest + 1) is False else "at-least", highest)


def openvino_target(series: str, index: Index) -> Target:
    targets: TargetsFile = index.document("targets")
    runtime, table = Fact.series("openvino", series), targets["openvino"]
    ran = [row["highest"] for row in table["opsets"] if Version(series) in version_range(row["releases"])]
    remark = "OpenVINO refuses no opset as such; a model of common layers gave right results up to this one."
    opset = Limit("at-least", ran[0], remark) if ran else _UNKNOWN
    ir = Limit("unchecked") if ran else _UNKNOWN
    exports = (*onnx_exports(opset, ir, index), *conversions(runtime, table["calls"])) if ran else ()
    components = (_python_of_wheels(runtime, index),)
    return Target("OpenVINO", series, f"openvino =={series}.*", opset, ir, components, exports, ())


def tensorrt_target(series: str, index: Index) -> Target:
    targets: TargetsFile = index.document("targets")
    runtime, table = Fact.series("tensorrt", series), targets["tensorrt"]
    row = next((row for row in table["releases"] if row["series"] == series), None) or {"series": series}
    pythons = [python for python in PYTHONS if "python" in row and Version(python) in version_range(row["python"])]
    components = (
        Component("CUDA", row.get("cuda"), "as NVIDIA recommends"),
        Component("cuDNN", row.get("cudnn"), "as NVIDIA recommends"),
        _python(pythons),
    )
    pairing = pairing_named("tensorrt-opset", index)
    opset = _highest_parsed(runtime, pairing)
    ir = Limit("unchecked") if opset.highest else _UNKNOWN
    exports = (*onnx_exports(opset, ir, index), *conversions(runtime, table["calls"]))
    sources = (*pairing.sources, *table["sources"])
    return Target("TensorRT", series, f"tensorrt =={series}.*", opset, ir, components, exports, sources)


def _highest_parsed(runtime: Fact, pairing: Pairing) -> Limit:
    """What NVIDIA states for this series, or failing that for the nearest before it."""
    limits = {parse_clause(row.when[0]): int(str(parse_clause(row.needs[0]).boundaries[0])) for row in pairing.rows}
    if stated := [highest for releases, highest in limits.items() if runtime.satisfies(releases)]:
        return Limit("exact", stated[0])
    starts = {releases.boundaries[0]: highest for releases, highest in limits.items()}
    earlier = max((start for start in starts if start < Version(runtime.text)), default=None)
    if earlier is None:
        return _UNKNOWN
    remark = f"That is the limit of TensorRT {earlier}; that of {runtime.text} is not known."
    return Limit("at-least", starts[earlier], remark)


def _python_of_wheels(runtime: Fact, index: Index) -> Component:
    def has_wheel(python: str) -> bool:
        releases = Releases(index, Facts("").updated([Fact.series("python", python)]))
        return any(release in runtime.versions for release in releases.installable(runtime.subject))

    return _python([python for python in PYTHONS if has_wheel(python)])


def _python(pythons: Sequence[str]) -> Component:
    span = first_to_last(pythons)
    return Component("Python", span or None, "wheels for Linux on x86-64")
