"""Where the linker finds files, what it does with those that it cannot read, and its caches."""

import json
import subprocess
import sys

import pytest

from conftest import install, site_packages
from linked import app_and_lib, real_error, write_files

GONE = "from lib import gone"


@pytest.fixture
def status(cli):
    return lambda python: cli("env", "--python", python).status


@pytest.fixture
def cache(monkeypatch, tmp_path_factory, cli):
    """An empty cache of code beside the compiled records that the other tests use."""
    folder = tmp_path_factory.mktemp("cache")
    for module in ("_checks.code.reading", "_inputs.source.summaries"):
        monkeypatch.setattr(f"compatcheck.{module}.cache_folder", lambda: folder)
    return folder


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("def (", "do not parse"),
        ("x = " + "[" * 5000 + "]" * 5000, "unknown, as they"),
        ("x = 1\n" * 800_000, "too large"),
        ("\0", "do not parse"),
    ],
    ids=["syntax", "deep", "huge", "binary"],
)
def test_a_file_that_cannot_be_read_is_unknown_and_named(cli, make_environment, text, reason):
    result = cli("env", "--python", app_and_lib(make_environment(), GONE, text), "--format", "json")
    assert result.ids == []
    assert any(reason in note and "lib/__init__.py" in note for note in result.json["notes"])


def test_a_chain_of_imports_past_the_limit_ends_without_a_fault(status, make_environment):
    chain = {f"app/m{number}.py": f"from . import m{number + 1}" for number in range(300)}
    assert status(app_and_lib(make_environment(), "from . import m0", more=chain | {"app/m300.py": ""})) == 0


@pytest.mark.parametrize(
    "data", [b"\xef\xbb\xbfhere = 1\r\n", b"# coding: latin-1\nhere = '\xe9'\n", b"x = 1\rhere = 1\r"]
)
def test_source_is_read_as_python_reads_it(status, make_environment, data):
    for app, expected in (("from lib import here", 0), (GONE, 1)):
        python = app_and_lib(make_environment(), app)
        (site_packages(python) / "lib/__init__.py").write_bytes(data)
        assert status(python) == bool(real_error(python)) == expected


def test_an_editable_install_is_followed_into_its_checkout(cli, make_environment, tmp_path_factory):
    python, checkout = make_environment(), write_files(tmp_path_factory.mktemp("src"), {"app/__init__.py": GONE})
    install(python, "lib", "2.0", files={"lib/__init__.py": ""})
    metadata = install(python, "app", "1.0", ["lib"], {"__editable__.app-1.0.pth": f"{checkout}\n"})
    (metadata / "direct_url.json").write_text(json.dumps({"url": checkout.as_uri(), "dir_info": {"editable": True}}))
    (finding,) = cli("env", "--python", python, "--format", "json").json["findings"]
    assert (finding["severity"], finding["subjects"]) == ("broken", ["app", "lib"])
    assert finding["file"] in real_error(python)


def test_any_change_to_the_files_is_seen_through_the_cache(status, make_environment):
    python = app_and_lib(make_environment(), GONE)
    lib = site_packages(python) / "lib"
    changes = [
        lambda: None,
        lambda: (lib / "__init__.py").write_text("gone = 1"),
        lambda: (lib / "__init__.py").write_text("here = 1"),
        lambda: (lib / "gone.py").write_text(""),
        lambda: (lib / "gone.py").unlink(),
    ]
    seen = []
    for change in changes:
        change()
        seen.append(status(python))
        assert status(python) == seen[-1] == bool(real_error(python))
    assert seen == [1, 0, 1, 0, 1]


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[::-1]])
def test_a_damaged_cache_only_costs_time(cli, make_environment, cache, damage):
    python = app_and_lib(make_environment(), GONE)
    first = cli("env", "--python", python)
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {"code", "readings"}
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    assert cli("env", "--python", python) == first


def test_a_cache_that_cannot_be_written_only_costs_time(status, make_environment, cache):
    (cache / "code").write_text("")
    assert status(app_and_lib(make_environment(), GONE)) == 1


def test_runs_at_once_that_share_the_work_with_other_processes_agree(make_environment, tmp_path):
    filler = f"# {tmp_path}\n" * 1000
    modules = {f"app/m{number}.py": f"# {number}\n{filler}" for number in range(120)}
    app = "".join(f"from . import m{number}\n" for number in range(120))
    python = app_and_lib(make_environment(), app, more=modules | {"app/m119.py": GONE})
    command = [sys.executable, "-m", "compatcheck", "env", "--python", python, "--format", "json"]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, cwd=tmp_path) for _ in range(2)]
    first, second = (json.loads(run.communicate()[0]) for run in runs)
    assert first == second
    assert [finding["id"] for finding in first["findings"]] == ["code/lib/lib.gone"]
