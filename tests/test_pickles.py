"""Pickles and joblib files. Those under corpus/pickles are real, and were loaded in the releases named here."""

import bz2
import gzip
import io
import lzma
import os
import pickle
import tomllib
import tracemalloc
import zlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck._inputs.models.formats import compression, pickle_contents, read_model_file
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.errors import InputError
from compatcheck_scrapers.pickles.study import Failure, Library, Sample, Study
from compatcheck_scrapers.pickles.table import table_text
from conftest import ROOT, record, write_data
from model_files import checkpoint

REAL = ROOT / "tests/corpus/pickles"
FILES = sorted(path.name for path in REAL.iterdir())
COMPRESSORS = {
    "plain": bytes,
    "zlib": zlib.compress,
    "gzip": gzip.compress,
    "gzip in parts": lambda data: gzip.compress(data[:100]) + gzip.compress(data[100:]),
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0),
}


class Model:
    def __init__(self, **state):
        vars(self).update(state)


class Pipeline(Model):
    pass


@pytest.fixture(scope="module")
def index():
    return open_index()


@pytest.fixture
def inspect(cli):
    def run(path, *clauses):
        return cli("inspect", path, "--format", "json", *(word for clause in clauses for word in ("--assume", clause)))

    return run


def write(name, data):
    Path(name).write_bytes(data)
    return Path(name)


def naming(*names):
    """A pickle of these classes, each given as `module name`."""
    return b"\x80\x02(" + "".join("c{}\n{}\n".format(*name.split()) for name in names).encode() + b"l."


def unpacked(name):
    with compression.unpacked(REAL / name) as stream:
        return stream.read()


def contents_of(data):
    return pickle_contents.read_contents(io.BufferedReader(io.BytesIO(data)), ["_sklearn_version"])


@pytest.mark.parametrize("method", COMPRESSORS)
@pytest.mark.parametrize("name", ["model.joblib", "model.SAV", "model"])
def test_compression_and_name_make_no_difference(index, tmp_path, method, name):
    path = write(tmp_path / name, COMPRESSORS[method](unpacked("sklearn-1.3.2-tree.joblib")))
    assert read_model_file(path, index).about("file:sklearn.writer").text == "1.3.2"


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("arrays")])
def test_joblibs_arrays_of_every_type_are_passed_over(inspect, name):
    report = inspect(REAL / name, "joblib ==1.1.1")
    assert "names Last of the script that wrote it" in " ".join(report.json["notes"])
    assert report.ids == ([] if "plain" in name else ["joblib/1-2-padded-arrays"])


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol_gives_the_classes_and_their_keys(index, tmp_path, protocol):
    model = Model(weights=bytes(200_000), text="é" * 200_000, _sklearn_version="1.5.2", more=[Model(inner={1, 2})])
    facts = read_model_file(write(tmp_path / "m.p", pickle.dumps(model, protocol)), index)
    assert {"test_pickles.model.inner", "test_pickles.model.text"} <= facts.about("file:pickle.holds").other_words
    assert facts.about("file:sklearn.writer").text == "1.5.2"


def test_a_record_can_ask_what_a_pickle_holds(cli, tmp_path):
    write_data(
        tmp_path / "ours", {"ours/old": record(["file:pickle.holds ==test_pickles.Model.old", "acme >=2"], "acme <2")}
    )
    for state, status in (({"old": 1}, 1), ({"new": 1}, 0)):
        path = write("m.pkl", pickle.dumps(1) + pickle.dumps(Model(**state)))
        assert cli("inspect", path, "--data", "ours", "--assume", "acme ==2.0").status == status


def test_a_pickle_is_never_run(inspect, tmp_path):
    class Mkdir:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    assert inspect(write("m.pkl", pickle.dumps(Mkdir()))).status == 0
    assert not (tmp_path / "made").exists()


def test_a_checkpoint_may_be_named_like_a_pickle(inspect):
    assert "a PyTorch checkpoint" in inspect(write("m.pkl", checkpoint({}))).json["notes"][0]


def test_a_folders_other_files_are_no_pickles(inspect, tmp_path):
    for name, data in {
        "LICENSE": b"copyright\nme\n",
        "a.gz": gzip.compress(b"a,b"),
        "b.sav": b"$FL2",
        "c.z": b"x\x9c",
    }.items():
        write(name, data)
    write("model", pickle.dumps(Model()))
    report = inspect(tmp_path).json
    assert (report["verdict"], sum("is a pickle" in note for note in report["notes"])) == ("no-known-issues", 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x04\x22\x4d\x18....", "unpack it with `lz4 -d`"),
        (b"ZF0x1a", "joblib before 0.10"),
        (b"a,b\n1,2\n", "no pickle"),
        (pickle.dumps(list(range(99)))[:-9], "truncated"),
        (gzip.compress(pickle.dumps(1), mtime=0)[:-8] + bytes(8), "damaged"),
    ],
)
def test_what_cannot_be_read_is_named(inspect, data, message):
    result = inspect(write("m.joblib", data))
    assert (result.status, message in result.err) == (2, True), result.err


@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [
        (compression, "MAX_UNPACKED_BYTES", 100_000),
        (pickle_contents, "MAX_STREAMED_OPCODES", 2),
        (pickle_contents, "MAX_NAMES", 2),
        (pickle_contents, "MAX_PENDING", 2),
    ],
)
def test_limits(inspect, monkeypatch, module, limit, value):
    monkeypatch.setattr(pickle_contents, "_STRETCH", 10)
    monkeypatch.setattr(module, limit, value)
    result = inspect(
        write("m.pkl.gz", gzip.compress(unpacked("sklearn-1.6.1-tree.pkl") + pickle.dumps(bytes(200_000))))
    )
    assert (result.status, "past a limit" in result.err) == (2, True)


def test_data_is_not_held_in_memory(index, tmp_path, monkeypatch):
    monkeypatch.setattr(pickle_contents, "_STRETCH", 10_000)
    model = Model(rows=[f"{row:200}" for row in range(40_000)], weights=bytes(20_000_000), _sklearn_version="1.5.2")
    path = write(tmp_path / "m.pkl", zlib.compress(pickle.dumps(model), 1))
    tracemalloc.start()
    facts = read_model_file(path, index)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (facts.about("file:sklearn.writer").text, peak < 6_000_000) == ("1.5.2", True)


@given(st.sampled_from(FILES), st.integers(1, 300))
def test_forgetting_the_data_loses_no_class_or_key(name, stretch):
    data = unpacked(name)
    whole = contents_of(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pickle_contents, "_STRETCH", stretch)
        skimmed = contents_of(data)
    assert (skimmed.names, skimmed.stamps) == (whole.names, whole.stamps)
    assert {key for key in whole.keys if key.endswith("_")} <= skimmed.keys


@given(st.sampled_from(FILES), st.sampled_from(list(COMPRESSORS)), st.data())
def test_a_truncated_file_is_refused(index, tmp_path_factory, name, method, data):
    whole = COMPRESSORS[method](unpacked(name))
    path = write(tmp_path_factory.getbasetemp() / "cut.pkl", whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(InputError):
        read_model_file(path, index)


@given(st.sampled_from(FILES), st.sampled_from(list(COMPRESSORS)), st.randoms(use_true_random=False))
def test_a_damaged_file_gives_facts_or_a_message(index, tmp_path_factory, name, method, random):
    path = tmp_path_factory.getbasetemp() / "damaged.pkl"
    for _ in range(5):
        data = bytearray(unpacked(name))
        for _ in range(random.randint(1, 3)):
            place = random.randrange(len(data))
            data[place : place + random.randint(0, 2)] = random.randbytes(random.randint(0, 2))
        try:
            said = read_model_file(write(path, COMPRESSORS[method](data)), index).notes[0]
        except InputError as error:
            said = str(error)
        assert said.startswith(str(path))


def test_a_name_that_no_table_has_is_looked_up_in_the_history(inspect):
    path = write(
        "m.pkl", naming("sklearn.ensemble.forest RandomForestClassifier", "networkx.classes.ordered OrderedGraph")
    )
    report = inspect(path, "scikit-learn ==1.5.2", "networkx ==3.2")
    assert sorted(finding["subjects"][0] for finding in report.json["findings"]) == ["networkx", "scikit-learn"]
    assert inspect(path, "scikit-learn ==0.21.3", "networkx ==2.8").ids == []


def test_the_users_own_classes_earn_a_note(inspect):
    report = inspect(
        write("m.pkl", naming("shop.features Cleaner", "copy_reg _reconstructor", "collections deque"))
    ).json
    assert (report["verdict"], report["notes"][1].startswith("m.pkl imports shop.features, which")) == (
        "no-known-issues",
        True,
    )


def test_a_library_that_is_not_installed_is_a_lead(cli, make_environment):
    python = make_environment({"numpy": "2.2.6"})
    report = cli(
        "inspect", write("m.pkl", naming("lightgbm.basic Booster")), "--python", python, "--format", "json"
    ).json
    assert [lead["title"] for lead in report["leads"]] == ["The pickle cannot be loaded without lightgbm"]


@pytest.mark.parametrize(
    ("name", "clause", "verdict", "said"),
    [
        ("sklearn-1.2.2-linear.pkl", "scikit-learn ==1.10.0", "no-known-issues", ""),
        ("sklearn-1.2.2-tree.pkl", "scikit-learn ==1.2.1", "no-known-issues", ""),
        ("sklearn-1.2.2-tree.pkl", "scikit-learn ==1.3.1", "broken", "has an incompatible dtype"),
        ("sklearn-1.2.2-tree.pkl", "scikit-learn >=1.4,<1.6", "broken", "has an incompatible dtype"),
        ("sklearn-1.2.2-tree.pkl", "scikit-learn >=1.2", "undecided", "may fail"),
        ("sklearn-1.2.2-tree.pkl", "scikit-learn ==1.99.0", "no-known-issues", "is not covered"),
        (
            "sklearn-1.3.2-tree.joblib",
            "scikit-learn ==1.5.2",
            "broken",
            "loads in scikit-learn 1.5.2, but fails in use",
        ),
        ("sklearn-1.6.1-tree.pkl", "scikit-learn ==1.3.2", "no-known-issues", ""),
        (
            "sklearn-1.6.1-tree.pkl",
            "scipy ==1.14.1",
            "no-known-issues",
            "no known failure with scikit-learn 1.3 to 1.9",
        ),
        ("sklearn-1.6.1-pipeline.joblib", "scikit-learn ==1.7.2", "no-known-issues", ""),
        ("sklearn-1.6.1-pipeline-named.pkl", "scikit-learn ==1.7.2", "broken", "_RemainderColsList"),
        ("numpy-2.2.6-protocol4.pkl", "numpy ==1.26.0", "broken", "numpy>=1.26.1"),
        ("numpy-2.2.6-protocol4.pkl", "numpy ==1.26.2", "no-known-issues", ""),
        ("numpy-2.2.6-protocol5.pkl", "numpy ==1.26.4", "broken", "numpy._core.numeric"),
        ("numpy-2.2.6-protocol5.pkl", "python ==3.7.16", "broken", "protocol 5"),
        ("pandas-1.5.3-frame.pkl", "pandas ==2.0.3", "at-risk", "only through pandas.read_pickle"),
        ("pandas-3.1.2-frame.pkl", "pandas ==2.3.3", "broken", "NotImplementedError"),
        ("pandas-3.1.2-frame.pkl", "pandas ==3.0.2", "no-known-issues", ""),
    ],
)
def test_the_verdict_follows_the_runs(inspect, name, clause, verdict, said):
    result = inspect(REAL / name, clause)
    assert (result.json["verdict"], said in result.out) == (verdict, True), result.out


def test_a_table_blames_the_step_and_its_key_and_not_the_pipeline():
    def sample(name, thing, **failures):
        return Sample(name, pickle.dumps(thing), ["1.0"], {"2.0": Failure(**failures)} if failures else {})

    fails = {"stage": "use", "error": "KeyError: 'old'", "through": ["test_pickles.Model", "test_pickles.Pipeline"]}
    samples = [
        sample("old", Model(old=1, size=1), **fails),
        sample("new", Model(size=1)),
        sample("nested", Pipeline(step=Model(old=1)), **fails),
    ]
    study = Study(["1.0", "2.0"], samples, ["test_pickles Model"], {"1.0": {}, "2.0": {"a.b c": "a.b"}})
    table = tomllib.loads(table_text(Library("acme", "test_pickles", {}, stamped=True), study))
    assert [(row["holds"], row.get("writers"), row["readers"]) for row in table["failures"]] == [
        ("a.b", None, "2.0"),
        ("test_pickles.Model with old", "1.0", "2.0"),
    ]
