import os
import random
import sys
import zipfile
from pathlib import Path

import pytest

import compatcheck
from conftest import install, record, write_data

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


def test_takes_the_first_fix_at_the_nearest_release(plan):
    assert plan({"a": OLD_ALPHA}, {"alpha": "1.0", "core": "2.1"})["plan"]["install"] == ["core==1.1.1"]


def test_does_not_trade_one_failure_for_another(plan):
    report = plan({"a": OLD_ALPHA, "b": NEW_BETA}, {"alpha": "1.0", "beta": "3.0", "core": "2.1"})
    assert report["plan"]["install"] == ["alpha==2.0.1"]


def test_one_change_that_clears_two_findings_beats_two(plan):
    records = {name: record([f"{name} <2", "core >=2"], [f"{name} >=2"], ["core <2"]) for name in ("alpha", "beta")}
    assert plan(records, {"alpha": "1.0", "beta": "1.0", "core": "2.1"})["plan"]["install"] == ["core==1.1.1"]


def test_respects_declared_requirements(plan):
    packages, requires = {"alpha": "1.0", "gamma": "3.0", "core": "2.1"}, {"gamma": ["core>=2"]}
    assert plan({"a": OLD_ALPHA}, packages, requires=requires)["plan"]["install"] == ["alpha==2.0.1"]
    kept = plan({"a": OLD_ALPHA}, packages, "--keep", "Alpha", requires=requires)
    assert kept["plan"]["install"] == ["core==1.1.1", "gamma<3.0"]


def test_respects_the_python_in_use(plan):
    pythons = {"scraped/releases": {"pythons": {"core": {"3.13": "2.0 3.0"}}}}
    report = plan({"a": OLD_ALPHA}, {"alpha": "1.0", "core": "2.1"}, "--assume", "python ==3.13.1", documents=pythons)
    assert report["plan"]["install"] == ["alpha==2.0.1"]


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
    assert plan(records, packages)["plan"]["install"] == ["alpha==2.0.1"]
    assert plan(records, packages, "--keep", "alpha")["plan"]["install"] == [
        "torch==2.5.1+cu124",
        "torchvision==0.20.*",
        "--extra-index-url=https://download.pytorch.org/whl/cu124",
    ]
    vendor = plan(records, {"alpha": "1.0", "torch": "2.6.0+nv25.1"}, "--keep", "alpha")
    assert vendor["plan"] is None
    assert "special build" in vendor["collisions"][0]


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("pandas==1.5.3\nnumpy==2.0.2", "pip install numpy==1.26.4"),
        ('[project]\ndependencies = ["pandas==1.5.3", "numpy==2.0.2"]\n[tool.uv]', "uv add numpy==1.26.4"),
        ('[project]\ndependencies = ["pandas==1.5.3", "numpy==2.0.2"]\n[tool.pdm]', "pdm add numpy==1.26.4"),
        ('[tool.poetry.dependencies]\npandas = "1.5.3"\nnumpy = "2.0.2"', "poetry add numpy==1.26.4"),
        ("dependencies:\n- gensim=4.3.2\n- scipy==1.13.1", "conda install scipy=1.12"),
    ],
)
def test_commands_suit_the_tool(cli, tmp_path, text, command):
    (tmp_path / "file").write_text(text)
    assert cli("lock", "file", "--format", "json").json["plan"]["commands"] == [command]


def test_a_dry_run_rules_out_a_plan_and_the_next_is_taken(plan, tmp_path, monkeypatch):
    """The real uv, on wheels in a folder: core 1.1.1 turns out to pull in a beta that fails with it."""
    for name, version, requires in [("core", "1.1.1", "beta>=3"), ("beta", "3.0", ""), ("alpha", "2.0.1", "")]:
        with zipfile.ZipFile(tmp_path / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            metadata = (
                f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
                + f"Requires-Dist: {requires}\n" * bool(requires)
            )
            wheel.writestr(f"{name}-{version}.dist-info/METADATA", metadata)
            wheel.writestr(f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = ['{tmp_path}']\n")
    monkeypatch.setenv("PATH", os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    report = plan({"a": OLD_ALPHA, "b": NEW_BETA}, {"alpha": "1.0", "core": "2.1"}, "--verify-plan")
    assert (report["plan"]["install"], report["plan"]["verified"]) == (["alpha==2.0.1"], True)
    assert "core==1.1.1 was ruled out by a dry run: the result would have b." in report["notes"][-1]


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

    def found(pins):
        return {finding.id for finding in check(pins).findings}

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
