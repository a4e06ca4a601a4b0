import io
import json
import os
import shutil
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest
import tomli_w
from hypothesis import settings

from compatcheck._cli import main

pytest_plugins = ["browsing"]
ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("COMPATCHECK_CACHE", str(ROOT / ".pytest_cache" / "compatcheck"))


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def ids(self):
        """The ids of the findings in a JSON report."""
        return [finding["id"] for finding in self.json["findings"]]


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run the command line in this process, from an empty folder and with no environment active."""
    monkeypatch.chdir(tmp_path)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX", "CONDA_DEFAULT_ENV", "PYTHONPATH"):
        monkeypatch.delenv(variable, raising=False)

    def run(*arguments, stdin=None):
        data = stdin.encode() if isinstance(stdin, str) else stdin or b""
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data), encoding="utf-8"))
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Result(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def make_environment(tmp_path_factory):
    """A real virtual environment that holds only the metadata of these packages. Returns its interpreter."""

    def make(packages=None, folder=None):
        folder = folder or tmp_path_factory.mktemp("venv")
        venv.create(folder, symlinks=os.name != "nt")
        python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        for name, version in (packages or {}).items():
            install(python, name, version)
        return python

    return make


@pytest.fixture
def shared():
    """Third-party cases that the project may not hold."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


def site_packages(python):
    return next(python.parent.parent.glob("**/site-packages"))


def install(python, name, version, requires=(), files=None):
    """Write a distribution as an installer would. `files` maps paths to their text. Returns its metadata folder."""
    folder = site_packages(python) / f"{name.replace('-', '_')}-{version}.dist-info"
    folder.mkdir()
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    (folder / "METADATA").write_text("\n".join([*headers, *(f"Requires-Dist: {text}" for text in requires), ""]))
    rows = []
    for path, text in (files or {}).items():
        (folder.parent / path).parent.mkdir(parents=True, exist_ok=True)
        (folder.parent / path).write_text(text)
        rows.append(f"{path},sha256={text.encode().hex()},{len(text)}\n")
    (folder / "RECORD").write_text("".join(rows))
    return folder


def record(when, *fixes, **more):
    """The table of a record about made-up packages. Each fix is a list of clauses, or a line of advice."""
    listed = [{"advice": fix} if isinstance(fix, str) else {"require": fix} for fix in fixes]
    table = {"title": f"Fails with {' and '.join(when)}", "cause": "A name is gone.", "stage": "import"}
    return {**table, "when": when, "fixes": listed, "sources": ["https://example.org/bug"], **more}


def write_data(folder, records, releases=None, documents=None):
    """A data folder with these records by id, these releases by package, and other documents by path."""
    tables = {f"records/{name}": table for name, table in records.items()} | (documents or {})
    if releases:
        tables["scraped/releases"] = {"packages": releases, **tables.get("scraped/releases", {})}
    for name, table in tables.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    return folder


def tool_file(name):
    """Something that `.ci/run` fetches and that is no Python package. There it is an error for it to be missing."""
    path = ROOT / ".ci/tools" / name
    if not path.exists() and not os.environ.get("COMPATCHECK_ALL_TESTS"):
        pytest.skip(f"needs {name}, which .ci/run installs")
    return path


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A git repository that holds what a build needs of the working tree, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in ("kb", "scrapers", "data", "site", "docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / ".ci").mkdir()
    for name in (
        "pyproject.toml",
        "README.md",
        "LICENSE",
        ".gitignore",
        ".pre-commit-hooks.yaml",
        ".ci/hatch_build.py",
    ):
        shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "All"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True)
    return folder
