import pytest

from conftest import install


@pytest.fixture
def python(make_environment, monkeypatch):
    monkeypatch.setenv("COMPATCHECK_RECORDS", "off")
    return make_environment()


@pytest.fixture
def check(cli, python):
    return lambda *options: cli("env", "--python", python, "--imports", "--format", "json", *options)


def package(python, name, source="", version="1.0", requires=(), module=None, **modules):
    folder = module or name
    files = {f"{folder}/__init__.py": source, **{f"{folder}/{key}.py": text for key, text in modules.items()}}
    install(python, name, version, requires, files)


def summary(result):
    return [(finding["id"], finding["severity"], finding["subjects"]) for finding in result.json["findings"]]


def test_nothing_runs_without_the_option(cli, python, check, tmp_path):
    package(python, "app", f"open({str(tmp_path / 'ran')!r}, 'w'); print('noise')")
    cli("env", "--python", python)
    assert not (tmp_path / "ran").exists()
    result = check()
    assert (tmp_path / "ran").exists()
    assert (result.json["verdict"], result.status) == ("no-known-issues", 0)
    assert "[1/1] app: done" in result.err


def test_a_removed_name_is_reported_once_with_a_plan(python, check):
    package(python, "huggingface-hub", version="0.26.0", module="huggingface_hub")
    package(python, "victim", "from huggingface_hub import cached_download")
    for name in ("first", "second"):
        package(python, name, "import victim", requires=["victim"])
    result = check()
    assert summary(result) == [
        ("api/huggingface-hub/huggingface_hub.cached_download", "broken", ["victim", "huggingface-hub"])
    ]
    assert result.json["plan"]["install"][0].startswith(("huggingface-hub==0.25", "huggingface-hub<0.26"))
    assert result.status == 1


@pytest.mark.parametrize(
    ("source", "other"),
    [
        ("import helper\nhelper.call()", ["some-helper"]),
        ("raise RuntimeError('helper is too new')", ["some-helper"]),
        ("import re\nre.compile('(')", ["python"]),
        ("import helper\nraise SystemExit('no')", []),
        ("import os\nos._exit(0)", []),
        ("import ctypes\nctypes.string_at(0)", []),
    ],
)
def test_an_unknown_failure_names_its_sides(python, check, source, other):
    package(python, "some-helper", "def call():\n    raise TypeError('odd')", module="helper")
    package(python, "timm", source, requires=["some-helper"])
    assert summary(check()) == [("imports/timm", "broken", ["timm", *other])]


def test_an_unlisted_package_with_an_unknown_failure_is_only_at_risk(python, check):
    package(python, "plugin", "raise RuntimeError('set PLUGIN_KEY')")
    result = check()
    assert summary(result) == [("imports/plugin", "at-risk", ["plugin"])]
    assert (result.json["findings"][0]["matched"], "PLUGIN_KEY" in result.out) == ("RuntimeError", False)


def test_an_entry_point_is_at_risk_unless_it_lacks_an_extra(python, check):
    package(python, "statsmodels", api="raise ValueError('odd')")
    package(python, "matplotlib", requires=["plotter; extra == 'plot'"], pyplot="import plotter")
    result = check()
    assert summary(result) == [("imports/statsmodels", "at-risk", ["statsmodels"])]
    assert result.json["findings"][0]["feature"] == "running `import statsmodels.api`"


def test_only_a_vouched_name_is_installed(python, check):
    package(python, "timm", "import yaml")
    package(python, "peft", "import anyones_name")
    assert check().json["plan"]["install"] == ["pyyaml"]


def test_an_unmet_requirement_that_breaks_an_import_is_one_finding(python, check):
    package(python, "timm", "import needed", requires=["needed"])
    assert summary(check()) == [("requirements/needed", "broken", ["needed", "timm"])]


def test_a_missing_gpu_is_a_note_and_a_hang_is_undecided(python, check):
    package(python, "cupy", "raise ImportError('libcuda.so.1: cannot open shared object file')")
    report = check().json
    assert report["verdict"] == "no-known-issues"
    assert any("libcuda.so" in note for note in report["notes"])
    package(python, "slow", "import time\ntime.sleep(600)")
    report = check("--import-timeout", "1").json
    assert (report["verdict"], report["findings"]) == ("undecided", [])


def test_an_import_that_passes_outranks_a_record(python, check, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own" / "wrong.toml").write_text(
        'title = "t"\ncause = "c"\nstage = "import"\nwhen = ["timm <2"]\nfixes = [{ require = ["timm >=2"] }]\n'
        'sources = ["https://example.org/1"]\n'
    )
    package(python, "timm")
    assert summary(check("--data", "own")) == [("wrong", "at-risk", ["timm"])]
