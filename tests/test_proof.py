"""Red needs proof: what the data may call broken, and the lab's commands that prove pairings and rank fixes."""

import datetime
import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import tomli_w

from compatcheck._knowledge.index.read import open_index
from compatcheck._knowledge.load import load_folder
from compatcheck._knowledge.published import publish
from compatcheck._model.evaluate import Evaluator
from compatcheck._model.pins import pinned_facts
from compatcheck._model.proof import is_red, red_rows
from compatcheck._model.record import Pairing
from conftest import ROOT, record, write_data
from stub_index import Stub, write_dated_index

PYTHON = f"3.{sys.version_info.minor}"
STRICT = {"red_needs_proof": True}
FAILS = record(["alpha <2", "beta >=3"], ["alpha >=2"])


def pairing(*rows):
    table = {"title": "They do not fit", "cause": "They go together.", "stage": "import", "strength": "required"}
    return {**table, "feature": "using it", "sources": ["https://example.org/table"], "rows": list(rows)}


def row(when, needs, **more):
    return {"when": when.split(" with "), "needs": [needs], **more}


def findings(cli, tmp_path, pins, *options):
    (tmp_path / "requirements.txt").write_text(pins.replace(" ", "\n"))
    return [(each["severity"], each["evidence"]) for each in cli("lock", "--format", "json", *options).json["findings"]]


@pytest.fixture(scope="module")
def bundled():
    return load_folder(ROOT / "data")


def test_nothing_bundled_is_broken_on_versions_alone_without_a_receipt(bundled, cli):
    listed = {each["id"]: each["severity"] for each in cli("search", "--format", "json").json["records"]}
    for each in filter(is_red, bundled.records):
        assert listed[each.id] == ("broken" if each.id in bundled.receipts else "at-risk")
    for table in open_index().entries():
        for claim, each in red_rows(table).items() if isinstance(table, Pairing) else ():
            assert (each.proof == "lacking") is (claim not in bundled.row_receipts.get(table.id, {}))


def test_the_bundled_pairings_agree_with_their_receipts(bundled):
    """A pair that was seen to import is not broken, and a pair that was proved to fail is."""
    index = open_index()
    for name, receipts in bundled.row_receipts.items():
        table = index.entry(name)
        for receipt in receipts.values():
            for run in receipt.runs:
                facts = pinned_facts(f"{package}=={version}" for package, version in run.versions.items())
                found = Evaluator(facts, index.aliases).evaluate([table])[0]
                assert [each.severity for each in found] == (["broken"] if run.outcome == "fails" else [])


@pytest.mark.parametrize(
    ("pins", "expected"),
    [
        ("torch==1.9.0 torchvision==0.3.0", "at-risk"),
        ("torch==2.5.1 torchvision==0.19.1", "at-risk"),
        ("torch==2.6.0 torchvision==0.19.1", "broken"),
        ("torch==2.12.1 torchvision==0.26.0", "broken"),
        ("torch==2.8.0 torchaudio==2.6.0", "broken"),
        ("torch==2.4.0 torchtext==0.18.0", "broken"),
        ("jax==0.4.20 jaxlib==0.4.30", "broken"),
        ("mmdet==3.3.0 mmcv==2.2.0", "broken"),
        ("transformers==4.44.0 tokenizers==0.21.0", "broken"),
    ],
)
def test_well_known_pairs(cli, tmp_path, pins, expected):
    assert findings(cli, tmp_path, pins)[0][0] == expected


@pytest.mark.parametrize("numba", ["0.57.1", "0.59.*", "0.60.0", "0.61.2", "0.66.0"])
def test_numba_beside_a_newer_numpy_is_one_finding(cli, tmp_path, numba):
    assert findings(cli, tmp_path, f"numba=={numba} numpy==2.5.0") == [("broken", "derived")]


def test_only_a_folder_that_demands_proof_is_lowered(cli, tmp_path):
    documents = {"pairings/ours": pairing(row("alpha ==1.*", "beta <3"))}
    ours = write_data(tmp_path / "ours", {"alpha/a": FAILS | {"signatures": ["beta has no gizmo"]}}, None, documents)
    assert findings(cli, tmp_path, "alpha==1 beta==3", "--data", ours) == [("broken", "reported")] * 2
    write_data(ours, {}, documents={"proving": STRICT})
    assert findings(cli, tmp_path, "alpha==1 beta==3", "--data", ours) == [("at-risk", "reported")] * 2
    assert "not proved" in cli("show", "pairings/ours", "--data", ours).out
    (tmp_path / "error.log").write_text("ImportError: beta has no gizmo")
    report = cli("diagnose", "error.log", "--lock", "requirements.txt", "--data", ours, "--format", "json").json
    assert (report["findings"][0]["id"], report["findings"][0]["severity"]) == ("alpha/a", "broken")


def test_a_proof_cannot_be_written_by_hand(cli, tmp_path):
    documents = {"pairings/ours": pairing(row("alpha ==1.*", "beta <3", proof="derived"))}
    ours = write_data(tmp_path / "ours", {"alpha/a": FAILS | {"proof": "derived"}}, None, documents)
    assert cli("lint", "--data", ours).out.count("only the lab's receipts say what is proved") == 2


def test_an_update_keeps_the_marks_in_a_form_that_release_0_1_accepts(bundled, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("compatcheck._system.locate.cache_folder", lambda: tmp_path / "cache")
    ours = write_data(tmp_path / "ours", {"alpha/a": FAILS}, documents={"proving": STRICT})
    whole = json.loads(publish(open_index([ours]))) | {"date": str(datetime.date.today())}
    assert '"proof"' not in json.dumps([whole["records"], whole["pairings"]])
    unproved = next(each.id for each in bundled.records if each.proof == "lacking")
    whole["records"] = [each for each in whole["records"] if each["id"] in ("alpha/a", unproved)]
    whole["pairings"] = [each for each in whole["pairings"] if each["id"] == "pairings/jax"]

    def after_update():
        (tmp_path / "records.json").write_text(json.dumps(whole))
        assert cli("update", "records.json").status == 0
        index = open_index()
        return [index.entry("alpha/a").proof, index.entry(unproved).proof, index.entry("pairings/jax").rows[-1].proof]

    assert after_update() == ["lacking", "lacking", "derived"]
    del whole["documents"]["marks"]  # as in a site that release 0.1.0 built
    assert after_update() == [None, "lacking", "derived"]


def test_a_receipt_outlives_a_new_order_of_fixes_but_not_a_new_fix(tmp_path):
    name = "pandas/numpy-2-abi"
    for folder, suffix in (("records", "toml"), ("lab", "json")):
        (tmp_path / folder / "pandas").mkdir(parents=True)
        shutil.copy(ROOT / f"data/{folder}/{name}.{suffix}", tmp_path / folder / "pandas")
    path = tmp_path / f"records/{name}.toml"
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    path.write_text(tomli_w.dumps(table | {"fixes": table["fixes"][::-1]}))
    contents = load_folder(tmp_path)
    assert contents.receipts[name].digest == contents.records[0].digest
    path.write_text(tomli_w.dumps(table | {"fixes": [*table["fixes"], {"require": ["numpy <1.20"]}]}))
    assert not load_folder(tmp_path).receipts


CHECKING = "import base\nLIMIT = {}\nif base.MAJOR >= LIMIT: raise ImportError('too new')"
RELEASES = {
    "base 1.0": Stub("2020-01-01", "MAJOR = 1\nold = 1"),
    "base 2.0": Stub("2021-01-01", "MAJOR = 2\nold = 1"),
    "base 3.0": Stub("2022-01-01", "MAJOR = 3"),
    "tool 1.0": Stub("2020-01-01", "from base import old"),
    "picky 1.0": Stub("2020-01-01", CHECKING.format(2)),
    "picky 1.1": Stub("2021-01-01", CHECKING.format(3)),
    "friend 1.0": Stub("2022-01-01", requires=("base>=3",)),
}


@pytest.fixture
def lab(cli, tmp_path, monkeypatch):
    """`compatcheck lab` on the folder `ours`, with an index that holds only `RELEASES`."""
    if os.name == "nt":
        pytest.skip("the lab runs on Linux and macOS")
    write_dated_index(tmp_path / "index", RELEASES)
    monkeypatch.setattr(os, "nice", lambda _: 0)
    monkeypatch.setattr("compatcheck._lab.tools.cache_folder", lambda: tmp_path / "cache")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    address = (tmp_path / "index").as_uri()
    variables = {"UV_DEFAULT_INDEX": address, "PIP_INDEX_URL": address}
    for name, value in {**variables, "UV_NO_CONFIG": "1", "PIP_CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(name, value)
    return lambda *arguments: cli("lab", *arguments, "--data", tmp_path / "ours")


def write_pairing(tmp_path, method, *rows):
    proving = STRICT | {"pairings": {"ours": {"pythons": [PYTHON], **method}}}
    return write_data(tmp_path / "ours", {}, documents={"proving": proving, "pairings/ours": pairing(*rows)})


def test_a_row_is_proved_by_runs_for_as_long_as_it_says_the_same(lab, cli, tmp_path):
    method, wide = {"imports": ["base", "tool"]}, row("tool ==1.*", "base ==1.*")
    ours = write_pairing(tmp_path, method, wide)
    result = lab("pairings")
    assert (result.status, "tool==1.0 base==2.0 can be imported" in result.out) == (1, True)
    write_pairing(tmp_path, method, row("tool ==1.* with base ==2.*", "base ==1.*", stage="use"), wide)
    assert lab("pairings").out == "tool ==1.* needs base ==1.*, except with base ==2.*: proved\n"
    assert findings(cli, tmp_path, "tool==1.0 base==3.0", "--data", ours) == [("broken", "reproduced")]
    assert findings(cli, tmp_path, "tool==1.0 base==2.0", "--data", ours) == [("at-risk", "reported")]
    assert "Nothing to prove" in lab("pairings").out
    write_pairing(tmp_path, method, wide)
    assert findings(cli, tmp_path, "tool==1.0 base==2.0", "--data", ours) == [("at-risk", "reported")]


def test_a_row_is_proved_by_the_check_in_the_releases_at_both_ends(lab, cli, tmp_path):
    check = {"files": ["picky/__init__.py"], "pattern": r"LIMIT = (?P<limit>\d+)\nif ", "accepts": "base <{limit}"}
    write_pairing(tmp_path, {"checks": [check]}, row("picky ==1.*", "base <2"))
    result = lab("pairings")
    assert (result.status, "picky==1.1 accepts more: base <3" in result.out) == (2, True)
    ours = write_pairing(tmp_path, {"checks": [check]}, row("picky ==1.*", "base <3"))
    assert lab("pairings").status == 0
    assert findings(cli, tmp_path, "picky==1.0 base==3.0", "--data", ours) == [("broken", "derived")]


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="compiles ELF libraries")
def test_a_row_is_proved_by_a_symbol_that_the_partner_lacks(lab, cli, tmp_path):
    def library(source):
        command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "built.so"]
        subprocess.run(command, input=source, text=True, check=True)
        return {"lib/code.so": (tmp_path / "built.so").read_bytes()}

    user = (
        "int core_a(), core_b(); int core_c() __attribute__((weak)); int f() { return core_a() + core_b() + core_c(); }"
    )
    sources = {
        "core 1.0": "int core_a, core_b, core_c;",
        "core 2.0": "int core_a, core_b, old_core_b;",
        "core 3.0": "int core_a;",
    }
    built = {name: Stub("2020-01-01", files=library(source)) for name, source in {**sources, "addon 1.0": user}.items()}
    write_dated_index(tmp_path / "index", built)
    method = {"linking": {"loads": ["lib/*.so"], "against": ["lib/*.so"], "symbols": "core_"}}
    write_pairing(tmp_path, method, row("addon ==1.*", "core <2"))
    assert "addon==1.0 core==2.0 needs a run" in lab("pairings").out
    ours = write_pairing(tmp_path, method, row("addon ==1.*", "core <3"))
    assert lab("pairings").status == 0
    [proved] = json.loads((ours / "lab/pairings/ours.json").read_text())["rows"]
    assert proved["readings"] == [{"release": "addon==1.0", "needs": {"core_b": "3.0"}}]


def test_a_first_fix_that_breaks_a_companion_is_reranked_or_qualified(lab, tmp_path):
    def checked(*fixes):
        table = record(["tool <2", "base >=3"]) | {"fixes": list(fixes)}
        proving = STRICT | {"companions": {"python": PYTHON, "packages": ["friend"]}}
        write_data(tmp_path / "ours", {"tool/old": table}, documents={"proving": proving})
        return lab("fixes")

    back, forward = {"require": ["base <3"]}, {"require": ["tool >=2"]}
    result = checked(back, forward)
    assert (result.status, "tool/old: base <3 breaks friend; put tool >=2 first" in result.out) == (1, True)
    assert checked(forward, back).status == 0
    assert checked(back | {"advice": "This takes friend back too."}).status == 0
