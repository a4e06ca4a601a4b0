"""SARIF, the action's steps, the workflows and the pre-commit hook."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml

from conftest import ROOT, tool_file

PINS = "# ours\nnumpy==2.0.2\npandas==1.5.3\n"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the action runs on Linux")


def test_sarif_points_at_the_line_in_the_included_file(cli, tmp_path):
    (tmp_path / "my pins.txt").write_text(PINS)
    (tmp_path / "requirements.txt").write_text("-r 'my pins.txt'\n")
    result = cli("lock", "--format", "sarif")
    (found,) = result.json["runs"][0]["results"]
    place = found["locations"][0]["physicalLocation"]
    assert (result.status, found["ruleId"], found["level"]) == (1, "pandas/numpy-2-abi", "error")
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("my%20pins.txt", 3)


def test_sarif_fits_its_schema(cli, tmp_path):
    schema = json.loads(tool_file("sarif-schema.json").read_bytes())
    for text in (PINS, "alpha==1"):
        (tmp_path / "requirements.txt").write_text(text)
        jsonschema.Draft7Validator(schema).validate(cli("lock", "--format", "sarif").json)


def test_the_action_checks_a_lockfile_and_writes_a_summary(tmp_path):
    (tmp_path / "compatcheck").symlink_to(sys.prefix)
    (tmp_path / "a $(b).txt").write_text(PINS)
    step = ACTION["runs"]["steps"][-1]
    variables = dict.fromkeys(step["env"], "") | {"LOCKFILE": "a $(b).txt", "SARIF": "out.sarif"}
    variables |= {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    assert subprocess.run(["bash", "-ec", step["run"]], cwd=tmp_path, env=os.environ | variables).returncode == 1
    assert (tmp_path / "summary.md").read_text().startswith("## compatcheck: broken")
    assert json.loads((tmp_path / "out.sarif").read_text())["runs"][0]["results"]


def test_no_script_has_a_value_pasted_into_it():
    jobs = [
        job for path in ROOT.glob(".github/workflows/*") for job in yaml.safe_load(path.read_text())["jobs"].values()
    ]
    scripts = [step["run"] for job in [ACTION["runs"], *jobs] for step in job.get("steps", ()) if "run" in step]
    assert scripts
    assert not [script for script in scripts if "${{" in script]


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
