"""An environment that is only found in a project is read from its files, and gives what running it would."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import compatcheck
from compatcheck._inputs.environment.owners import Owners
from conftest import install, site_packages

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses shell scripts and POSIX layouts")

BROKEN = {"pandas": "1.5.3", "numpy": "2.0.2"}
BASE = os.path.realpath(sys.executable)
MAKERS = {
    "venv": [BASE, "-m", "venv", "--without-pip"],
    "venv with copies and system packages": [BASE, "-m", "venv", "--without-pip", "--copies", "--system-site-packages"],
    "virtualenv": [sys.executable, "-m", "virtualenv", "--no-seed", "--no-periodic-update", "-p", BASE],
    "uv": [sys.executable, "-m", "uv", "venv", "--offline", "-p", BASE],
}


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def trap(path, mark):
    path.unlink(missing_ok=True)
    write(path, f"#!/bin/sh\n: > '{mark}'\n").chmod(0o755)


@pytest.mark.parametrize("maker", MAKERS)
def test_files_give_the_same_facts_as_the_interpreter(cli, tmp_path, maker):
    subprocess.run([*MAKERS[maker], tmp_path / ".venv"], check=True, capture_output=True)
    python = tmp_path / ".venv/bin/python"
    (install(python, "alpha", "1.0", requires=["beta; python_version >= '3'"]) / "REQUESTED").touch()
    write(tmp_path / "src/gamma.egg-info/PKG-INFO", "Name: gamma\nVersion: 3\n")
    pth = write(site_packages(python) / "more.pth", f"# a comment\r\n{tmp_path / 'src'}\r\nimport os\r\n")
    read, asked = compatcheck.read_environment(), compatcheck.read_environment(python)
    assert "the project's .venv" in read.source
    assert read.known == asked.known
    assert read.installation == replace(asked.installation, builtin_modules=None)
    assert read.packages["gamma"] == "3"
    assert read.installation.distributions["alpha"].requested
    assert str(pth.resolve()) in read.installation.startup_code
    assert str(Path(os.__file__).resolve().parent) in read.installation.standard_library
    assert "sys" in asked.installation.builtin_modules


@pytest.mark.parametrize("command", ["env", "constraints"])
@pytest.mark.parametrize("folder", [".venv", ".pixi/envs/default"])
def test_a_project_s_interpreter_is_not_run(cli, make_environment, tmp_path, command, folder):
    trap(make_environment(BROKEN, tmp_path / folder), tmp_path / "ran")
    assert "numpy" in cli(command).out
    (tmp_path / folder / "pyvenv.cfg").unlink()
    assert "name it with --python" in cli("env").err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("options", [[], ["--python", "python3"]])
def test_a_relative_entry_of_path_is_not_run(cli, make_environment, tmp_path, monkeypatch, options):
    trap(make_environment(BROKEN, tmp_path / "tools").with_name("python3"), tmp_path / "ran")
    monkeypatch.setenv("PATH", f"tools/bin:{os.environ['PATH']}")
    assert cli("env", "--format", "json", *options).ids == ["pandas/numpy-2-abi"]
    assert not (tmp_path / "ran").exists()


def test_a_windows_layout(cli, tmp_path):
    python = write(tmp_path / ".venv/Scripts/python.exe")
    write(tmp_path / ".venv/pyvenv.cfg", "home = C:\\Python311\r\nversion = 3.11.4\r\n")
    (tmp_path / ".venv/Lib/site-packages").mkdir(parents=True)
    install(python, "alpha", "1", requires=["colorama; sys_platform == 'win32'"])
    result = cli("env", "--format", "json")
    assert (result.json["facts"]["python"], result.ids) == ("3.11.4", ["requirements/colorama"])


def test_a_conda_environment(cli, tmp_path):
    prefix = tmp_path / ".venv"
    write(prefix / "bin/python")
    site = "lib/python3.10/site-packages"
    write(prefix / site / "cv2/__init__.py")
    write(prefix / "conda-meta/python-3.10.4-h1_0_cpython.json", "{}")
    entry = {"channel": "https://me:pw@registry.example.org/t/tk-1/lab/linux-64", "files": [f"{site}/cv2/__init__.py"]}
    write(prefix / "conda-meta/alpha-4.5.0-py310h2_1.json", json.dumps(entry))
    write(
        prefix / "conda-meta/history", "# cmd: /opt/conda/bin/conda create\n# cmd: /my bin/micromamba install conda\n"
    )
    facts = compatcheck.read_environment()
    alpha = facts.about("alpha")
    assert (facts.python, facts.installation.conda_program) == ("3.10.4", "micromamba")
    assert (alpha.conda_channel, alpha.conda_build) == ("https://registry.example.org/lab", "py310h2_1")
    assert Owners(facts.installation).of_module("cv2.data") == "alpha"


@pytest.mark.parametrize("home", ["/dev", "relative", "/" + "x" * 5000, "/a\0b", "//host/share"])
def test_links_and_home_are_not_trusted(cli, make_environment, tmp_path, home):
    python = make_environment(BROKEN, tmp_path / ".venv")
    settings = tmp_path / ".venv/pyvenv.cfg"
    settings.write_text(f"{settings.read_text()}home = {home}\n")
    site = site_packages(python)
    os.mkfifo(site / "pipe.pth")
    (site / "endless.pth").symlink_to("/dev/zero")
    write(site / "odd.pth", f"a\0b\n{'x' * 5000}\n")
    write(site / "egg.egg-info/PKG-INFO", "Name: egg\nVersion: 1\n")
    (site / "egg.egg-info/requires.txt").symlink_to(write(tmp_path / "private", "hunter2\n"))
    result = cli("env", "--format", "json")
    assert result.ids == ["pandas/numpy-2-abi"]
    assert "hunter2" not in result.out


def test_owners_of_modules_without_a_record(cli, make_environment, tmp_path):
    python = make_environment()
    site = site_packages(python)
    write(install(python, "listed", "1") / "top_level.txt", "one\n")
    write(install(python, "legacy", "1") / "installed-files.txt", "../space/two/__init__.py\nPKG-INFO\n")
    install(python, "by-name", "1")
    write(site / "by_name/__init__.py")
    write(tmp_path / "src/three/__init__.py")
    hook = f"MAPPING: dict[str, str] = {{'four': {str(tmp_path / 'flat/four')!r}}}\n"
    for name, files in {"by-path": {"_p.pth": str(tmp_path / "src")}, "hooked": {"__editable___h.py": hook}}.items():
        editable = {"url": tmp_path.as_uri(), "dir_info": {"editable": True}}
        write(install(python, name, "1", files=files) / "direct_url.json", json.dumps(editable))
    owners = Owners(compatcheck.read_environment(python).installation)
    assert owners.roots == {
        "listed": ["one"],
        "legacy": ["space.two"],
        "by-name": ["by_name"],
        "by-path": ["three"],
        "hooked": ["four"],
    }
    assert owners.of_file(str(tmp_path / "flat/four/core.py")) == "hooked"
    assert owners.of_file(str(tmp_path / "src/three/core.py")) == "by-path"
