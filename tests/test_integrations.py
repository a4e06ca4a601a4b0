"""SARIF, the action's steps, the workflows and the pre-commit hook."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import jsonschema
import pytest
import yaml

import compatcheck
from compatcheck._outputs.render.markdown import render_markdown
from compatcheck._outputs.render.sarif import render_sarif
from compatcheck._outputs.render.text import Terminal, render_text
from conftest import ROOT, tool_file

PINS = "# ours\nnumpy==2.0.2\npandas==1.5.3\n"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the action runs on Linux")


def errors(sarif):
    return [result for result in sarif["runs"][0]["results"] if result["level"] == "error"]


def places(sarif):
    """The file and line of each error."""
    found = [result["locations"][0]["physicalLocation"] for result in errors(sarif)]
    assert all(place["region"]["endLine"] == place["region"]["startLine"] for place in found)
    return [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in found]


def test_sarif_points_at_each_side_from_the_repository_s_root(cli, tmp_path, monkeypatch):
    for folder in (".git", "deps"):
        (tmp_path / folder).mkdir()
    (tmp_path / "my pins.txt").write_text(PINS)
    (tmp_path / "deps/requirements.txt").write_text("-r '../my pins.txt'\n")
    monkeypatch.chdir(tmp_path / "deps")
    result = cli("lock", "requirements.txt", "--format", "sarif")
    found = {each["ruleId"] for each in errors(result.json)}
    assert (result.status, found) == (1, {"pandas/numpy-2-abi"})
    assert places(result.json) == [("my%20pins.txt", 3), ("my%20pins.txt", 2)]


def test_sarif_points_at_the_version_in_a_lock(cli, tmp_path):
    tables = '[[package]]\nname = "numpy"\nversion = "2.0.2"\n[[package]]\nname = "pandas"\nversion = "1.5.3"\n'
    (tmp_path / "poetry.lock").write_text(
        tables + '[metadata]\nlock-version = "2.0"\npython-versions = "3.11.*"\ncontent-hash = "0"\n'
    )
    assert places(cli("lock", "--format", "sarif").json) == [("poetry.lock", 6), ("poetry.lock", 3)]


def test_sarif_fingerprints_differ_by_side_and_outlast_an_edit(cli, tmp_path):
    prints = []
    for text in (PINS, "alpha==1\n\npandas==1.5.2\nnumpy==2.0.1\n"):
        (tmp_path / "requirements.txt").write_text(text)
        results = errors(cli("lock", "--format", "sarif").json)
        prints.append({each["partialFingerprints"]["primaryLocationLineHash"] for each in results})
    assert prints[0] == prints[1]
    assert len(prints[0]) == 2


def test_a_finding_in_source_is_shown_at_its_line(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text(PINS)
    report = compatcheck.check(compatcheck.read_lockfile())
    uses = [replace(report.findings[0], origin="code", file=str(tmp_path / "train.py"), line=n) for n in (7, 9)]
    report = replace(report, findings=tuple(uses), leads=())
    sarif = json.loads(render_sarif(report))
    assert places(sarif) == [("train.py", 7), ("train.py", 9)]
    assert len(sarif["runs"][0]["tool"]["driver"]["rules"]) == 1
    assert " train.py:7\n" in render_text(report, Terminal())
    assert "`train.py:7`" in render_markdown(report)


def test_sarif_of_reports_with_no_lockfile(cli, make_environment):
    validator = jsonschema.Draft7Validator(json.loads(tool_file("sarif-schema.json").read_bytes()))
    installed = compatcheck.read_environment(make_environment({"numpy": "2.0.2", "pandas": "1.5.3"}))
    sarif = json.loads(render_sarif(compatcheck.check(installed)))
    validator.validate(sarif)
    assert places(sarif)[0][0].endswith("pandas-1.5.3.dist-info")
    unplaced = json.loads(render_sarif(compatcheck.check(compatcheck.read_text(PINS))))
    validator.validate(unplaced)
    assert unplaced["runs"][0]["results"]


def test_sarif_fits_its_schema(cli, tmp_path):
    schema = json.loads(tool_file("sarif-schema.json").read_bytes())
    for text in (PINS, "alpha==1"):
        (tmp_path / "requirements.txt").write_text(text)
        jsonschema.Draft7Validator(schema).validate(cli("lock", "--format", "sarif").json)


def run_lockfile_step(folder, **given):
    """The exit status of the action's last step."""
    step = ACTION["runs"]["steps"][-1]
    variables = dict.fromkeys(step["env"], "") | given
    variables |= {"RUNNER_TEMP": str(folder), "GITHUB_STEP_SUMMARY": "summary.md"}
    return subprocess.run(["bash", "-ec", step["run"]], cwd=folder, env=os.environ | variables).returncode


def test_the_action_selects_groups_extras_and_a_platform(tmp_path):
    (tmp_path / "compatcheck").symlink_to(sys.prefix)
    (tmp_path / "pyproject.toml").write_text(
        """
        [project]
        name = "p"
        dependencies = ["alpha==1"]
        optional-dependencies = { a = [], b = ["numpy==2.0.2"] }
        [dependency-groups]
        c = []
        d = ["pandas==1.5.3; sys_platform == 'win32'"]
        """
    )
    given = {"LOCKFILE": "pyproject.toml", "EXTRA_NAMES": "a, b", "GROUP_NAMES": "c\nd\n"}
    assert run_lockfile_step(tmp_path, **given) == 0
    assert run_lockfile_step(tmp_path, **given, PLATFORM="windows", NO_DEFAULT_GROUPS="true") == 1


def test_the_action_checks_a_lockfile_and_writes_a_summary(tmp_path):
    (tmp_path / "compatcheck").symlink_to(sys.prefix)
    (tmp_path / "a $(b).txt").write_text(PINS)
    assert run_lockfile_step(tmp_path, LOCKFILE="a $(b).txt", SARIF="out.sarif") == 1
    assert (tmp_path / "summary.md").read_text().startswith("## compatcheck: broken")
    assert json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]


def all_steps():
    workflows = [yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/*")]
    actions = [ACTION, *(yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/actions/*/action.yml"))]
    jobs = [job for workflow in workflows for job in workflow["jobs"].values()] + [each["runs"] for each in actions]
    return [step for job in jobs for step in job["steps"]]


def test_no_script_has_a_value_pasted_into_it():
    scripts = [step["run"] for step in all_steps() if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


def test_actions_are_pinned_and_no_checkout_keeps_its_token():
    for step in (step for step in all_steps() if "uses" in step):
        assert re.fullmatch(r"\./.*|\S+@[0-9a-f]{40}", step["uses"])
        if step["uses"].startswith("actions/checkout@"):
            assert step["with"]["persist-credentials"] is False


def test_workflows_are_clean_under_actionlint():
    subprocess.run([tool_file("actionlint/bin/actionlint"), *ROOT.glob(".github/workflows/*")], cwd=ROOT, check=True)


@pytest.mark.installs
def test_the_real_pre_commit_installs_the_hook_from_git_and_runs_it(repository, tmp_path):
    project = tmp_path / "project"
    subprocess.run(["git", "init", "-q", project], check=True)
    (project / "requirements.txt").write_text(PINS)
    subprocess.run(["git", "add", "."], cwd=project, check=True)
    done = subprocess.run(
        [shutil.which("pre-commit", path=Path(sys.executable).parent), "try-repo", repository, "--all-files"],
        cwd=project,
        env=os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "pandas/numpy-2-abi" in done.stdout
