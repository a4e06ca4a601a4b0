"""`inspect` on the nodes of ONNX models."""

import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import compatcheck
from compatcheck._inputs.models.formats.onnx import messages, protobuf
from onnx_files import BOOL, DOUBLE, FLOAT, FLOAT16, INT64, Caller, function, graph, model, node, stored, value

RUNTIME = "onnxruntime ==1.20.1"
CONV = node("Conv", "y y", "z", "conv")


def simple(nodes, element=FLOAT, rank=4, **options):
    """A model with the input `x`. It states no type but that one."""
    return model(graph(nodes, [value("x", element, rank)], [value("z")]), **options)


def branches(condition):
    branch = graph([node("Conv", "x x", "w", "conv")], outputs=[value("w")])
    choice = node("If", f"{condition}", "z", "choice", then_branch=branch, else_branch=graph([], outputs=[value("x")]))
    return model(graph([choice], [value("x", DOUBLE, 4), value("given", BOOL, 0)], tensors=[stored("fixed", BOOL)]))


def calling(to):
    block = function("Block", "a", "z", [node("Cast", "a", "y", to=Caller("type")), CONV])
    return simple([node("own:Block", "x", "z", type=to)], domains=["own"], functions=[block])


def saved(contents, name="m.onnx"):
    Path(name).write_bytes(contents)
    return name


@pytest.fixture
def inspect(cli):
    def run(contents, *clauses, output="json"):
        assumed = [word for clause in clauses for word in ("--assume", clause)]
        return cli("inspect", saved(contents), *assumed, "--format", output)

    return run


@pytest.mark.parametrize(
    ("element", "verdict"), [(FLOAT, "no-known-issues"), (FLOAT16, "no-known-issues"), (DOUBLE, "broken")]
)
def test_a_type_is_followed_through_the_graph(inspect, element, verdict):
    nodes = [node("Cast", "x", "a", to=element), node("Transpose", "a", "b"), node("Add", "b b", "y"), CONV]
    assert inspect(simple(nodes, INT64), RUNTIME).json["verdict"] == verdict


def test_a_finding_names_the_node_and_the_way_out(inspect):
    result = inspect(simple([node("Identity", "x", "y"), CONV, node("Conv", "z z", "w")], DOUBLE), RUNTIME)
    (finding,) = result.json["findings"]
    assert (result.status, finding["id"]) == (1, "operators/onnxruntime/conv-double")
    assert finding["seen"] == {"onnxruntime": "1.20.1", "node": "conv and 1 more", "in": "m.onnx"}
    assert "No release from" in finding["cause"]
    assert result.json["plan"] is None
    assert "Cast from double to float" in result.json["steps"][0]


def test_the_plan_moves_to_the_first_release_that_runs_the_model(inspect):
    volume = simple([node("GridSample", "x x", "z")], rank=5, opset=16)
    report = inspect(volume, "onnxruntime ==1.16.3").json
    assert "5-D" in report["findings"][0]["title"]
    assert [pin.partition(",")[0] for pin in report["plan"]["install"]] == ["onnxruntime>=1.17"]
    assert inspect(volume, "onnxruntime ==1.17.3").json["verdict"] == "no-known-issues"
    assert inspect(volume, "onnxruntime >=1.12,<1.17").json["verdict"] == "broken"


def test_another_opset_is_offered(inspect):
    report = inspect(simple([node("Reshape", "x x", "z")], opset=19), "onnxruntime ==1.15.1").json
    assert "opset 7 to 18" in str(report["findings"][0]["fixes"])


@pytest.mark.parametrize(("condition", "verdict"), [("given", "broken"), ("fixed", "at-risk")])
def test_a_subgraph_sees_the_types_around_it(inspect, condition, verdict):
    report = inspect(branches(condition), RUNTIME).json
    assert report["verdict"] == verdict
    assert report["findings"][0]["seen"]["node"] == "conv in the then_branch of If choice"


def test_a_function_is_judged_as_it_is_called(inspect):
    assert inspect(calling(FLOAT), RUNTIME).json["verdict"] == "no-known-issues"
    assert inspect(calling(DOUBLE), RUNTIME).json["findings"][0]["seen"]["node"] == "conv in the function Block"
    assert "inline_local_functions" in inspect(calling(FLOAT), "openvino ==2024.6.0").json["steps"][0]


def test_what_follows_a_plugin_is_unknown(inspect):
    custom = simple([node("ai.onnx.contrib:Decode", "x", "y"), CONV], DOUBLE, domains=["ai.onnx.contrib"])
    report = inspect(custom, RUNTIME).json
    assert [(each["id"], each["severity"]) for each in report["findings"]] == [
        ("operators/onnxruntime/ai.onnx.contrib", "at-risk")
    ]
    assert "onnxruntime-extensions" in report["steps"][0]
    assert any("1 of the 2 nodes" in note for note in report["notes"])
    assert not inspect(custom, RUNTIME, "onnxruntime-extensions ==0.13.0").json["findings"]


def test_a_failure_that_another_runtime_or_provider_may_avoid_is_at_risk(inspect):
    flags = simple([node("Where", "x x x", "z")], BOOL)
    assert inspect(flags, RUNTIME).json["verdict"] == "broken"
    assert inspect(flags, RUNTIME, "openvino ==2024.6.0").json["verdict"] == "at-risk"
    assert inspect(flags, "onnxruntime-directml ==1.20.1").json["verdict"] == "at-risk"


def test_the_cuda_provider_fills_a_gap_of_the_cpu(inspect):
    report = inspect(simple([node("Identity", "x", "y"), CONV], DOUBLE), "onnxruntime-gpu ==1.20.1").json
    assert report["findings"] == []
    assert any("needs CUDAExecutionProvider" in note for note in report["notes"])


def test_a_release_that_the_table_lacks_is_not_covered(inspect):
    report = inspect(simple([node("Where", "x x x", "z")], BOOL), "onnxruntime ==9.0.0").json
    assert (report["verdict"], report["findings"]) == ("undecided", [])
    assert any("9.0.0 is not covered" in note for note in report["notes"])


def test_a_jetpack_gives_a_verdict_through_its_tensorrt(inspect):
    normalized = simple([node("LayerNormalization", "x x", "z")])
    report = inspect(normalized, "host:jetpack ==5.1.2").json
    assert (report["verdict"], report["plan"]) == ("at-risk", None)
    assert report["findings"][0]["title"] == "TensorRT 8.5 has no operator LayerNormalization"
    assert "TensorRT 8.6 and later" in report["steps"][0]
    assert "opset 16 or lower" in str(report["findings"][0]["fixes"])
    assert inspect(normalized, "host:jetpack ==6.2").json["verdict"] == "no-known-issues"


def test_with_no_runtime_the_oldest_of_each_is_given(inspect, cli):
    (lead,) = inspect(simple([node("LayerNormalization", "x x", "z")])).json["leads"]
    assert all(name in lead["title"] for name in ("onnxruntime 1.12", "OpenVINO 2022.3", "TensorRT 8.6"))
    options = shlex.split(lead["fixes"][0]["advice"].split("`")[-2])
    assert "NO KNOWN ISSUES" in cli("inspect", "m.onnx", *options).out


def test_each_model_of_a_folder_has_its_own_finding(cli):
    flags = simple([node("Where", "x x x", "z")], BOOL)
    report = cli(
        "inspect", saved(flags, "a.onnx"), saved(flags, "b.onnx"), "--assume", RUNTIME, "--format", "json"
    ).json
    assert [finding["seen"]["in"] for finding in report["findings"]] == ["a.onnx", "b.onnx"]


def test_a_report_has_no_internal_names_and_none_of_the_files_markup(inspect):
    hostile = simple([node("x`<b>:[a](b)", "x", "z", "\x1b[2J")], opset=21, ir=10)
    text = inspect(hostile, "onnxruntime ==1.17.1", output="text").out
    assert "IR version 10, onnxruntime 1.17.1" in text
    assert not any(part in text for part in ("file:", "<b>", "](b)", "\x1b"))


def nested(depth):
    inner = graph([])
    for _ in range(depth):
        inner = graph([node("If", "x", "z", then_branch=inner)])
    return model(inner)


def test_limits(inspect, monkeypatch):
    endless = function("F", "a", "z", [node("own:F", "a", "z")])
    assert inspect(nested(30)).status == 0
    for contents in (nested(50), simple([node("own:F", "x", "z")], functions=[endless])):
        assert "nested deeper than the limit" in inspect(contents).err
    for module, name in ((messages, "MAX_ITEMS"), (protobuf, "MAX_FIELDS")):
        with monkeypatch.context() as patch:
            patch.setattr(module, name, 50)
            assert "more than the limit of 50" in inspect(simple([CONV] * 60)).err


def test_a_long_tensor_and_a_long_list_are_passed_over(tmp_path):
    trees = node("ai.onnx.ml:TreeEnsembleRegressor", "w", "z", nodes_nodeids=list(range(5000)))
    path = saved(model(graph([trees], tensors=[stored("w", DOUBLE, 100, 100, size=80_000)])), tmp_path / "m.onnx")
    (only,) = compatcheck.read_path(path).models[0].nodes
    assert (only.inputs[0].type, only.inputs[0].rank, only.outputs[0].type) == ("tensor(double)", 2, "tensor(float)")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("nodes")


@pytest.mark.parametrize("sound", [branches("given"), calling(DOUBLE)], ids=["branches", "function"])
@given(data=st.data())
def test_damage_gives_a_report_or_a_refusal(scratch, sound, data):
    damaged = bytearray(sound)
    for place, byte in data.draw(st.lists(st.tuples(st.integers(0, len(sound) - 1), st.integers(0, 255)), max_size=3)):
        damaged[place] = byte
    try:
        said = repr(compatcheck.check(compatcheck.read_path(saved(damaged, scratch / "m.onnx")), assume=RUNTIME))
    except compatcheck.CompatcheckError as error:
        said = str(error)
    assert "m.onnx" in said
