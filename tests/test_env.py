import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import install, record, site_packages, write_data

BROKEN = {"pandas": "1.5.3", "numpy": "2.0.2"}
POSIX = pytest.mark.skipif(os.name == "nt", reason="needs a POSIX layout")


@pytest.fixture
def env(cli):
    return lambda python, *more: cli("env", "--python", python, "--format", "json", *more)


def test_text_gives_verdict_cause_evidence_and_fix(cli, make_environment):
    result = cli("env", "--python", make_environment(BROKEN))
    assert result.status == 1
    assert result.out.startswith("BROKEN")
    for part in ("pandas 1.5.3, numpy 2.0.2", "at import", "'numpy<2'", "reproduced", "2 packages", "Plan to clear"):
        assert part in " ".join(result.out.replace('"', "'").split())
    assert "\x1b" not in result.out


def test_working_environment_passes(env, make_environment):
    result = env(make_environment({"pandas": "2.2.2", "numpy": "2.0.2"}))
    assert (result.status, result.json["verdict"], result.json["plan"]) == (0, "no-known-issues", None)


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_reads_the_active_environment_and_says_so(cli, make_environment, monkeypatch, variable):
    monkeypatch.setenv(variable, str(make_environment(BROKEN).parent.parent))
    result = cli("env", "--format", "json")
    assert "the active" in result.json["facts"]["source"]
    assert result.json["plan"]["commands"][0].startswith("pip ")


def test_passes_over_its_own_tool_environment(cli, make_environment, monkeypatch, tmp_path):
    own = make_environment().parent.parent
    (own / "uv-receipt.toml").touch()
    monkeypatch.setattr(sys, "prefix", str(own))
    monkeypatch.setenv("VIRTUAL_ENV", str(own))
    make_environment(BROKEN, tmp_path / ".venv")
    assert cli("env", "--format", "json").ids == ["pandas/numpy-2-abi"]


def test_runs_nothing_from_the_environment(env, make_environment, tmp_path):
    python = make_environment(BROKEN)
    trap = f"import pathlib; pathlib.Path({str(tmp_path / 'ran')!r}).touch()\n"
    for name in ("trap.pth", "sitecustomize.py", "usercustomize.py", "numpy.py"):
        (site_packages(python) / name).write_text(trap)
    assert env(python).status == 1
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("minor", ["3.6", "3.8", "3.13"])
def test_other_pythons(env, tmp_path, minor):
    found = sorted(Path.home().glob(f".pyenv/versions/{minor}.*/bin/python"))
    if not found:
        pytest.skip(f"needs Python {minor}")
    subprocess.run([found[0], "-m", "venv", "--without-pip", tmp_path / "old"], check=True)
    install(tmp_path / "old/bin/python", "alpha", "1.0")
    facts = env(tmp_path / "old").json["facts"]
    assert facts["python"].startswith(f"{minor}.")
    assert facts["packages"] == {"alpha": "1.0"}


@pytest.mark.parametrize(
    ("numpy", "verdict"),
    [
        ("2.0.2+mkl", "broken"),
        ("2.1.0.dev20240601", "broken"),
        ("2.0.0rc1", "undecided"),
        ("1.26.4+x", "no-known-issues"),
    ],
)
def test_local_versions_and_nightlies(env, make_environment, numpy, verdict):
    assert env(make_environment({**BROKEN, "numpy": numpy})).json["verdict"] == verdict


def test_egg_info_editable_and_git_installs(env, make_environment, tmp_path):
    python = make_environment()
    (site_packages(python) / "Old_Egg-0.3.egg-info").write_text("Name: Old_Egg\r\nVersion: 0.3\r\n")
    editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
    (install(python, "mine", "0.0.0") / "direct_url.json").write_text(json.dumps(editable))
    from_git = {"url": "https://me:secret@example.org/a/b.git", "vcs_info": {"commit_id": "f" * 40}}
    (install(python, "theirs", "2.0") / "direct_url.json").write_text(json.dumps(from_git))
    result = env(python)
    assert result.json["facts"]["packages"] == {"mine": "0.0.0", "old-egg": "0.3", "theirs": "2.0"}
    assert "editable install" in result.out
    assert "example.org/a/b.git@ffff" in result.out
    assert "secret" not in result.out


def test_a_package_installed_twice_is_not_guessed(env, make_environment):
    python = make_environment(BROKEN)
    install(python, "numpy", "1.26.4")
    report = env(python).json
    assert report["verdict"] == "undecided"
    assert any("installed twice" in note for note in report["notes"])


def test_conda_packages_have_their_pypi_names_and_conda_commands(env, make_environment):
    python = make_environment(BROKEN)
    meta = python.parent.parent / "conda-meta"
    meta.mkdir()
    for name in ("pytorch-2.4.1-py3.11_cuda11.8_cudnn9_0", "numpy-2.0.2-py311h0_0", "libzlib-1.3.1-h0_2"):
        (meta / f"{name}.json").write_text("{}")
    report = env(python).json
    assert report["facts"]["packages"] == {**BROKEN, "torch": "2.4.1"}
    assert report["facts"]["other"]["build:torch.cuda"] == "11.8"
    assert report["plan"]["commands"][0].startswith("conda install -p")


@POSIX
@pytest.mark.parametrize("place", ["Scripts/python.exe", "python.exe", "bin/python3"])
def test_finds_the_interpreter_in_each_system_s_layout(env, make_environment, tmp_path, place):
    launcher = tmp_path / "my env" / place
    launcher.parent.mkdir(parents=True)
    launcher.write_text(f'#!/bin/sh\nexec "{make_environment(BROKEN)}" "$@"\n')
    launcher.chmod(0o755)
    assert env(tmp_path / "my env").ids == ["pandas/numpy-2-abi"]


def test_reads_metadata_as_windows_writes_it(env, make_environment):
    python = make_environment()
    folder = install(python, "alpha", "1.0", requires=["beta>=2"])
    (folder / "METADATA").write_bytes((folder / "METADATA").read_bytes().replace(b"\n", b"\r\n"))
    (folder / "RECORD").write_bytes(b"alpha\\core.cp311-win_amd64.pyd,sha256=x,10\r\n")
    assert env(python).ids == ["files/lost/alpha", "requirements/beta"]


def test_unmet_requirements_are_folded_and_follow_root_causes(env, make_environment):
    python = make_environment(BROKEN)
    install(python, "alpha", "1", requires=["numpy<2", "gone; python_version < '3'", "extra-only; extra == 'x'"])
    install(python, "beta", "1", requires=["numpy<1.27"])
    result = env(python)
    assert result.ids == ["pandas/numpy-2-abi", "requirements/numpy"]
    assert result.json["findings"][1]["subjects"] == ["numpy", "alpha", "beta"]
    assert result.json["plan"]["install"] == ["numpy<2"]


def test_overwritten_files_are_repaired_with_the_fuller_build(env, make_environment):
    python = make_environment()
    install(python, "onnxruntime-gpu", "1.22.0", files={"onnxruntime/core.py": "gpu"})
    install(python, "onnxruntime", "1.22.0", files={"onnxruntime/core.py": "cpu"})
    result = env(python)
    assert result.ids == ["files/overlap/onnxruntime+onnxruntime-gpu"]
    assert sorted(result.json["plan"]["remove"]) == ["onnxruntime", "onnxruntime-gpu"]
    assert result.json["plan"]["install"] == ["onnxruntime-gpu==1.22.0"]


def test_namespace_packages_do_not_overlap(env, make_environment):
    python = make_environment()
    install(python, "space-a", "1", files={"space/__init__.py": "# a", "space/a.py": "1"})
    install(python, "space-b", "1", files={"space/__init__.py": "# b", "space/b.py": "1"})
    assert env(python).ids == []


@pytest.mark.parametrize(
    ("installed", "locked", "place"),
    [("2.0.2", "2.0.2", "both"), ("2.0.2", "1.26.4", "environment"), ("1.26.4", "2.0.2", "lock")],
)
def test_says_on_which_side_of_a_lock_a_failure_lies(env, make_environment, tmp_path, installed, locked, place):
    (tmp_path / "pins.txt").write_text(f"pandas==1.5.3\nnumpy=={locked}\n")
    report = env(make_environment({**BROKEN, "numpy": installed}), "--lock", "pins.txt").json
    assert [finding["place"] for finding in report["findings"]] == [place]
    assert report["drift"] == [{"package": "numpy", "installed": installed, "locked": locked}] * (installed != locked)


def test_the_project_s_lock_is_found_but_cannot_spoil_the_check(env, make_environment, tmp_path):
    python = make_environment({**BROKEN, "numpy": "1.26.4"})
    packages = "".join(f'[[packages]]\nname = "{name}"\nversion = "{version}"\n' for name, version in BROKEN.items())
    (tmp_path / "pylock.toml").write_text(f'lock-version = "1.0"\n{packages}')
    assert env(python).json["verdict"] == "at-risk"
    assert env(python, "--no-lock").json["verdict"] == "no-known-issues"
    (tmp_path / "pylock.toml").write_text("")
    assert "was not compared" in env(python).out
    assert env(python, "--lock", "pylock.toml").status == 2


def test_settings_in_pyproject(env, make_environment, tmp_path):
    python = make_environment({**BROKEN, "alpha": "1"})
    write_data(tmp_path / "ours", {"alpha/slow": record(["alpha <2"], ["alpha >=2"], stage="use", feature="saving")})
    settings = '[tool.compatcheck]\nignore = ["pandas/*"]\ndata = ["ours"]\n'
    (tmp_path / "pyproject.toml").write_text(settings)
    result = env(python)
    assert (result.status, result.ids, result.json["ignored"]) == (0, ["alpha/slow"], ["pandas/numpy-2-abi"])
    (tmp_path / "pyproject.toml").write_text(settings + 'fail-on = "at-risk"')
    assert env(python).status == 1
    (tmp_path / "pyproject.toml").write_text(settings + 'fail_on = "at-risk"')
    assert "unknown key 'fail_on'" in env(python).err


def test_assume_overrides_what_was_detected(env, make_environment):
    python = make_environment(BROKEN)
    assert env(python, "--assume", "numpy ==1.26.4").ids == []
    assert "unknown subject" in env(python, "--assume", "gpu:drive ==1").err


def test_what_is_no_environment_is_refused(env, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    assert "env: not found" in env("./env").err
    for path in (tmp_path / "missing", tmp_path, tmp_path / "notes.txt", shutil.which("git")):
        result = env(path)
        assert (result.status, result.out) == (2, "")
        assert Path(path).name in result.err


def test_markdown_keeps_inspected_text_inert(cli, make_environment):
    python = make_environment()
    install(python, "alpha", "1.0", requires=["beta"])
    metadata = next(site_packages(python).glob("alpha*/METADATA"))
    metadata.write_text(metadata.read_text().replace("Version: 1.0", "Version: <img src=x> @someone"))
    out = cli("env", "--python", python, "--format", "markdown").out
    assert out.startswith("## compatcheck: at-risk")
    assert "<img" in out
    outside_code = re.sub(r"`[^`\n]*`|\\.", "", out)
    assert "<img" not in outside_code
    assert "@someone" not in outside_code


def test_a_wheel_from_a_file_is_not_taken_for_the_default_build(env, make_environment):
    python = make_environment()
    direct = {"url": "file:///wheels/torch-2.11.0-py3-none-any.whl", "archive_info": {}}
    (install(python, "torch", "2.11.0") / "direct_url.json").write_text(json.dumps(direct))
    result = env(python, "--assume", "gpu:driver ==550.54")
    assert result.ids == []
    assert "another build" in result.json["notes"][0]


@pytest.mark.parametrize(("pins", "verdict"), [("alpha==1\nbeta>=1", "undecided"), ("alpha==1", "no-known-issues")])
def test_no_lead_stands_under_no_known_issues(cli, tmp_path, pins, verdict):
    slow = record(["alpha <2", "beta >=2"], ["beta <2"], stage="use", feature="saving")
    (tmp_path / "requirements.txt").write_text(pins)
    report = cli("lock", "--data", write_data(tmp_path / "ours", {"alpha/slow": slow}), "--format", "json").json
    assert (report["verdict"], bool(report["leads"])) == (verdict, verdict == "undecided")
