import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import compatcheck
from conftest import ROOT, record, write_data

UV = """version = 1
requires-python = ">=3.9"
[[package]]
name = "app"
source = { editable = "." }
dependencies = [
  { name = "alpha", version = "1.0", source = { registry = "a" }, marker = "python_full_version < '3.11'" },
  { name = "alpha", version = "2.0", extra = ["fast"], marker = "python_full_version >= '3.11'" },
  { name = "delta", marker = "sys_platform == 'win32' or extra == 'extra-3-app-gpu'" },
]
[package.optional-dependencies]
gpu = []
[package.dev-dependencies]
dev = [{ name = "gamma" }]
[[package]]
name = "alpha"
version = "1.0"
source = { registry = "a" }
[[package]]
name = "alpha"
version = "2.0"
source = { registry = "a" }
[package.optional-dependencies]
fast = [{ name = "beta" }]
[[package]]
name = "beta"
version = "3.0+cu121"
source = { registry = "a" }
[[package]]
name = "gamma"
version = "4.0"
source = { registry = "a" }
[[package]]
name = "delta"
version = "5.0"
source = { registry = "a" }
"""
POETRY_PROJECT = """[tool.poetry.dependencies]
python = "^3.9"
alpha = [{ version = "^1", python = "<3.11" }, { version = "2.0", python = ">=3.11", extras = ["fast"] }]
delta = { version = "*", optional = true }
[tool.poetry.extras]
gpu = ["delta"]
[tool.poetry.group.dev.dependencies]
gamma = "~4.0"
"""
OLD_POETRY = """[[package]]
name = "alpha"
version = "1.0"
[[package]]
name = "alpha"
version = "2.0"
[package.dependencies]
Beta = { version = ">=3", optional = true, markers = "extra == 'fast'" }
[package.extras]
fast = ["beta (>=3)"]
[[package]]
name = "beta"
version = "3.0+cu121"
[[package]]
name = "gamma"
version = "4.0"
[[package]]
name = "delta"
version = "5.0"
[metadata]
lock-version = "2.0"
content-hash = "x"
"""
ROWS = [
    ("alpha", "1.0", "main", "python_version < '3.11'"),
    ("alpha", "2.0", "main", "python_version >= '3.11'"),
    ("beta", "3.0+cu121", "main", "python_version >= '3.11'"),
    ("gamma", "4.0", "dev", "os_name != 'java'"),
    ("delta", "5.0", "main", "extra == 'gpu'"),
]


def rows(template):
    return "".join(template.format(*row) for row in ROWS)


POETRY = rows('[[package]]\nname = "{}"\nversion = "{}"\ngroups = ["{}"]\nmarkers = "{}"\n') + (
    '[extras]\ngpu = ["delta"]\n[metadata]\nlock-version = "2.1"\ncontent-hash = "x"\n'
)
PDM = '[metadata]\nlock_version = "4.5.0"\n' + rows(
    '[[package]]\nname = "{}"\nversion = "{}"\ngroups = ["{}"]\nmarker = "{}"\n'
).replace('"main"]\nmarker = "extra == \'gpu\'"', '"gpu"]').replace("main", "default")
PYLOCK = 'lock-version = "1.0"\nextras = ["gpu"]\ndependency-groups = ["dev"]\ndefault-groups = ["main"]\n' + rows(
    '[[packages]]\nname = "{}"\nversion = "{}"\nmarker = "\'{}\' in dependency_groups and {}"\n'
).replace("extra == 'gpu'", "'gpu' in extras")

CONDA = "https://registry.example.org/channel"
ARCHIVES = ["python-3.11.7-h0_0", "pytorch-2.4.1-cuda118_py311_0", "tzdata-2024a-h0_0", "python-tzdata-2024.1-pyhd_0"]
ADDRESSES = [f"{CONDA}/linux-64/{archive}.conda" for archive in ARCHIVES]
CONDA_FILES = {
    "explicit": "# platform: linux-64\n@EXPLICIT\n" + "".join(f"{address}#0a\n" for address in ADDRESSES),
    "export": "".join("=".join(archive.rsplit("-", 2)) + "\n" for archive in ARCHIVES),
    "table": "# Name  Version  Build  Channel\n" + "".join("  ".join(a.rsplit("-", 2)) + "  main\n" for a in ARCHIVES),
    "environment": "dependencies:\n" + "".join("  - c::" + "=".join(a.rsplit("-", 2)) + "\n" for a in ARCHIVES),
    "pixi": "version: 6\nenvironments:\n  default:\n    packages:\n      win-64: []\n      linux-64:\n"
    + "".join(f"      - conda: {address}\n" for address in ADDRESSES)
    + "packages:\n"
    + "".join(f"- conda: {address}\n" for address in [*ADDRESSES, f"{CONDA}/linux-64/pytorch-1.0-cpu_0.conda"]),
    "conda-lock": "version: 1\nmetadata:\n  platforms: [linux-64, win-64]\npackage:\n"
    + "".join(
        "- {{name: {}, version: {}, manager: conda, platform: {p}, url: '{u}'}}\n".format(*a.rsplit("-", 2), p=p, u=u)
        for p, archives in (("linux-64", ARCHIVES), ("win-64", ["pytorch-1.0-cpu_0"]))
        for a, u in zip(archives, ADDRESSES, strict=False)
    ),
}


@pytest.fixture
def lock(cli, tmp_path):
    def run(text, *more, name="file.txt", **beside):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        for other, content in beside.items():
            (tmp_path / other.replace("_", ".")).write_text(content)
        return cli("lock", name, "--format", "json", *more)

    return run


def packages(result):
    assert result.status != 2, result.err
    return {name: version for name, version in result.json["facts"]["packages"].items() if name != "app"}


@pytest.mark.parametrize(
    "text", [UV, OLD_POETRY, POETRY, PDM, PYLOCK], ids=["uv", "poetry-2.0", "poetry", "pdm", "pylock"]
)
def test_selects_by_python_extra_and_group(lock, text):
    def read(*options):
        return packages(lock(text, "--no-default-groups", "--python-version", *options, pyproject_toml=POETRY_PROJECT))

    usual = {"alpha": "2.0", "beta": "3.0+cu121"}
    assert read("3.10") == {"alpha": "1.0"}
    assert read("3.12") == usual
    assert read("3.12", "--extra", "GPU") == {**usual, "delta": "5.0"}
    assert read("3.12", "--group", "dev") == {**usual, "gamma": "4.0"}
    assert "has no extra 'tpu'" in lock(text, "--extra", "tpu").err


def test_says_what_it_assumed_and_only_that(lock, tmp_path):
    notes = " ".join(lock(UV).json["notes"])
    assert all(part in notes for part in ("Assumed Python 3.12", "Assumed linux", "--extra selects gpu"))
    assert lock("alpha==1.0").json["notes"] == []
    assert "delta" in packages(lock(UV, "--platform", "Windows"))
    (tmp_path / ".python-version").write_text("3.10\n")
    assert packages(lock(UV)) == {"alpha": "1.0", "gamma": "4.0"}
    assert "is for Python >=3.9, not 3.8" in lock(UV, "--python-version", "3.8").err


@pytest.mark.parametrize("form", CONDA_FILES)
def test_conda_formats(lock, form):
    result = lock(CONDA_FILES[form])
    assert packages(result) == {"torch": "2.4.1", "tzdata": "2024.1"}
    assert (result.json["facts"]["python"], result.json["facts"]["other"]["build:torch.cuda"]) == ("3.11.7", "11.8")


def test_environment_file_prefixes_and_pip_lists(lock):
    result = lock("dependencies:\n- alpha=1.10\n- beta==1.10\n- gamma=1\n- pip:\n  - gamma==2\n- pip:\n  - delta==3\n")
    assert packages(result) == {"alpha": None, "beta": "1.10", "gamma": "2", "delta": "3"}
    assert "2 `pip:` lists" in result.out


def test_pipfile_lock(lock):
    default = {
        "alpha": {"version": "==1.0"},
        "beta": {"version": "==2", "markers": "os_name == 'nt'"},
        "git": {"ref": "a"},
    }
    meta = {"pipfile-spec": 6, "requires": {"python_version": "3.9"}}
    result = lock(json.dumps({"_meta": meta, "default": default, "develop": {"gamma": {"version": "==4"}}}))
    assert (packages(result), result.json["facts"]["python"]) == ({"alpha": "1.0", "git": None}, "3.9")


def test_requirements(lock):
    text = """
-r more.txt
-c limits.txt
--extra-index-url https://registry.example.org/simple
Alpha[x] == 1.0 \\
    --hash=sha256:00  # a comment
beta~=2.1
gamma==1.26.*
https://example.org/w/flash_attn-2.7.3%2Bcu12-cp311-cp311-linux_x86_64.whl ; sys_platform == "linux"
https://example.org/w/other-1.0-cp311-cp311-win_amd64.whl; sys_platform == "win32"
frozen @ file:///tmp/build/frozen_1682520569166/work
-e git+https://git@example.org/a/b.git@v1#egg=named
git+https://example.org/a/nameless.git
"""
    result = lock(text, more_txt="delta>=1\n", limits_txt="delta==1.5\nunasked==9\n")
    exact = {"alpha": "1.0", "delta": "1.5", "flash-attn": "2.7.3+cu12"}
    assert packages(result) == {**exact, "beta": None, "gamma": None, "frozen": None, "named": None}
    assert "file.txt:13, which does not name its package" in result.out


def test_pyproject(lock):
    text = """[project]
name = "app"
dependencies = ["alpha==1.0", "beta>=1", "gamma==1"]
optional-dependencies = { all = ["app[gpu]"], gpu = ["delta==5"] }
[tool.uv]
override-dependencies = ["beta==2"]
sources = { gamma = { git = "https://example.org/gamma" } }
"""
    assert packages(lock(text, "--extra", "all")) == {"alpha": "1.0", "beta": "2", "gamma": None, "delta": "5"}
    poetry = lock(POETRY_PROJECT, "--python-version", "3.10", "--group", "dev").json["facts"]
    assert poetry["ranges"] == {"alpha": ">=1,<2", "gamma": ">=4.0,<4.1"}


@pytest.mark.parametrize(
    "saved",
    [
        "pandas==1.5.3\r\n\r\nNumPy==2.0.2\r\n".encode("utf-16"),
        "\ufeffpandas==1.5.3\nnumpy==2.0.2",
        "Our production packages:\n\npandas==1.5.3\nnumpy==2.0.2\n",
        "$ pip list\nPackage Version\n------- -------\nnumpy   2.0.2\npandas  1.5.3  /home/me/pandas\n",
        '[{"name": "numpy", "version": "2.0.2"}, {"name": "pandas", "version": "1.5.3"}]',
    ],
)
def test_as_people_save_it(lock, saved):
    assert lock(saved).ids == ["pandas/numpy-2-abi"]


def test_ranges_give_a_lead_and_the_pin_that_prevents_it(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("pandas==1.5.3\nnumpy>=1.20\n")
    result = cli("lock")
    assert (result.status, result.out.split(":")[0]) == (0, "UNDECIDED")
    assert "pin       numpy<2" in result.out
    assert cli("lock", "--fail-on", "undecided").status == 1


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("cyclic-include", "base.txt:2: an include cycle"),
        ("empty", "the file is empty"),
        ("future-version", "uv.lock:1: uv.lock version 99"),
        ("lfs-pointer", "git lfs pull"),
        ("merge-conflict-lock", "poetry.lock:3: an unresolved merge conflict"),
        ("merge-conflict-requirements", "requirements.txt:2: an unresolved merge conflict"),
        ("truncated-json", "Pipfile.lock:14: invalid or cut-off JSON"),
        ("truncated-valid-toml", "depends on torch, which has no entry"),
        ("yaml-alias-bomb", "nested lists"),
    ],
)
def test_damaged_files_are_refused(cli, case, said):
    result = cli("lock", ROOT / "tests/corpus/damaged" / case)
    assert (result.status, result.out) == (2, "")
    assert said in result.err


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("# nothing\n", "lists no packages"),
        ("alpha==1\nbeta=>2\n", "file.txt:2: 'beta=>2' is not a requirement"),
        ("alpha==1\nalpha==2\n", "contradicts 1"),
        ("-r missing.txt\n", "includes missing.txt, which is not there"),
        ("dependencies:\n" + "- " * 500 + "x", "limit of 50 levels"),
        ("".join(f"p{number}==1\n" for number in range(50_001)), "limit of 50,000"),
        (POETRY.partition("[extras]")[0], "cut off"),
        (b"\x89PNG\0\0", "not a text file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_names_its_cause(lock, text, said):
    result = lock(text)
    assert result.status == 2
    assert said in result.err


@given(st.sampled_from([UV, OLD_POETRY, POETRY, PDM, PYLOCK, POETRY_PROJECT, *CONDA_FILES.values()]), st.data())
def test_damage_never_gives_a_traceback(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, len(text)))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_text(text[:start] + data.draw(st.sampled_from(["", "[", "1", '"', "\n"])) + text[end:])
    try:
        assert compatcheck.read_lockfile(path).known
    except compatcheck.CompatcheckError as error:
        assert str(error).startswith(str(path))


def test_public_lockfiles(shared):
    cases = {path.parent: json.loads(path.read_text()) for path in shared.glob("cases/lockfiles/[!b]*/case.json")}
    assert cases
    for folder, case in cases.items():
        read = compatcheck.read_lockfile(
            folder / case["file"], python_version=case["python"], platform="linux"
        ).packages
        assert case["expected"].keys() <= read.keys(), folder.name
        assert read.keys().isdisjoint(case["absent"]), folder.name


def test_no_lead_for_what_no_installer_would_choose(lock, tmp_path):
    assert lock("pandas==1.3.5", "--python-version", "3.10").json["verdict"] == "undecided"
    assert "pandas/numpy-2-abi" not in lock("pandas==1.3.5", "--python-version", "3.8").out
    data = write_data(tmp_path / "own", {"a": record(["alpha <2", "beta >=3"], ["beta <3"], bounded=True)})
    assert lock("alpha==1", "--data", data).json["leads"] == []
    assert lock("alpha==1\nbeta==3", "--data", data).ids == ["a"]


def test_conda_s_own_builds_are_not_judged_by_the_wheels(lock, tmp_path):
    data = write_data(tmp_path / "own", {"a": record(["alpha <2", "beta >=3"], ["beta <3"], compiled=True)})
    assert lock("alpha=1.0=py_0\nbeta=3.0=py_0", "--data", data).ids == []
    assert lock("alpha=1.0=py_0\nbeta=3.0=pypi_0", "--data", data).ids == ["a"]
