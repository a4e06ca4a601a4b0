"""`resolve`, with the real uv on a loopback index."""

import os
import socket
import sys
import tomllib
from pathlib import Path

import pytest

from conftest import record, write_data
from dated_index import DatedIndex, commit
from installers import Shell, serving

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The user's index, set where users set it: in their own uv.toml."""
    index = DatedIndex(tmp_path / "index")
    with serving(index.folder) as address:
        index.shell = Shell(tmp_path / "home", address)
        index.shell.variables["UV_CACHE_DIR"] = str(tmp_path / "cache")
        for name in [name for name in os.environ if name.startswith("UV_")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        index.wheel("liba 1.0", "2023-01-10", code="old = 1\n")
        index.wheel("liba 2.0", "2024-01-10", code="new = 1\n")
        index.wheel("liba 3.0", "2025-01-10", code="new = 1\n")
        yield index


@pytest.fixture
def repo(tmp_path):
    return tmp_path / "repo"


@pytest.fixture
def resolve(cli, index, repo):
    def run(*options, python=PYTHON):
        return cli("resolve", repo, "--format", "json", *(["--python-version", python] if python else []), *options)

    return run


def pins(result):
    assert result.out, result.err
    return result.json["environment"]["requirements"]


def said(result, kind):
    return " | ".join(reason["text"] for reason in result.json["explanation"] if reason["kind"] == kind)


def test_the_date_is_that_of_the_code_and_the_commands_build_it(resolve, index, repo):
    index.wheel("liba 2.1rc1", "2024-02-01")
    index.wheel("libb 1.0", "2023-01-10", ["liba"])
    commit(repo, "2024-03-01", {"requirements.txt": "libb\n", "train.py": "import libb\n"})
    commit(repo, "2025-06-01", {"README.md": "A new badge.\n"})
    result = resolve()
    assert (result.status, pins(result)) == (0, ["liba==2.0", "libb==1.0"])
    assert result.json["environment"]["install_options"] == ["--exclude-newer", "2024-03-01"]
    index.shell.run(*result.json["environment"]["commands"], folder=repo.parent)
    index.shell.run(".venv/bin/python -c 'from liba import new'", folder=repo)
    assert ".venv-" in resolve().json["environment"]["commands"][-1], "an environment that exists is not replaced"
    assert pins(resolve("--as-of", "2023-06-01")) == ["liba==1.0", "libb==1.0"]


def test_a_pin_newer_than_the_code_moves_the_date_unless_the_user_gave_it(resolve, repo):
    commit(repo, "2023-06-01", {"requirements.txt": "liba==2.0\n"})
    result = resolve()
    assert pins(result) == ["liba==2.0"]
    assert "2024-01-11: liba==2.0 (requirements.txt:1)" in said(result, "date")
    result = resolve("--as-of", "2023-06-01")
    assert (result.status, result.json["environment"]) == (1, None)


def test_without_history_the_pins_and_then_the_names_give_the_date(resolve, index, repo):
    index.wheel("libb 1.0", "2024-02-01", ["liba"])
    commit(repo, None, {"requirements.txt": "libb==1.0\n"})
    assert pins(resolve()) == ["liba==2.0", "libb==1.0"]
    index.wheel("numpy 1.23.5", "2023-02-01", code="float = float\n")
    index.wheel("numpy 1.26.4", "2024-02-05")
    commit(repo, None, {"requirements.txt": "liba\nnumpy\n", "train.py": "import numpy as np\nnp.float\n"})
    assert pins(resolve()) == ["liba==1.0", "numpy==1.23.5"]


def test_the_python_is_one_that_has_wheels(resolve, index, repo):
    index.source("native 1.0", "2022-01-10")
    index.wheel("native 1.0", "2022-01-10", python="cp38")
    commit(repo, "2023-06-01", {"requirements.txt": "native==1.0\n"})
    assert resolve("--metadata-only", python=None).json["environment"]["python"] == "3.8"
    assert not index.built.exists()


def test_imports_are_added_through_bundled_data_alone(resolve, index, repo):
    index.wheel("pyyaml 6.0", "2023-01-10", module="yaml")
    for name in ("mystery", "tqdm", "wandb", "pytest", "addict"):
        index.wheel(f"{name} 1.0", "2023-01-10")
    code = "import os, yaml, mystery, addict\ntry:\n import wandb\nexcept ImportError:\n pass\ndef f():\n import tqdm\n"
    commit(repo, "2024-03-01", {"train.py": code, "addict.py": "", "tests/test_it.py": "import pytest\n"})
    result = resolve()
    assert pins(result) == ["pyyaml==6.0"]
    assert said(result, "added") == "pyyaml 6.0: train.py:1 imports yaml"
    assert "mystery (train.py:1)" in said(result, "not added")
    assert "tqdm (train.py:7)" in said(result, "not added")
    assert (result.json["verdict"], result.json["leads"][0]["title"]) == ("undecided", "The environment lacks mystery")


def test_a_module_that_a_declared_fork_installs_is_not_added_again(resolve, index, repo):
    index.wheel("pyyaml 6.0", "2023-01-10", module="yaml", file="loader.py")
    index.wheel("forked 1.0", "2023-01-10", code="fork = 1\n", module="yaml", file="loader.py")
    commit(repo, "2024-03-01", {"requirements.txt": "forked\n", "train.py": "import yaml\n"})
    result = resolve()
    assert pins(result) == ["forked==1.0"]
    assert (result.json["verdict"], said(result, "added"), said(result, "not added")) == ("no-known-issues", "", "")


def test_what_a_package_imports_and_does_not_require_is_added(resolve, index, repo):
    index.wheel("libb 1.0", "2023-01-10", code="import yaml\n")
    index.wheel("pyyaml 6.0", "2023-01-10", module="yaml")
    commit(repo, "2024-03-01", {"requirements.txt": "libb\n"})
    assert pins(resolve()) == ["libb==1.0", "pyyaml==6.0"]
    assert pins(resolve("--metadata-only")) == ["libb==1.0"]


def test_a_name_with_no_history_gets_the_release_of_its_importers_time(resolve, index, repo):
    index.wheel("libb 1.0", "2023-02-01", ["liba"], code="from liba import old\n")
    commit(repo, "2024-03-01", {"requirements.txt": "libb\n"})
    result = resolve()
    assert (result.status, pins(result)) == (0, ["liba==1.0", "libb==1.0"])
    assert said(result, "bound").startswith("liba<=1.0")


@pytest.mark.parametrize(
    ("declared", "fix", "chosen", "kind"),
    [
        ("liba", "liba <2", "1.0", "bound"),
        ("liba", "liba >=3", "3.0", "later"),
        ("liba==2.0", "liba <2", "1.0", "overrode"),
    ],
)
def test_a_records_fix_becomes_a_bound(resolve, index, repo, tmp_path, declared, fix, chosen, kind):
    data = write_data(tmp_path / "data", {"libb/fails": record(["libb", "liba ==2.*"], [fix])})
    index.wheel("libb 1.0", "2023-02-01")
    index.wheel("libb 2.0", "2024-12-01")
    commit(repo, "2024-03-01", {"requirements.txt": f"{declared}\nlibb\n"})
    result = resolve("--data", data)
    assert (result.status, pins(result)) == (0, [f"liba=={chosen}", "libb==1.0"])
    assert "liba" in said(result, kind)
    index.shell.run(*result.json["environment"]["commands"], folder=tmp_path)


def test_a_feature_that_may_go_unused_is_mended_only_at_no_cost(resolve, index, repo, tmp_path):
    failure = record(["libb", "liba ==2.*"], ["liba <2"], stage="use", feature="saving")
    data = write_data(tmp_path / "data", {"libb/fails": failure})
    index.wheel("libb 1.0", "2023-02-01", ["liba"])
    commit(repo, "2024-03-01", {"requirements.txt": "libb\n"})
    assert pins(resolve("--data", data)) == ["liba==1.0", "libb==1.0"]
    commit(repo, "2024-03-01", {"requirements.txt": "libb\nliba==2.0\n"})
    result = resolve("--data", data)
    assert (pins(result), result.ids) == (["liba==2.0", "libb==1.0"], ["libb/fails"])


def test_the_gpu_gets_the_oldest_torch_that_drives_it(resolve, index, repo):
    for torch, vision, day in (
        ("1.12.1", "0.13.1", "2022-08-05"),
        ("2.7.0", "0.22.0", "2025-04-23"),
        ("2.8.0", "0.23.0", "2025-08-06"),
    ):
        index.wheel(f"torch {torch}", day)
        index.wheel(f"torchvision {vision}", day, [f"torch=={torch}"])
    files = {
        "requirements.txt": "torch==1.12.1\ntorchvision==0.13.1\nliba\n",
        "train.py": "\nfrom torch._six import inf\n",
    }
    commit(repo, "2023-02-01", files)
    machine = ["--assume", "host:os ==linux", "--assume", "host:arch ==x86_64", "--assume", "gpu:capability ==12.0"]
    result = resolve("--metadata-only", *machine)
    assert pins(result) == ["liba==1.0", "torch==2.8.0", "torchvision==0.23.0"]
    assert "torchvision==0.13.1 (requirements.txt:2)" in said(result, "overrode")
    assert [(Path(each["file"]).name, each["line"]) for each in result.json["findings"]] == [("train.py", 2)]


def test_an_assumed_version_wins_over_the_pin(resolve, repo):
    commit(repo, "2024-03-01", {"requirements.txt": "liba==2.0\n"})
    result = resolve("--assume", "liba ==1.0")
    assert pins(result) == ["liba==1.0"]
    assert "you assumed" in said(result, "overrode")


def test_a_pin_wins_over_a_package_as_it_did_under_the_old_pip(resolve, index, repo):
    index.wheel("libc 1.0", "2019-01-01")
    index.wheel("libb 1.0", "2019-02-01", ["libc>=2"])
    commit(repo, "2019-06-01", {"requirements.txt": "libb==1.0\nlibc==1.0\n"})
    result = resolve()
    assert pins(result) == ["libb==1.0", "libc==1.0"]
    assert "the pip of that date" in said(result, "overrode")
    index.shell.run(*result.json["environment"]["commands"], folder=repo.parent)


def test_requirements_that_collide_are_named(resolve, cli, index, repo):
    index.wheel("libb 1.0", "2023-02-01", ["liba>=2"])
    commit(repo, "2024-03-01", {"requirements.txt": "liba==1.0\nlibb\n"})
    result = resolve(python=None)
    assert (result.status, result.json["environment"], result.json["findings"][0]["subjects"]) == (
        1,
        None,
        ["liba", "libb"],
    )
    text = " ".join(cli("resolve", repo).out.split())
    assert "liba==1.0 (requirements.txt:1), libb (requirements.txt:2) cannot be installed together" in text
    assert "depends on liba>=2" in text or "depend on liba>=2" in text


def test_a_pin_that_the_index_lacks_gives_way_in_words(resolve, repo):
    commit(repo, "2024-03-01", {"requirements.txt": "liba==1.0+cu113\n"})
    result = resolve()
    assert pins(result) == ["liba==1.0"]
    assert said(result, "overrode").startswith("liba==1.0+cu113 (requirements.txt:1)")
    commit(repo, "2024-03-01", {"requirements.txt": "liba\nnowhere\n"})
    assert resolve().json["findings"][0]["subjects"] == ["nowhere"]


def test_sources_are_built_unless_forbidden(resolve, index, repo):
    index.source("plain 1.0", "2023-01-10")
    commit(repo, "2024-03-01", {"requirements.txt": "plain\n"})
    assert resolve("--no-build").json["environment"] is None
    assert not index.built.exists()
    assert pins(resolve()) == ["plain==1.0"]
    assert index.built.exists()


def test_a_source_that_fails_to_build_gives_way_to_the_next_wheel(resolve, index, repo):
    index.source("native 1.0", "2023-01-10", builds=False)
    index.wheel("native 1.1", "2024-06-01")
    index.wheel("native 1.2", "2024-09-01")
    commit(repo, "2024-03-01", {"requirements.txt": "native==1.0\n"})
    result = resolve()
    assert pins(result) == ["native==1.1"]
    assert "failed to build" in said(result, "overrode")


@pytest.mark.parametrize("name", ["pins.txt", "pylock.toml"])
def test_out_writes_pins_that_install(resolve, index, repo, tmp_path, name):
    commit(repo, "2024-03-01", {"requirements.txt": "liba\n"})
    resolve("--out", name)
    result = resolve("--out", name)
    if name == "pylock.toml":
        assert tomllib.loads((tmp_path / name).read_text())["packages"][0]["version"] == "2.0"
    index.shell.run(
        *result.json["environment"]["commands"], "repo/.venv/bin/python -c 'from liba import new'", folder=tmp_path
    )


def test_out_replaces_no_file_of_the_users(resolve, repo):
    commit(repo, None, {"requirements.txt": "liba\n"})
    assert resolve("--out", repo / "requirements.txt").status == 2
    assert (repo / "requirements.txt").read_text() == "liba\n"


def test_try_mends_what_only_a_run_shows(resolve, index, repo):
    index.wheel("pyyaml 6.0", "2023-01-10", module="yaml")
    commit(repo, "2024-03-01", {"requirements.txt": "liba\n", "train.py": "__import__('ya' + 'ml')\n"})
    result = resolve("--try", "python train.py")
    assert (result.status, pins(result), result.json["trial"]["runs"]) == (0, ["liba==2.0", "pyyaml==6.0"], 2)
    result = resolve("--try", "python -c '1/0'")
    assert result.status == 1
    assert "ZeroDivisionError" in result.json["trial"]["output"]


def test_nothing_of_the_repository_runs_or_redirects_uv(cli, index, repo, tmp_path, monkeypatch):
    other = DatedIndex(tmp_path / "other")
    other.wheel("liba 9.0", "2023-01-10")
    mark = tmp_path / "ran"
    runs = f"open({str(mark)!r}, 'w')\n"
    with serving(other.folder) as address:
        files = {
            "setup.py": f"{runs}from setuptools import setup\nsetup(name='repo', install_requires=['liba'])\n",
            "vendored/setup.py": runs,
            "sitecustomize.py": runs,
            "requirements.txt": f"--index-url {address}\n-e .\n./vendored\nv @ git+{repo.as_uri()}\nliba\n",
            "uv.toml": f'[[index]]\nurl = "{address}"\n',
        }
        monkeypatch.chdir(commit(repo, "2024-03-01", files))
        result = cli("resolve", "--format", "json", "--python-version", PYTHON)
        assert pins(result) == ["liba==2.0"]
        index.shell.run(*result.json["environment"]["commands"], folder=repo)
    assert not mark.exists()
    assert list(repo.glob(".venv/**/liba-2.0.dist-info"))


def test_an_index_out_of_reach_is_no_collision(resolve, repo, monkeypatch):
    commit(repo, "2024-03-01", {"requirements.txt": "liba\n"})
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("UV_INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}")
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        result = resolve()
    assert result.status == 2
    assert "Failed to fetch" in result.err


@pytest.mark.parametrize("options", [["--as-of", "March"], ["--python-version", "2.7"], ["--out", "pins.toml"], []])
def test_bad_input_is_refused(cli, repo, options):
    repo.mkdir()
    result = cli("resolve", repo, *options)
    assert (result.status, result.out) == (2, "")
    assert (options[0] if options else "no Python code") in result.err
