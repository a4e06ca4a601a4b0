"""`env --upgrade`."""

import os
import sys
from pathlib import Path

import pytest

import compatcheck
from conftest import install, record, write_data
from installers import serving
from own_history import HISTORY, write_history
from stub_index import Stub, User, ids, write_dated_index

RECORDS = {"old-alpha": record(["alpha <2", "core >=2"], ["core <2"], ["alpha >=2"])}
LISTED = {"core": "1.0 2.0 2.1", "alpha": "1.0 2.0", "acme-kit": "1.0.4 1.1 2.0.3"}
posix_only = pytest.mark.skipif(os.name == "nt", reason="the commands are run in a POSIX shell")


@pytest.fixture
def upgrade(cli, make_environment, tmp_path):
    """Runs `env` with these arguments, in a project whose environment holds `name version` with its requirements."""
    data = write_data(write_history(tmp_path / "data", HISTORY), RECORDS, LISTED)

    def run(packages, *arguments, files=None):
        python = make_environment(folder=tmp_path / ".venv")
        for release, requires in packages.items():
            install(python, *release.split(), requires, (files or {}).get(release))
        return cli("env", "--python", python, "--data", data, "--format", "json", *arguments)

    return run


def test_the_plan_carries_the_upgrade_out_and_no_fix_undoes_it(upgrade):
    report = upgrade({"alpha 1.0": [], "core 1.0": []}, "--upgrade", "core>=2").json
    assert (report["verdict"], ids(report)) == ("broken", ["old-alpha"])
    assert report["plan"]["install"] == ["alpha>=2,<2.1", "core>=2,<2.2"]
    assert [fix["require"] for fix in report["findings"][0]["fixes"]] == [["alpha >=2"]]
    assert "core 2.1 in place of 1.0, the newest known release that fits core>=2" in report["notes"][0]


def test_the_old_release_s_requirements_are_dropped_and_those_on_it_count(upgrade):
    packages = {"core 1.0": ["base<2"], "base 1.0": [], "gamma 1.0": ["core<2"]}
    report = upgrade(packages, "--upgrade", "core>=2", "--upgrade", "base>=2").json
    assert ids(report) == ["requirements/core"]
    assert report["plan"]["install"] == ["base>=2", "core>=2,<2.2", "gamma>1.0"]


def test_names_the_lines_of_the_user_s_code_and_the_installed_packages_that_break(upgrade, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "mine"\nversion = "0"\n')
    (tmp_path / "train.py").write_text("import acme\n\ndef main():\n    acme.gizmo()\n")
    files = {
        "acme-kit 1.1": {"acme/__init__.py": "gadget = gizmo = 1"},
        "gamma 1.0": {"gamma/__init__.py": "from acme import gadget"},
    }
    report = upgrade({"acme-kit 1.1": [], "gamma 1.0": ["acme-kit"]}, "--upgrade", "acme-kit>=2", files=files).json
    places = [(finding["severity"], Path(finding["file"]).name, finding["line"]) for finding in report["findings"]]
    assert places == [("broken", "__init__.py", 1), ("at-risk", "train.py", 4)]
    assert (report["plan"]["install"], report["leads"]) == (["acme-kit>=2,<2.1"], [])
    assert "Move gamma to a newer release" in report["steps"][0]


def test_a_failure_in_a_package_that_the_plan_replaces_is_left_to_a_new_check(upgrade):
    files = {
        "acme-kit 1.1": {"acme/__init__.py": "gadget = 1"},
        "gamma 1.0": {"gamma/__init__.py": "from acme import gadget"},
    }
    report = upgrade({"acme-kit 1.1": [], "gamma 1.0": ["acme-kit<2"]}, "--upgrade", "acme-kit>=2", files=files).json
    assert report["plan"]["install"] == ["acme-kit>=2,<2.1", "gamma>1.0"]
    assert not any("Move gamma" in step for step in report["steps"])


def test_a_library_with_no_history_is_no_all_clear(upgrade):
    result = upgrade({"core 1.0": []}, "--upgrade", "core")
    assert (result.status, result.json["verdict"]) == (0, "undecided")
    assert result.json["plan"]["install"] == ["core>=2.0,<2.2"]


def test_a_lockfile_does_not_turn_the_plan_into_a_sync(upgrade, tmp_path):
    (tmp_path / "requirements.txt").write_text("alpha\ncore==1.0\n")
    report = upgrade({"alpha 1.0": [], "core 1.0": []}, "--upgrade", "core==2.0", "--lock", "requirements.txt").json
    assert (report["drift"], report["plan"]["install"]) == ([], ["alpha>=2,<2.1", "core==2.0"])
    assert "Change core==1.0 in requirements.txt:2 to core==2.0" in report["steps"][0]


@pytest.mark.parametrize(
    ("arguments", "verdict", "said"),
    [
        (["--upgrade", "core>=1.2,<1.9"], "broken", "There is no wheel of core>=1.2,<1.9"),
        (
            ["--upgrade", "core>=2", "--keep", "core"],
            "undecided",
            "No plan makes the upgrade to core>=2, as core is kept",
        ),
        (["--upgrade", "core==1.0"], "no-known-issues", "core is at 1.0 already"),
    ],
)
def test_an_upgrade_that_cannot_or_need_not_be_made_has_no_plan(upgrade, arguments, verdict, said):
    result = upgrade({"core 1.0": []}, *arguments)
    assert (result.json["verdict"], result.json["plan"]) == (verdict, None)
    assert said in result.out


@pytest.mark.parametrize(
    ("clause", "said"),
    [
        ("cor>=2", "cor is not installed"),
        ("core=2", "is not a version range"),
        ("core absent", "write one range"),
        ("core>=3,<2", "allows no version"),
        ("gpu:driver>=550", "use --assume"),
        ("python>=4", "the Pythons known are"),
        (f"python==3.{sys.version_info.minor}", "already"),
    ],
)
def test_a_clause_that_is_no_upgrade_is_an_error(upgrade, clause, said):
    result = upgrade({"core 1.0": []}, "--upgrade", clause)
    assert result.status == 2
    assert said in result.err


def test_a_new_python_loses_modules_and_wheels_and_gets_an_environment_of_its_own(upgrade, tmp_path):
    packages = {"gamma 1.0": ["numpy"], "numpy 1.26.4": []}
    files = {"gamma 1.0": {"gamma/__init__.py": "import imghdr"}}
    report = upgrade(packages, "--upgrade", "python==3.14", files=files).json
    assert report["facts"]["python"] == "3.14"
    assert [finding["subjects"] for finding in report["findings"]] == [["gamma", "python"], ["numpy", "python"]]
    making, installing = report["plan"]["commands"]
    assert making.endswith(f"3.14 -m venv {tmp_path / '.venv-py3.14'}")
    assert installing.startswith(str(tmp_path / ".venv-py3.14"))
    assert "numpy>=2.3" in installing
    assert "gamma==1.0" in installing
    assert "Move to python" not in str(report["steps"])


def test_a_python_that_only_pyenv_has_is_named_by_its_path(upgrade, tmp_path, monkeypatch):
    interpreter = tmp_path / "pyenv/versions/3.14.1/bin/python3.14"
    interpreter.parent.mkdir(parents=True)
    interpreter.touch()
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path / "pyenv"))
    report = upgrade({"gamma 1.0": []}, "--upgrade", "python==3.14").json
    assert report["plan"]["commands"][0].startswith(f"{interpreter} -m venv")


def test_a_compiled_package_that_is_not_listed_may_move_on_a_new_python(upgrade):
    files = {"native 1.0": {"native/core.cpython-311-x86_64-linux-gnu.so": ""}}
    report = upgrade({"native 1.0": [], "gamma 1.0": []}, "--upgrade", "python==3.14", files=files).json
    assert [lead["id"] for lead in report["leads"]] == ["upgrade/python/unknown"]
    assert report["plan"]["install"] == ["gamma==1.0", "native>=1.0"]


def test_a_library_that_has_left_this_python_behind_has_no_newer_release_for_it(upgrade):
    report = upgrade({"numpy 1.21.6": []}, "--upgrade", "numpy>=2", "--assume", "python ==3.7.16").json
    assert (ids(report), report["plan"]) == (["upgrade/numpy/impossible"], None)


def test_the_api_takes_the_same_clauses(make_environment, tmp_path):
    facts = compatcheck.read_environment(make_environment({"alpha": "1.0", "core": "1.0"}))
    report = compatcheck.check(facts, upgrade="core>=2", data=write_data(tmp_path, RECORDS, LISTED))
    assert [finding.id for finding in report.findings] == ["old-alpha"]


@posix_only
def test_a_trial_reads_the_new_release_and_moves_what_breaks_along(tmp_path):
    releases = {
        "core 1.0": Stub("2020-01-01", "gadget = 1"),
        "core 2.0": Stub("2022-01-01", "widget = 1"),
        "app 1.0": Stub("2020-06-01", "from core import gadget", ("core",)),
        "app 3.0": Stub("2023-01-01", "from core import widget", ("core",)),
    }
    write_dated_index(tmp_path / "index", releases)
    with serving(tmp_path / "index") as address:
        user = User(tmp_path, address, tmp_path / "cache", write_data(tmp_path / "data", RECORDS))
        user.installs("app==1.0 core==1.0")
        report = user.checks("env", "--upgrade", "core>=2", "--verify-plan")
        assert (ids(report), report["leads"]) == (["code/core/core.gadget"], [])
        assert (report["plan"]["install"], report["plan"]["verified"]) == (["app>=3.0", "core>=2"], True)
        user.follows(report, "import app, core; core.widget")
