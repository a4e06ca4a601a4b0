"""`--online` reads the releases of a library that has no bundled history, from a loopback index."""

import os
import sys
import zipfile

import pytest
from packaging.version import Version

from compatcheck._checks.names import online
from compatcheck._checks.names.use import Use
from compatcheck._inputs.surfaces.on_index import Allowance
from compatcheck._knowledge.history import histories, library_of
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.facts import Fact, Facts
from compatcheck._system.uv import run_uv
from compatcheck._system.wheels import releases_on_index
from compatcheck_scrapers.api_history import refresh_api_history
from installers import serving

VERSIONS = ["0.9.0", "1.0.0", "1.0.1", "1.1.0", "1.1.1", "1.1.2", "1.1.3", "1.2.0", "2.0.0"]


def write_wheel(index, name, version, files, tag="py3-none-any"):
    stem = f"{name}-{version}"
    files = files | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
        f"{stem}.dist-info/RECORD": "",
    }
    files[f"{stem}.dist-info/RECORD"] = "".join(f"{path},,\n" for path in files)
    (index / name).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(index / name / f"{stem}-{tag}.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


def gadget(version):
    """`gizmo` is there from 1.0.1 to 1.1.1, `size=` until 1.2.0, and the module `fresh` from 1.2.0 on."""
    at = Version(version)
    lines = ["open('ran', 'w')", "def make(size=1): ..." if at < Version("2") else "def make(): ..."]
    if Version("1.0.1") <= at <= Version("1.1.1"):
        lines.append("gizmo = 1")
    files = {"gadget/__init__.py": "\n".join(lines)}
    return files | {"gadget/fresh.py": ""} if at >= Version("1.2") else files


@pytest.fixture
def index_folder(tmp_path, monkeypatch):
    folder = tmp_path / "index"
    for version in VERSIONS:
        write_wheel(folder, "gadget", version, gadget(version))
    with serving(folder) as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
        yield folder


def fetch(name, version, *uses):
    facts = Facts("", {name: Fact.exact(name, version)})
    return online.fetch_histories(open_index(), {name: uses}, facts)


def attribute(owner, name):
    return Use(kind="module", owner=owner, name=name, imported=True)


def ranges(fetched, library, kind, name):
    return [span.range for each in histories(fetched.index, library, kind, name) for span in each.present]


def test_the_very_patch_is_found_and_nothing_is_run(index_folder, tmp_path):
    fetched = fetch("gadget", "2.0.0", attribute("gadget", "gizmo"))
    assert ranges(fetched, "gadget", "module", "gizmo") == [">=1.0.1,<1.1.2"]
    assert library_of(fetched.index, "gadget.tools") == "gadget"
    assert list(tmp_path.rglob("ran")) == []


def test_arguments_and_submodules(index_folder):
    size = Use(kind="def", owner="make", name="size", imported=False)
    assert ranges(fetch("gadget", "2.0.0", size), "gadget", "def", "size") == ["<2.0"]
    fresh = Use(kind="package", owner="gadget", name="fresh", imported=True)
    assert ranges(fetch("gadget", "1.0.0", fresh), "gadget", "package", "fresh") == [">=1.2.0"]


def test_a_lone_file_in_wheels_for_other_platforms_and_a_release_without_a_wheel(index_folder):
    write_wheel(index_folder, "lone", "1.0", {"lone.py": "old = 1"}, "cp37-cp37m-win_amd64")
    (index_folder / "lone/lone-1.1.tar.gz").write_bytes(b"never opened")
    write_wheel(index_folder, "lone", "1.2", {"lone.py": ""}, "cp313-cp313-macosx_14_0_arm64")
    (history,) = histories(fetch("lone", "1.2", attribute("lone", "old")).index, "lone", "module", "old")
    assert [(span.state, span.start, span.first) for span in history.spans] == [("+", None, "1.0"), ("-", "1.1", "1.2")]


@pytest.mark.parametrize(
    ("name", "use", "note"),
    [
        ("gadget", attribute("gadget", "gismo"), "None of them shows gismo"),
        ("gadget", attribute("other", "gizmo"), "it is another project"),
        ("nowhere", attribute("nowhere", "gizmo"), "has no wheel of nowhere"),
    ],
)
def test_what_cannot_be_found_is_said(index_folder, name, use, note):
    fetched = fetch(name, "2.0.0", use)
    assert name not in fetched.index.history.libraries
    assert note in fetched.notes[0]


def test_an_index_that_does_not_answer_leaves_the_history_unknown(tmp_path, monkeypatch):
    with serving(tmp_path) as address:
        monkeypatch.setenv("UV_DEFAULT_INDEX", address)
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    fetched = fetch("gadget", "2.0.0", attribute("gadget", "gizmo"))
    assert "gadget" not in fetched.index.history.libraries
    assert fetched.notes == ("The package index did not answer for gadget, so its history is not known in full.",)


def test_the_download_limit_holds_and_the_next_run_goes_on(index_folder, monkeypatch):
    write_wheel(index_folder, "heavy", "1.0", {"heavy.py": "old = 1"})
    write_wheel(index_folder, "heavy", "2.0", {"heavy.py": ""})
    monkeypatch.setattr(online, "Allowance", lambda: Allowance(left=1))
    assert "would pass the download limit" in fetch("heavy", "2.0", attribute("heavy", "old")).notes[0]
    assert ranges(fetch("heavy", "2.0", attribute("heavy", "old")), "heavy", "module", "old") == ["<2.0"]


def test_a_long_list_of_releases_is_read_whole(index_folder):
    versions = [Version(f"1.{number}") for number in range(400)]
    (index_folder / "many").mkdir()
    for version in [*versions, "2.0rc1"]:
        (index_folder / f"many/many-{version}.tar.gz").touch()
    assert releases_on_index("many") == versions


@pytest.fixture
def environment(index_folder, tmp_path):
    """The Python of an environment in which `victim` imports a name that its `gadget` has lost."""
    write_wheel(index_folder, "victim", "1.0", {"victim/__init__.py": "from gadget import gizmo"})
    assert run_uv("venv", "--python", sys.executable, tmp_path / "venv").succeeded
    python = str(tmp_path / "venv/bin/python")
    assert run_uv("pip", "install", "--python", python, "victim", "gadget==1.2.0").succeeded
    return python


def test_env_gains_the_boundary_only_when_asked(cli, environment):
    (finding,) = cli("env", "--python", environment, "--format", "json").json["findings"]
    assert "not known" in finding["cause"]
    report = cli("env", "--python", environment, "--online", "--format", "json").json
    assert report["findings"][0]["title"] == "gadget removed gadget.gizmo in 1.1.2, and victim still uses it"
    assert report["plan"]["install"] == ["gadget<1.1.2"]


def test_inspect_gains_the_boundary(cli, environment, tmp_path):
    (tmp_path / "app.py").write_text("import gadget\n\ngadget.gizmo\n")
    report = cli("inspect", str(tmp_path / "app.py"), "--python", environment, "--online", "--format", "json").json
    assert [finding["id"] for finding in report["findings"]] == ["api/gadget/gadget.gizmo"]


def test_the_scraper_reads_as_many_patches_as_place_a_removal(index_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", os.environ["UV_DEFAULT_INDEX"])
    (tmp_path / "api-libraries.toml").write_text('[libraries]\ngadget = { modules = ["gadget"], since = "1.1" }\n')
    refresh_api_history(tmp_path, tmp_path / "cache", [], print)
    lines = (tmp_path / "api/gadget.txt").read_text().splitlines()
    assert lines[0] == "releases\t1.1=1.1.0 1.1.1=1.1.1 1.1.2=1.1.2 1.1.3=1.1.3 1.2=1.2.0 2.0=2.0.0"
    assert "module\tgadget\t+1.1 -1.1.2\tgizmo" in lines
