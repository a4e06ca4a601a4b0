import json
import random
import re

import pytest
from packaging.requirements import Requirement

import compatcheck
from conftest import install, record, write_data
from installers import write_wheel

RELEASES = dict.fromkeys(("alpha", "beta", "gamma", "core"), "1.0 1.1 1.1.1 2.0 2.0.1 2.1 3.0")
OLD_ALPHA = record(["alpha <2", "core >=2"], ["core <2"], ["alpha >=2"])
NEW_BETA = record(["beta >=3", "core <2"], ["core >=2"], ["beta <3"])


@pytest.fixture
def plan(cli, make_environment, tmp_path):
    def run(records, packages, *more, requires=None, documents=None):
        python = make_environment()
        for name, version in packages.items():
            install(python, name, version, (requires or {}).get(name, ()))
        data = write_data(tmp_path / "data", records, RELEASES, documents)
        return cli("env", "--python", python, "--data", data, "--format", "json", *more).json

    return run


def test_takes_the_first_fix_and_leaves_the_release_to_the_installer(plan):
    assert plan({"a": OLD_ALPHA}, {"alpha": "1.0", "core": "2.1"})["plan"]["install"] == ["core<2"]


def test_does_not_trade_one_failure_for_another(plan):
    report = plan({"a": OLD_ALPHA, "b": NEW_BETA}, {"alpha": "1.0", "beta": "3.0", "core": "2.1"})
    assert report["plan"]["install"] == ["alpha>=2,<2.1"]


def test_one_change_that_clears_two_findings_beats_two(plan):
    records = {name: record([f"{name} <2", "core >=2"], [f"{name} >=2"], ["core <2"]) for name in ("alpha", "beta")}
    assert plan(records, {"alpha": "1.0", "beta": "1.0", "core": "2.1"})["plan"]["install"] == ["core<2"]


def test_respects_declared_requirements(plan):
    packages, requires = {"alpha": "1.0", "gamma": "3.0", "core": "2.1"}, {"gamma": ["core>=2"]}
    assert plan({"a": OLD_ALPHA}, packages, requires=requires)["plan"]["install"] == ["alpha>=2,<2.1"]
    kept = plan({"a": OLD_ALPHA}, packages, "--keep", "Alpha", requires=requires)
    assert kept["plan"]["install"] == ["core<2", "gamma<3.0"]


def test_respects_the_python_in_use(plan):
    pythons = {"scraped/releases": {"pythons": {"core": {"3.13": "2.0 3.0"}}}}
    report = plan({"a": OLD_ALPHA}, {"alpha": "1.0", "core": "2.1"}, "--assume", "python ==3.13.1", documents=pythons)
    assert report["plan"]["install"] == ["alpha>=2,<2.1"]


def test_says_what_collides_when_there_is_no_plan(plan):
    packages = {"alpha": "1.0", "beta": "3.0", "core": "2.1"}
    report = plan({"a": OLD_ALPHA, "b": NEW_BETA}, packages, "--keep", "alpha", "--keep", "beta")
    assert report["plan"] is None
    assert report["collisions"] == [
        "No plan clears a. core<2 is ruled out, as it collides with: b. alpha>=2 is ruled out, as alpha is kept."
    ]


def test_an_added_package_follows_the_series_of_the_one_that_it_is_numbered_like(plan):
    records = {"a": record(["alpha", "tf-keras absent"], ["tf-keras"])}
    assert plan(records, {"alpha": "1.0", "tensorflow-cpu": "2.17.1"})["plan"]["install"] == ["tf-keras==2.17.*"]


def test_steps_by_hand_follow_the_installs(plan):
    records = {"a": OLD_ALPHA, "b": record(["beta"], "Update the driver.")}
    report = plan(records, {"alpha": "1.0", "beta": "1.0", "core": "2.1"})
    assert (report["plan"]["clears"], report["steps"]) == (["a"], ["Update the driver. (b)"])


def test_torch_is_replaced_last_and_with_its_companions_from_its_own_index(plan):
    records = {"a": record(["alpha <2", "torch >=2.6"], ["torch <2.6"], ["alpha >=2"])}
    packages = {"alpha": "1.0", "torch": "2.6.0+cu124", "torchvision": "0.21.0+cu124"}
    assert plan(records, packages)["plan"]["install"] == ["alpha>=2,<2.1"]
    assert plan(records, packages, "--keep", "alpha")["plan"]["install"] == [
        "torch==2.5.1+cu124",
        "torchvision==0.20.*",
        "--extra-index-url=https://download.pytorch.org/whl/cu124",
    ]
    vendor = plan(records, {"alpha": "1.0", "torch": "2.6.0+nv25.1"}, "--keep", "alpha")
    assert vendor["plan"] is None
    assert "special build" in vendor["collisions"][0]


@pytest.fixture
def run(cli, tmp_path):
    """A command with these records. Its result is the JSON report, or the text."""

    def run(records, *arguments, output="json", stdin=None):
        data = write_data(tmp_path / "data", records, RELEASES)
        result = cli(*arguments, "--data", data, "--format", output, stdin=stdin)
        return result.json if output == "json" else " ".join(result.out.split())

    return run


def test_bounds_end_at_the_last_release_with_a_wheel(plan):
    pythons = {"scraped/releases": {"pythons": {"core": {"3.13": "1.0 1.1"}}}}
    report = plan({"a": OLD_ALPHA}, {"alpha": "1.0", "core": "2.1"}, "--assume", "python ==3.13.1", documents=pythons)
    assert report["plan"]["install"] == ["core<=1.1"]


def test_prefers_a_fix_that_keeps_the_project_s_pin_and_says_when_none_does(run, make_environment, tmp_path):
    python = make_environment({"alpha": "1.0", "core": "2.1"})
    (tmp_path / "requirements.txt").write_text("alpha<3\ncore>=2")
    arguments = ["env", "--python", python, "--lock", "requirements.txt"]
    report = run({"a": OLD_ALPHA}, *arguments)
    assert (report["plan"]["install"], report["steps"]) == (["alpha>=2,<2.1"], [])
    assert run({"a": OLD_ALPHA}, *arguments, "--keep", "alpha")["steps"] == [
        "This overrides what you pinned. Change core>=2 in requirements.txt:2 to core<2."
    ]


@pytest.mark.parametrize(
    ("direct", "reason"),
    [
        ({"url": "file:///src/alpha", "dir_info": {"editable": True}}, "alpha is your checkout in /src/alpha"),
        ({"url": "file:///src/alpha", "dir_info": {}}, "not from an index"),
        ({"url": "file:///src/alpha.whl", "archive_info": {}}, "not from an index"),
        ({"url": "https://example.org/alpha.git", "vcs_info": {"commit_id": "f" * 40}}, "not from an index"),
    ],
)
def test_the_user_s_own_copy_is_never_replaced(run, make_environment, direct, reason):
    python = make_environment({"core": "2.1"})
    (install(python, "alpha", "1.0") / "direct_url.json").write_text(json.dumps(direct))
    records = {"a": record(["alpha <2", "core >=2"], ["alpha >=2"], ["core <2"])}
    assert run(records, "env", "--python", python)["plan"]["install"] == ["core<2"]
    text = run(records, "env", "--python", python, output="text")
    assert re.search(f"fix Use alpha >=2. There is no command for that, as [^.]*{reason}", text)


def test_a_checkout_s_requirement_is_overridden_and_the_checkout_stays(run, make_environment):
    python = make_environment({"alpha": "1.0", "core": "2.1"})
    direct = {"url": "file:///src/mine", "dir_info": {"editable": True}}
    (install(python, "mine", "1.0", ["core>=2"]) / "direct_url.json").write_text(json.dumps(direct))
    report = run({"a": OLD_ALPHA}, "env", "--python", python, "--keep", "alpha")
    assert report["plan"]["install"] == ["core<2"]
    assert "core>=2 in /src/mine to core<2" in report["steps"][0]


def test_an_odd_requirement_in_an_unselected_table_does_not_stop_the_plan(run, tmp_path):
    tables = 'dependencies = ["alpha==1.0", "core==2.1"]\noptional-dependencies = { odd = ["core===nightly"] }'
    (tmp_path / "pyproject.toml").write_text(f"[project]\n{tables}")
    assert run({"a": OLD_ALPHA}, "lock")["plan"]["install"] == ["core<2"]


def test_a_requirement_from_a_repository_is_not_replaced(run, tmp_path):
    (tmp_path / "requirements.txt").write_text("alpha @ https://example.org/alpha-1.0-py3-none-any.whl\ncore==2.1")
    assert run({"a": OLD_ALPHA}, "lock", "--keep", "core", "--assume", "alpha ==1.0")["plan"] is None


def test_a_checkout_that_a_traceback_runs_through_is_not_upgraded(run):
    records = {"a": record(["core >=2"], ["core <2"], signatures=["no attribute 'gone'"])}
    frames = ["train.py", "/home/me/src/core/models.py"]
    log = "".join(f'  File "{path}", line 1, in f\n' for path in frames)
    report = run(records, "diagnose", "--assume", "core ==2.1", stdin=f"{log}AttributeError: no attribute 'gone'")
    assert (len(report["findings"]), report["plan"]) == (1, None)


def test_a_jetson_keeps_nvidia_s_builds(run, make_environment):
    python = make_environment({"alpha": "1.0", "torch": "2.6.0"})
    records = {"a": record(["alpha <2", "torch >=2.6"], ["torch <2.6"])}
    jetson = ["--assume", "host:jetpack ==6.1", "--ignore", "torch/*"]
    text = run(records, "env", "--python", python, *jetson, output="text")
    assert "torch must be NVIDIA's build for this Jetson" in text
    assert " install " not in text


def test_a_plan_from_a_log_trips_no_record_that_the_environment_would(run):
    error = record(["alpha <2"], ["alpha >=2"], signatures=["no attribute 'gone'"], conclusive=True)
    newest = {"a": error, "b": record(["alpha >=3", "core <2"], ["alpha <3"])}
    log = "core==1.0\nAttributeError: module 'alpha' has no attribute 'gone'"
    assert run(newest, "diagnose", stdin=log)["plan"]["install"] == ["alpha>=2,<3"]
    hidden = {"a": error, "b": record(["alpha <3", "core <2"], ["alpha >=3"])}
    arguments = ["diagnose", "--assume", "alpha ==1.0"]
    assert run(hidden, *arguments, stdin=log)["plan"]["install"] == ["alpha>=3,<3.1"]
    assert run(hidden, *arguments, "--ignore", "b", stdin=log)["plan"]["install"] == ["alpha>=2,<2.1"]


def test_each_fix_passes_the_planner_s_checks(run, make_environment):
    python = make_environment({"alpha": "1.0", "beta": "3.0", "core": "2.1"})
    records = {"a": OLD_ALPHA, "b": NEW_BETA}
    assert "install 'beta<3' 'core<2' or " in run(records, "env", "--python", python, output="text")
    text = run(records, "env", "--python", python, "--keep", "beta", output="text")
    assert "fix Use core <2. There is no command for that, as it collides with: b. or " in text


@pytest.mark.parametrize("output", ["text", "markdown", "sarif"])
def test_every_command_keeps_the_file_s_index_and_none_shows_its_password(run, tmp_path, output):
    index = "https://me:hunter2@registry.example.org/whl/cu118?token=hunter2"
    (tmp_path / "requirements.txt").write_text(f"--index-url {index}\ntorch==2.6.0\nalpha==1.0")
    text = run({"a": record(["alpha <2", "torch >=2.6"], ["torch <2.6"])}, "lock", output=output)
    assert set(re.findall(r"pip install 'torch[^ ]* ([\w=:/.-]*)", text)) == {
        "--index-url=https://registry.example.org/whl/cu118"
    }
    assert "hunter2" not in text


def test_poetry_is_not_told_to_sync_into_another_active_environment(run, make_environment, tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.poetry.dependencies]\nalpha = "1.0"\ncore = "*"')
    python = make_environment({"alpha": "1.0", "core": "2.1"}, tmp_path / ".venv")
    arguments = ["env", "--python", python, "--lock", "pyproject.toml"]
    assert run({"a": OLD_ALPHA}, *arguments)["plan"]["commands"][0] == "poetry add --lock 'core<2'"
    monkeypatch.setenv("VIRTUAL_ENV", str(make_environment().parent.parent))
    assert run({"a": OLD_ALPHA}, *arguments)["plan"]["commands"] == [f"pip --python {python} install 'core<2'"]


def test_a_dry_run_rules_out_a_plan_and_the_next_is_taken(plan, tmp_path):
    """The real uv, on wheels in a folder: core 1.1.1 turns out to pull in a beta that fails with it."""
    write_wheel(tmp_path, "core", "1.1.1", ["beta>=3"])
    write_wheel(tmp_path, "beta", "3.0")
    write_wheel(tmp_path, "alpha", "2.0.1")
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{tmp_path}']\n")
    report = plan({"a": OLD_ALPHA, "b": NEW_BETA}, {"alpha": "1.0", "core": "2.1"}, "--verify-plan")
    assert (report["plan"]["install"], report["plan"]["verified"]) == (["alpha>=2,<2.1"], True)
    assert "Installing core<2 was ruled out by a trial: the result would have b." in report["notes"]


@pytest.mark.parametrize("seed", range(12))
def test_a_plan_clears_what_it_claims_adds_nothing_and_has_no_spare_step(tmp_path, seed):
    chance = random.Random(seed)
    names, opposite = [f"p{number}" for number in range(7)], {"<": ">=", ">=": "<"}
    records = {}
    for number in range(14):
        sides = [(name, chance.choice(["<", ">="]), chance.choice("234")) for name in chance.sample(names, 2)]
        fixes = [[f"{name} {opposite[operator]}{edge}"] for name, operator, edge in sides[: chance.choice([1, 2, 2])]]
        records[f"r{number}"] = record([f"{name} {operator}{edge}" for name, operator, edge in sides], *fixes)
    data = write_data(tmp_path / "data", records, dict.fromkeys(names, "1.0 2.0 3.0 4.0"))

    def check(pins, **options):
        (tmp_path / "pins").write_text("\n".join({pin.split("==")[0]: pin for pin in pins}.values()))
        return compatcheck.check(compatcheck.read_lockfile(tmp_path / "pins"), data=[data], **options)

    def newest(argument):
        wanted = Requirement(argument)
        return f"{wanted.name}=={max(wanted.specifier.filter(['1.0', '2.0', '3.0', '4.0']))}"

    def found(arguments):
        return {finding.id for finding in check(map(newest, arguments)).findings}

    planned = 0
    for _ in range(5):
        pins, kept = [f"{name}=={chance.choice('1234')}.0" for name in names], chance.choice(names)
        report = check(pins, keep=[kept])
        if report.plan:
            planned += 1
            steps, remaining = report.plan.install, found(pins) - set(report.plan.clears)
            assert found([*pins, *steps]) == remaining
            assert not any(step.startswith(kept) for step in steps)
            assert all(found([*pins, *(other for other in steps if other != step)]) - remaining for step in steps)
    assert planned


def test_several_moves_of_python_are_one_step(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("numpy==1.21.6\nscipy==1.9.3")
    steps = cli("lock", "--python-version", "3.13", "--format", "json").json["steps"]
    assert steps == ["Move to python >=3.8,<3.11. (releases/numpy, releases/scipy)"]


def test_a_plan_for_a_list_says_that_the_other_pins_requirements_are_unknown(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("opencv-python==4.12.0.88\npandas==1.5.3\nnumpy==2.0.2")
    assert "`lock --online` tries it" in cli("lock", "--format", "json").json["notes"][-1]


def test_a_jetson_that_is_known_only_by_its_gpu_keeps_its_torch(plan):
    records = {"a": record(["alpha <2", "torch >=2.6"], ["torch <2.6"])}
    report = plan(records, {"alpha": "1.0", "torch": "2.6.0"}, "--assume", "gpu:capability ==8.7")
    assert "NVIDIA's build for this Jetson" in report["collisions"][0]
