"""The lab, with real uv, pip and Python, against a registry of tiny packages that the tests serve themselves."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import tomllib
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from compatcheck._knowledge import published
from compatcheck._knowledge.index.read import open_index
from compatcheck._lab import trials
from compatcheck._lab.screen.reading import Removal, Use
from compatcheck._lab.screen.stretches import stretches_of
from compatcheck._model.bisection import bisect_releases
from compatcheck._system.uv import find_python
from conftest import ROOT
from json_registry import json_registry

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the lab runs on Linux and macOS")

PYTHON = f"3.{sys.version_info.minor}"
NEXT_PYTHON = f"3.{sys.version_info.minor + 1}"

# `tool` imports a name from 1.1 to 1.2 that `base` 2.0 removed; `tool` 3.0 calls one that `base` 2.0 added.
PACKAGES = {
    "base": {
        "1.0": ("2020-01-01", "old = 1"),
        "1.1": ("2021-01-01", "old = 1"),
        "2.0": ("2022-01-01", "new = 1"),
        "2.1": ("2023-01-01", "new = 1"),
    },
    "tool": {
        "1.0": ("2020-01-01", "def use(): pass"),
        "1.1": ("2020-09-01", "from base import old\ndef use(): pass"),
        "1.2": ("2021-01-01", "from base import old\ndef use(): pass"),
        "2.0": ("2022-06-01", "def use(): pass"),
        "3.0": ("2023-06-01", "import base\ndef use(): base.new"),
    },
    # Its cure needs the next Python.
    "late": {"1.0": ("2021-01-01", "from base import old"), "2.0": ("2023-01-01", "")},
    "bystander": {"1.0": ("2020-01-01", ""), "2.0": ("2022-01-01", "")},
    # These stand for a library that has a history, and for a package that is screened against it.
    "numpy": {"1.26.4": ("2024-02-05", "unicode_ = float_ = 1"), "2.0.0": ("2024-06-16", "")},
    "reader": {
        "0.9": ("2020-06-01", ""),
        "1.0": ("2021-01-01", "from numpy import float_"),
        "1.1": ("2022-01-01", "from numpy import float_"),
        "1.2": ("2024-03-01", "from numpy import unicode_"),
        "1.3": ("2024-07-01", "try:\n    from numpy import unicode_\nexcept ImportError:\n    pass"),
    },
}

RECORD = f"""
title = "tool 1.1 and 1.2 cannot be imported with base 2"
cause = "base 2 removed a name."
stage = "import"
when = ["tool >=1.1,<2", "base >=2"]
signatures = ["cannot import name 'old' from 'base'"]
fixes = [{{ require = ["tool >=2"] }}, {{ require = ["base <2"] }}]
[reproducer]
python = "{PYTHON}"
script = "import tool"
fails = [["tool==1.2", "base==2.0"]]
"""

SURVEY = f"""
core = ["bystander", "base"]
seasons = [
  {{ python = "{PYTHON}", day = 2020-06-01, releases = true }},
  {{ python = "{PYTHON}", day = 2021-06-01, releases = true, libraries = true }},
  {{ python = "{PYTHON}", releases = true }},
]
packages.tool = {{ module = "tool", feature = "using it", use = "tool.use()" }}
packages.base = {{ module = "base", feature = "using it", use = "base.never_there" }}
"""


def wheel(name, version):
    requires = "Requires-Dist: base\nRequires-Dist: bystander\n" if name == "tool" else ""
    files = {
        f"{name}/__init__.py": PACKAGES[name][version][1],
        f"{name}-{version}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
        f"{name}-{version}.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{name}-{version}.dist-info/RECORD"] = "".join(f"{path},,{len(text)}\n" for path, text in files.items())
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    """Its address, and a lab folder that the tests share as runs on one machine do."""
    with json_registry(PACKAGES, wheel, {("late", "2.0"): f">={NEXT_PYTHON}"}) as address:
        yield address, tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def _keep_priority(monkeypatch):
    monkeypatch.setattr(os, "nice", lambda _: 0)


@pytest.fixture
def lab(cli, registry, monkeypatch):
    """`compatcheck lab`, which sees only the registry above. The index of records stays where it is."""
    address, cache = registry
    monkeypatch.setattr("compatcheck._lab.tools.cache_folder", lambda: cache)
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    variables = {"UV_DEFAULT_INDEX": address, "PIP_INDEX_URL": address, "NO_PROXY": "127.0.0.1"}
    for name, value in {**variables, "UV_NO_CONFIG": "1", "PIP_CONFIG_FILE": os.devnull}.items():
        monkeypatch.setenv(name, value)
    return lambda *arguments: cli("lab", *arguments)


@pytest.fixture
def data(tmp_path):
    """A data folder that holds the record `tool/old`."""
    write(tmp_path / "data", "tool/old", RECORD)
    return tmp_path / "data"


def write(folder, name, text):
    path = folder / "records" / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def attempt(lab, script, *pins):
    return lab("try", "--python-version", PYTHON, "-c", script, *pins)


def test_a_receipt_holds_both_sides_of_every_edge(lab, cli, data):
    assert lab("verify", "--data", data).out == "tool/old: proved\n"
    runs = json.loads((data / "lab/tool/old.json").read_text())["runs"]
    assert {(run["versions"]["tool"], run["versions"]["base"]): run["outcome"] for run in runs} == {
        ("1.0", "2.0"): "passes",
        ("1.1", "2.0"): "fails",
        ("1.2", "1.1"): "passes",
        ("1.2", "2.0"): "fails",
        ("1.2", "2.1"): "fails",
        ("2.0", "2.0"): "passes",
    }
    assert "1 records (1 reproduced)" in cli("lint", "--data", data).out
    assert "Nothing to run" in lab("verify", "--data", data).out


@pytest.mark.parametrize(
    ("right", "wrong", "reason"),
    [
        ("tool >=1.1,<2", "tool >=1.2,<2", "tool==1.1 base==2.0 should pass"),
        ("tool >=1.1,<2", "tool <2", "an earlier tool: "),
        ("tool >=1.1,<2", "tool >=1.1,<3", "tool==2.0 base==2.0 should fail"),
        ("name 'old'", "name 'other'", "should fail with the signature"),
        ('require = ["base <2"]', 'require = ["base >=2.1"]', "the fix base >=2.1"),
    ],
)
def test_a_wrong_claim_is_disproved_and_loses_the_receipt(lab, cli, data, right, wrong, reason):
    lab("verify", "--data", data)
    write(data, "tool/old", RECORD.replace(right, wrong))
    assert "(0 reproduced)" in cli("lint", "--data", data).out
    result = lab("verify", "--data", data)
    assert (result.status, reason in result.out) == (1, True), result.out
    assert not (data / "lab/tool/old.json").exists()


def test_an_open_range_is_disproved_by_a_release_that_needs_a_later_python(lab, data):
    if not find_python(NEXT_PYTHON):
        pytest.skip(f"needs Python {NEXT_PYTHON}")
    record = RECORD.replace("tool >=1.1,<2", "late").replace('{ require = ["tool >=2"] }, ', "")
    write(data, "tool/old", record.replace("import tool", "import late").replace("tool==1.2", "late==1.0"))
    result = lab("verify", "--data", data)
    assert (result.status, f"the newest late: python=={NEXT_PYTHON} late==2.0" in result.out) == (1, True), result.out


def test_another_record_may_take_over_beyond_an_edge(lab, data):
    record = RECORD.replace("import tool", "import tool; assert {'old', 'base'} & set(dir(tool)), 'other failure'")
    write(data, "tool/old", record.replace('{ require = ["tool >=2"] }, ', ""))
    unexplained = lab("verify", "--data", data)
    assert (unexplained.status, "fails with another error: AssertionError" in unexplained.out) == (2, True)
    other = RECORD.partition("[reproducer]")[0].replace("tool >=1.1,<2", "tool <1.1 or ==2.*")
    write(data, "tool/other", other.replace("cannot import name 'old' from 'base'", "AssertionError: other failure"))
    assert lab("verify", "--data", data).status == 0
    assert "where tool/other applies instead" in (data / "lab/tool/old.json").read_text()


def test_the_lab_without_its_extra_says_so(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    result = lab("verify")
    assert (result.status, "install `compatcheck[lab]`" in result.err) == (2, True)


def test_a_scripts_output_cannot_command_a_terminal_or_a_runner(lab):
    result = attempt(lab, r"print('::error::x \x1b[2J https://me:hunter2@registry.example.org/')")
    assert result.out.splitlines()[-2:] == [": :error::x  https://registry.example.org/", "passes"]


def test_new_wording_keeps_the_receipt(lab, cli, data):
    lab("verify", "--data", data)
    write(data, "tool/old", RECORD.replace("removed a name", "dropped a name"))
    assert "(1 reproduced)" in cli("lint", "--data", data).out


@pytest.mark.parametrize("change", ['also = ["unpublished"]', 'also = ["python==3.5"]'])
def test_a_failed_install_proves_nothing(lab, data, change):
    write(data, "tool/old", RECORD + change)
    result = lab("verify", "--data", data)
    assert (result.status, result.out.splitlines()[0]) == (2, "tool/old: inconclusive")
    assert not (data / "lab").exists()


def test_shards_cover_each_record_once(lab, data):
    write(data, "tool/again", RECORD)
    write(data, "tool/closed", RECORD.replace('"base >=2"', '"base >=2,<9"'))
    shards = [lab("verify", "--data", data, "--shard", shard).out for shard in ("1/2", "2/2")]
    assert shards == ["tool/again: proved\ntool/old: proved\n", "tool/closed: proved\n"]
    assert lab("verify", "--data", data, "--again", "--open-ended").out == shards[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "--shard", "3/2"], "write I/N"),
        (["verify", "--data", "nowhere"], "not a folder"),
        (["verify", "--data", "data", "tool/none"], "matches 'tool/none'"),
        (["try", "-c", "pass", "base=1"], "is not a pin"),
        (["discover", "unlisted"], "does not list unlisted"),
        (["discover", "--survey", "data/records/tool/old.toml"], "seasons: Field required"),
    ],
)
def test_bad_arguments_are_explained(lab, data, arguments, message):
    result = lab(*arguments)
    assert (result.status, message in result.err) == (2, True), result.err


def test_an_interrupted_run_cleans_up_and_resumes(lab, registry, data, tmp_path):
    log, hold = tmp_path / "runs", tmp_path / "hold"
    script = f"""
import os, time, base
print(os.getpid(), file=open({str(log)!r}, 'a'), flush=True)
if hasattr(base, 'old') and os.path.exists({str(hold)!r}):
    open({str(hold)!r}, 'w').close()
    time.sleep(60)
import tool
"""
    write(data, "tool/old", RECORD.replace('"import tool"', json.dumps(script)))
    os.mkfifo(hold)
    code = (
        "import pathlib, signal, compatcheck._lab.tools as tools, compatcheck._cli as cli;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"tools.cache_folder = lambda: pathlib.Path({str(registry[1])!r}); cli.main()"
    )
    with subprocess.Popen([sys.executable, "-c", code, "lab", "verify", "-q", "--data", data]) as run:
        hold.read_text()
        run.send_signal(signal.SIGINT)
    before = log.read_text().split()
    assert run.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(before[-1]), 0)
    assert not list(registry[1].glob("lab/work/*/venv"))
    hold.unlink()
    assert lab("verify", "--data", data).status == 0
    assert len(before) > 1
    assert len(log.read_text().split()) == 6 + 1  # each environment once, and the interrupted one again


def test_a_script_gets_no_secrets_and_limited_time(lab, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    assert attempt(lab, "import os; assert 'GITHUB_TOKEN' not in os.environ").status == 0
    monkeypatch.setattr(trials, "SCRIPT_SECONDS", 0.2)
    result = attempt(lab, "import time; time.sleep(60)")
    assert (result.status, result.out.split()[-1]) == (2, "timed-out")


def test_a_script_cannot_reach_the_registry(lab, registry):
    if not trials._without_network():
        pytest.skip("this system allows no network namespace")
    port = registry[0].rpartition(":")[2]
    assert (
        "ConnectionRefusedError" in attempt(lab, f"import socket; socket.create_connection(('127.0.0.1', {port}))").out
    )


def test_pins_win_over_the_date_and_over_requirements(lab):
    result = attempt(lab, "import base", "tool==2.0", "bystander absent", "--as-of", "2021-06-01")
    assert result.out.splitlines()[0] == "base==1.1 tool==2.0"


def test_the_download_cache_keeps_within_its_budget(lab, registry, monkeypatch):
    def cached():
        return list(registry[1].glob("lab/uv/archive-*/*/bystander"))

    attempt(lab, "'first'", "bystander")
    assert cached()
    monkeypatch.setenv("COMPATCHECK_LAB_GB", "0")
    assert attempt(lab, "'second'", "base").status == 0
    assert not cached()
    monkeypatch.setenv("COMPATCHECK_LAB_GB", "plenty")
    assert "give a number" in attempt(lab, "'third'", "base").err


def test_bisect_prints_the_clause(lab):
    options = ["--python-version", PYTHON, "-c", "import tool"]
    assert lab("bisect", "base", "tool==1.2", *options).out == "base >=2.0\n"
    assert lab("bisect", "tool >=1.1", "base==2.0", *options).out == "tool <2.0\n"
    assert "both lack the failure" in lab("bisect", "tool", "base==2.0", *options).err


RELEASES = st.builds(lambda *parts: Version("1.{}.{}".format(*parts)), st.integers(0, 9), st.integers(0, 3))


@given(st.lists(RELEASES, min_size=2, unique=True).map(sorted), st.lists(RELEASES), st.booleans(), st.data())
def test_bisection_finds_the_edge_whatever_the_hints(versions, hints, fails_after, data):
    edge = data.draw(st.sampled_from(versions[1:]))
    unrunnable = data.draw(st.sets(st.sampled_from(versions))) - {versions[0], versions[-1]}
    found = bisect_releases(versions, lambda v: None if v in unrunnable else (v >= edge) == fails_after, hints)
    assert found.before < edge <= found.after
    assert found.fails_after == fails_after
    assert set(found.untried) <= unrunnable


def test_discovery_drafts_proved_records_and_repeats_none(lab, cli, tmp_path):
    (tmp_path / "survey.toml").write_text(SURVEY)
    first = lab("discover", "--survey", "survey.toml", "--shard", "1/2")
    assert first.out.splitlines() == [
        "tool 1.2: drafted tool/base-2.0, proved",
        "tool 3.0 with older libraries: drafted tool/base-before-2.0, proved",
    ]
    drafts = [tomllib.loads(path.read_text()) for path in sorted(tmp_path.glob("drafts/records/tool/*"))]
    assert [(draft["stage"], draft["when"], draft["signatures"]) for draft in drafts] == [
        ("import", ["tool >=1.1,<2.0", "base >=2.0"], ["cannot import name 'old' from 'base'"]),
        ("use", ["tool >=3.0", "base <2.0"], ["module 'base' has no attribute 'new'"]),
    ]
    assert "2 records (2 reproduced), 0 pairings, 0 faults" in cli("lint", "--data", "drafts").out
    again = lab("discover", "--survey", "survey.toml").out.splitlines()
    assert [line.partition(": ")[2] for line in again[:2]] == [
        "explained by tool/base-2.0",
        "explained by tool/base-before-2.0",
    ]
    assert again[2].startswith("base 2.1 fails even in its own time: AttributeError")
    assert len(list(tmp_path.glob("drafts/records/*/*"))) == 2


def test_screening_drafts_one_proved_record_for_all_that_a_release_removed(lab, registry, tmp_path):
    survey = f'seasons = []\npythons = {{ "{PYTHON}" = 2020-07-01 }}\npackages.reader.module = "reader"\n'
    (tmp_path / "survey.toml").write_text(survey)
    found = "reader >=1.0,<1.3 needs numpy.unicode_ and numpy.float_, gone from numpy 2.0"
    trials_before = set(registry[1].glob("lab/trials/*"))
    assert lab("screen", "--survey", "survey.toml", "--read-only").out == f"{found}: no record\n"
    assert set(registry[1].glob("lab/trials/*")) == trials_before
    assert lab("screen", "--survey", "survey.toml").out == f"{found}: drafted reader/numpy-2-0, proved\n"
    draft = tomllib.loads((tmp_path / "drafts/records/reader/numpy-2-0.toml").read_text())
    assert draft["when"] == ["reader >=1.0,<1.3", "numpy >=2.0"]
    assert draft["signatures"] == [f"cannot import name '{name}' from 'numpy'" for name in ("unicode_", "float_")]
    assert lab("screen", "--survey", "survey.toml").out == f"{found}: covered by reader/numpy-2-0\n"


@given(st.lists(st.booleans(), min_size=40, max_size=40), st.integers(0, 34), st.integers(6, 40))
def test_screening_finds_the_exact_edges_among_the_releases_that_can_be_read(readable, start, length):
    removal = Removal("numpy", "2.0")
    versions = [Version(f"1.{number}") for number in range(40)]
    broken = versions[start : start + length]
    readings = {
        version: {removal: [Use(*removal, "numpy.float_", "a", True, False)]} if version in broken else {}
        for version, can_be_read in zip(versions, readable, strict=True)
        if can_be_read or version in [*broken, versions[0], versions[-1]]
    }
    (stretch,) = stretches_of(versions, versions[0], readings.get)
    claimed = SpecifierSet(stretch.range)
    assert [version for version in readings if version in claimed] == broken


@pytest.mark.parametrize("name", ["environs/marshmallow-4-version", "requests-toolbelt/urllib3-2-appengine"])
def test_a_bundled_record_still_reproduces(cli, tmp_path, name):
    """With the real packages, from whichever registry this machine uses."""
    write(tmp_path / "data", name, (ROOT / "data" / "records" / f"{name}.toml").read_text())
    result = cli("lab", "verify", "--data", "data")
    if "is not on this machine" in result.out or "Failed to fetch" in result.out:
        pytest.skip("needs a registry and the record's Pythons")
    assert result.out == f"{name}: proved\n"


def test_the_bundled_survey_holds_valid_scripts():
    from compatcheck._lab.survey import read_survey

    survey = read_survey(ROOT / "data" / "discover.toml")
    assert len(survey.packages) >= 80
    for name, target in survey.packages.items():
        compile(target.script, name, "exec")


# `tool` 2.0 stands for a release that cannot read the model type which `base` 2 writes.
WRITTEN = f"""
title = "tool before 2 cannot read a new model"
cause = "It does not know the type."
stage = "use"
feature = "loading the model"
when = ["file:transformers.model-type ==new", "tool <2"]
signatures = ["AssertionError: unknown type"]
fixes = [{{ require = ["tool >=2"] }}]
[reproducer]
python = "{PYTHON}"
script = '''
import importlib.metadata
assert open("beside.txt").read() == "old" or importlib.metadata.version("tool") >= "2", "unknown type"
'''
fails = [["tool==1.2"]]
file = "config.json"
[[reproducer.writers]]
pins = ["base==2.0"]
script = '''
import base, json
kind = "new" if hasattr(base, "new") else "old"
json.dump({{"model_type": kind}}, open("config.json", "w"))
open("beside.txt", "w").write(kind)
'''
[[reproducer.writers]]
pins = ["base==2.1"]
[[reproducer.writers]]
pins = ["base==1.1"]
passes = true
"""


def taken_in(site):
    """What `update` makes of the one record."""
    only = {**site, "records": [record for record in site["records"] if record["id"] == "tool/old"], "pairings": []}
    return published.linted_contents(published.decode(json.dumps(only).encode(), "site"), "site", open_index())


def test_a_file_is_written_under_some_pins_and_read_under_others(lab, cli, data):
    write(data, "tool/old", WRITTEN)
    assert lab("verify", "--data", data).out == "tool/old: proved\n"
    runs = json.loads((data / "lab/tool/old.json").read_text())["runs"]
    assert {(run["written_by"]["base"], run["versions"]["tool"]): run["outcome"] for run in runs} == {
        ("2.0", "1.0"): "fails",
        ("2.0", "1.1"): "fails",
        ("2.0", "1.2"): "fails",
        ("2.0", "2.0"): "passes",
        ("2.1", "1.2"): "fails",
        ("1.1", "1.2"): "passes",
    }
    assert "1 records (1 reproduced), 0 pairings, 0 faults" in cli("lint", "--data", data).out

    site = json.loads(published.publish(open_index([data])))
    assert "tool/old" in taken_in(site).receipts
    del site["documents"]["proofs"]  # which the first release passes over
    assert not re.search('"(writers|written_by|indirect)":', json.dumps(site))
    assert taken_in(site).records[0].evidence == "reported"

    write(data, "tool/old", WRITTEN.replace("base==2.1", "base==2.0"))
    assert "(0 reproduced)" in cli("lint", "--data", data).out


@pytest.mark.parametrize(
    ("right", "wrong", "status", "reason"),
    [
        ("==new", "==other", 1, "==other is not true of the file from"),
        ("==new", "==new or ==old", 1, "passes, yet `when` is true there"),
        ('["base==2.1"]', '["base==2.1"]\npasses = true', 1, "on the file from base==2.1 should pass"),
        ('file = "config.json"', 'file = "model.pkl"', 2, "left no file named model.pkl"),
    ],
)
def test_a_wrong_claim_about_a_file_gets_no_receipt(lab, data, right, wrong, status, reason):
    write(data, "tool/old", WRITTEN.replace(right, wrong))
    result = lab("verify", "--data", data)
    assert (result.status, reason in result.out) == (status, True), result.out


def test_try_prints_the_facts_of_the_file_that_it_writes_first(lab):
    reproducer = tomllib.loads(WRITTEN)["reproducer"]
    writing = ["--write", reproducer["writers"][0]["script"], "--writer", "base==2.0", "--file", "config.json"]
    result = attempt(lab, reproducer["script"], "tool==1.2", *writing)
    assert (result.status, "file:transformers.model-type: new" in result.err) == (1, True)


def test_removing_a_package_is_proved_by_code_that_does_without_it(lab, data):
    record = RECORD.replace('{ require = ["tool >=2"] }', '{ require = ["tool absent"] }')
    write(data, "tool/old", record)
    result = lab("verify", "--data", data)
    assert (result.status, "add `indirect`" in result.out) == (2, True)
    optional = "import bystander, importlib.util; importlib.util.find_spec('tool') and __import__('tool')"
    write(data, "tool/old", f'{record}indirect = "{optional}"')
    assert lab("verify", "--data", data).status == 0
    assert "the fix tool absent" in (data / "lab/tool/old.json").read_text()
