"""What `lock` keeps of a project, which groups it selects, and which files it takes or refuses."""

import json
import subprocess
import tomllib
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from uv import find_uv_bin

import compatcheck
from compatcheck._model.project import PackageIndex, Table
from compatcheck_scrapers.releases import files_in, write_wheels
from test_lock import CONDA, CONDA_FILES, PDM, POETRY, POETRY_PROJECT, PYLOCK, UV

BROKEN = "pandas/numpy-2-abi"
CU124 = "https://registry.example.org/whl/cu124"


@pytest.fixture
def write(tmp_path):
    def files(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path / next(iter(texts))

    return files


@pytest.fixture
def lock(cli, write):
    return lambda texts, *options: cli("lock", write(texts), "--format", "json", *options)


def declared(project):
    return {
        (d.name, d.table.kind, d.table.name): (d.text, d.index and d.index.url, d.line) for d in project.dependencies
    }


def test_a_uv_project_is_kept_whole(write, tmp_path):
    project_file = f"""[project]
name = "app"
dependencies = [
  "alpha[fast]>=1",
]
[project.optional-dependencies]
gpu = ["beta==3.0"]
[dependency-groups]
dev = ["gamma", "alpha[fast]>=1"]
[tool.uv.sources]
beta = {{ index = "builds" }}
[[tool.uv.index]]
name = "builds"
url = "{CU124.replace("//", "//me:hunter2@")}"
explicit = true
"""
    text = UV.replace('+cu121"\nsource = { registry = "a"', f'+cu121"\nsource = {{ registry = "{CU124}"')
    text = text.replace('"a"', '"https://registry.example.org/simple"')
    facts = compatcheck.read_lockfile(write({"uv.lock": text, "pyproject.toml": project_file}))
    project, builds = facts.project, PackageIndex(CU124, "builds", "explicit")
    assert (project.tool, project.folder, project.groups) == ("uv-project", tmp_path.resolve(), ("dev",))
    assert (project.indexes, project.served_by) == ((builds,), {"beta": builds})
    assert declared(project) == {
        ("alpha", "main", ""): ("alpha[fast]>=1", None, 4),
        ("beta", "extra", "gpu"): ("beta==3.0", CU124, 7),
        ("gamma", "group", "dev"): ("gamma", None, 9),
        ("alpha", "group", "dev"): ("alpha[fast]>=1", None, 9),
    }
    assert text.split("\n")[facts.known["gamma"].line - 1] == 'version = "4.0"'


def test_poetry_and_pipenv_keep_each_package_s_source(write):
    source = f'[[tool.poetry.source]]\nname = "t"\nurl = "{CU124}"\npriority = "explicit"\n'
    project_file = POETRY_PROJECT.replace('"~4.0"', '{ version = "~4.0", source = "t" }') + source
    project = compatcheck.read_lockfile(write({"poetry.lock": POETRY, "pyproject.toml": project_file})).project
    assert declared(project)["gamma", "group", "dev"] == ("gamma@~4.0", CU124, 8)
    assert ("delta", "extra", "gpu") in declared(project)

    sources = [{"name": "pypi", "url": "https://registry.example.org/simple"}, {"name": "t", "url": CU124}]
    text = json.dumps(
        {"_meta": {"sources": sources}, "default": {"torch": {"index": "t", "version": "==2.6"}}}, indent=4
    )
    pipfile = '[packages]\ntorch = { version = "*", index = "t" }\n'
    facts = compatcheck.read_lockfile(write({"Pipfile.lock": text, "Pipfile": pipfile}))
    assert declared(facts.project) == {("torch", "main", ""): ("torch", CU124, 2)}
    assert facts.project.served_by["torch"].name == "t"
    assert '"version"' in text.split("\n")[facts.known["torch"].line - 1]


def test_conda_projects_keep_channels_builds_and_names(write):
    text = "name: ml\nchannels: [nvidia]\ndependencies:\n- pytorch::pytorch=2.6.0=py3.11_cuda11.8_0\n"
    facts = compatcheck.read_lockfile(write({"environment.yml": text}))
    assert (facts.known["torch"].conda_channel, facts.known["torch"].conda_build) == ("pytorch", "py3.11_cuda11.8_0")
    assert (facts.project.environment, facts.project.indexes) == ("ml", (PackageIndex("nvidia", role="channel"),))

    manifest = '[feature.nlp.dependencies]\npytorch = ">=2"\n'
    facts = compatcheck.read_lockfile(write({"pixi.lock": CONDA_FILES["pixi"], "pixi.toml": manifest}))
    assert [(each.name, each.table) for each in facts.project.dependencies] == [("torch", Table("feature", "nlp"))]
    assert facts.known["torch"].conda_channel == CONDA


@pytest.mark.parametrize(
    ("name", "text", "project_file", "selected"),
    [
        ("uv.lock", UV, "", True),
        ("uv.lock", UV, "[tool.uv]\ndefault-groups = []", False),
        ("uv.lock", UV.replace("\ndev =", "\nlint ="), "", False),
        (
            "uv.lock",
            UV.replace("\ndev =", "\nlint ="),
            '[dependency-groups]\nlint = []\n[tool.uv]\ndefault-groups = "all"',
            True,
        ),
        ("poetry.lock", POETRY, POETRY_PROJECT, True),
        ("poetry.lock", POETRY, POETRY_PROJECT + "[tool.poetry.group.dev]\noptional = true", False),
        ("pdm.lock", PDM.replace('"dev"', '"lint"'), '[dependency-groups]\nlint = ["gamma"]', True),
        ("pylock.toml", PYLOCK, "", False),
        ("project.toml", '[project]\ndependencies = ["alpha"]\n[dependency-groups]\ndev = ["gamma"]', "", True),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_selects_the_groups_that_the_tool_installs(lock, name, text, project_file, selected):
    files = {name: text, "pyproject.toml": project_file}
    assert ("gamma" in lock(files).json["facts"]["packages"]) == selected
    assert "gamma" not in lock(files, "--no-default-groups").json["facts"]["packages"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[project]\nname = "p"\nversion = "0"\ndependencies = ["alpha"]\n'),
        ("pyproject.toml", '[dependency-groups]\ndev = ["alpha"]\n'),
        ("s.py", '# /// script\n# dependencies = ["alpha"]\n# ///\n'),
    ],
    ids=["no package", "groups only", "script"],
)
def test_reads_what_uv_itself_locks(write, tmp_path, name, text):
    write({name: text})
    with zipfile.ZipFile(tmp_path / "alpha-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("alpha-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: alpha\nVersion: 1.0\n")
    script = ["--script", name] if name.endswith(".py") else []
    options = ["--offline", "--no-config", "--no-cache", "--no-index", "--find-links", "."]
    subprocess.run([find_uv_bin(), "lock", *options, *script], cwd=tmp_path, check=True)
    assert compatcheck.read_lockfile(next(tmp_path.glob("*.lock"))).packages == {"alpha": "1.0"}


@pytest.mark.parametrize(
    "text",
    [
        "```text\nnumpy==2.0.2\npandas==1.5.3\n```\n",
        "(venv) me@box:~/app$ pip freeze\nnumpy==2.0.2\npandas==1.5.3\n(venv) me@box:~/app$ \n",
        "me@mac app % pip freeze\nnumpy==2.0.2\npandas==1.5.3\nme@mac app %\n",
        "PS C:\\app> pip freeze\nnumpy==2.0.2\npandas==1.5.3\nPS C:\\app>\n",
        "Python 3.11.7\nnumpy==2.0.2\npandas==1.5.3\n",
        "numpy==2.0.2 -C a=b\npandas==1.5.3 -f https://registry.example.org/links\n",
        "numpy==2.0.2\n--pre -r more.txt\n",
        "num\\\npy==2.0.2\n-rmore.txt\n",
        "numpy==${WANTED}\n-r ${HERE}/more.txt\n",
        '[{"name": "numpy", "version": "2.0.2"}, {"name": "pandas", "version": "1.5.3"}]\n\n[notice] A new release\n',
        "numpy  2.0.2  Fundamental package\npandas 1.5.3  Powerful data structures\n",
        "Package Version Latest Type\n------- ------- ------ -----\nnumpy 2.0.2 2.3.1 wheel\npandas 1.5.3 2.3 wheel\n",
        "numpy=2.0.2=pypi_0\npandas=1.5.3=pypi_0\nodd=0.3.1-2104091200=pypi_0\n",
        "dependencies:  # all\n  # core\n\n  - pip:\n    # ours\n    - numpy==2.0.2  # new\n    - pandas==1.5.3\n",
    ],
)
def test_ordinary_files_are_read(lock, tmp_path, monkeypatch, text):
    monkeypatch.setenv("WANTED", "2.0.2")
    monkeypatch.setenv("HERE", str(tmp_path))
    assert lock({"file.txt": text, "more.txt": "pandas==1.5.3"}).ids == [BROKEN]


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("requirements.txt", "numpy=2.0.2\npandas=1.5.3\n", ":1: 'numpy=2.0.2' is not a requirement"),
        ("file.txt", "numpy 2.0.2\npandas==1.5.3\n", ":1: 'numpy 2.0.2' is not a requirement"),
        ("file.txt", "Package Version\nnumpy 2.0.2\npandas==1.5.3\n", "a requirement in a table"),
        ("compose.yml", "services:\n  web: {}\n", "has no `dependencies`"),
        ("uv.lock", "version = 1\npackage = [{ name = [] }]\n", "package.0.name has the wrong shape"),
        ("uv.lock", 'version = 1\n[[package]]\nname = "a"\n', "package.0.source is missing"),
    ],
)
def test_the_rest_is_refused_with_the_cause(lock, name, text, said):
    result = lock({name: text})
    assert result.status == 2
    assert said in result.err


def test_the_name_decides_where_there_is_no_mark(lock):
    assert "(conda list)" in lock({"conda-requirements.txt": "numpy=2.0.2\n"}).out


def test_a_fault_of_ours_is_not_called_damage(write, monkeypatch):
    monkeypatch.setattr("compatcheck._inputs.lockfiles.uv.walk", None)
    with pytest.raises(TypeError):
        compatcheck.read_lockfile(write({"uv.lock": UV}))


@pytest.mark.parametrize(
    "text",
    [
        "a==1\nb==${SECRET}\n-i https://me:${SECRET}@registry.example.org/simple\n",
        "a==1\n-r ${SECRET}/more.txt\n",
        "a==1\n-r ${SECRET}/missing.txt\n",
        "a==1\n-i https://me:hunter2@registry.example.org/simple\nb @ https://me:hunter2@example.org/b.zip\n",
        "a==1\nb==1 https://me:hunter2@example.org\n",
        "a==1\nTOKEN=hunter2\n",
        "a==1\nb=>1 --config-settings key=hunter2\n",
        "a==1\n\x1b[2Jb\n",
        "dependencies:\n- a\n- https://me:hunter2@example.org/t/hunter2/c::b\n",
        '[project]\ndependencies = ["b https://me:hunter2@example.org"]\n',
    ],
)
def test_neither_facts_nor_refusals_repeat_a_secret(write, monkeypatch, text):
    monkeypatch.setenv("SECRET", "hunter2")
    path = write({"file.txt": text, "hunter2/more.txt": "b==1"})
    try:
        said = repr(compatcheck.read_lockfile(path))
    except compatcheck.CompatcheckError as error:
        said = str(error)
    assert "hunter2" not in said
    assert "\x1b" not in said


def test_settings_come_from_the_project_that_is_checked(cli, write, tmp_path):
    pins = "numpy==2.0.2\npandas==1.5.3\n"
    write({"a/requirements.txt": pins, "a/pyproject.toml": f'[tool.compatcheck]\nignore = ["{BROKEN}"]'})
    write({"b/requirements.txt": pins, "b/pyproject.toml": ""})
    assert [cli("lock", path).status for path in ("a", "a/requirements.txt", "b")] == [0, 0, 1]


@pytest.mark.parametrize(
    ("pin", "options", "verdict"),
    [
        ("torch==1.6.0", "3.13", "broken"),
        ("numpy==2.3.1", "3.10", "broken"),
        ("numpy==1.23.5", "3.12", "at-risk"),
        ("tokenizers==0.10.3", "3.12", "at-risk"),
        ("torch==1.6.0", "3.8", None),
        ("torch==1.6.0", "3.13 --platform macos", None),
        ("torch==1.6.0", "3.13 --platform linux-aarch64", None),
        ("torch==1.6.0+cu101", "3.13", None),
        ("torch==1.6.77", "3.13", None),
        (f"torch==1.6.0\n--extra-index-url {CU124}", "3.13", None),
        ("torch @ https://example.org/torch-1.6.0-cp313-cp313-linux_x86_64.whl", "3.13", None),
        ("Package Version\ntorch 1.6.0", "3.13", None),
        ("dependencies:\n- pytorch==1.6.0", "3.13", None),
    ],
)
def test_a_pin_that_the_python_cannot_install(lock, pin, options, verdict):
    findings = lock({"file.txt": pin}, "--python-version", *options.split()).json["findings"]
    found = [finding["severity"] for finding in findings if finding["id"].startswith("releases/")]
    assert found == ([verdict] if verdict else [])


def test_it_names_the_pythons_that_can_and_needs_one_stated(lock):
    assert "It installs on Python 3.6, 3.7, 3.8." in lock({"file.txt": "torch==1.6.0"}, "--python-version", "3.13").out
    assert lock({"file.txt": "torch==1.6.0"}).ids == []


def test_hidden_versions_leave_it_undecided_where_they_matter(lock):
    assert lock({"file.txt": "six==1.16.0\npandas @ file:///croot/pandas_1/work"}).json["verdict"] == "undecided"
    assert lock({"file.txt": "six==1.16.0\nour-app @ file:///home/me/app"}).json["verdict"] == "no-known-issues"


@given(st.lists(st.integers(0, 30), min_size=1, max_size=20), st.integers(0, 30))
def test_many_lines_on_one_package_all_hold(tmp_path_factory, excluded, pinned):
    path = tmp_path_factory.getbasetemp() / "many.txt"
    path.write_text("".join(f"alpha!=1.{number}\n" for number in excluded) + f"alpha==1.{pinned}\n")
    if pinned in excluded:
        with pytest.raises(compatcheck.CompatcheckError, match="contradicts"):
            compatcheck.read_lockfile(path)
    else:
        assert compatcheck.read_lockfile(path).packages == {"alpha": f"1.{pinned}"}


def test_the_scraper_tells_wheels_from_source(tmp_path):
    names = ["a-1.0-cp38-none-macosx_10_9_x86_64.whl", "a-1.0.tar.gz", "a-2.0-cp314-abi3-manylinux1_x86_64.whl"]
    log = "".join(f"Found link https://registry.example.org/{name} (requires-python:>=3.8)\n" for name in names)
    log += f"Found link file:///wheels/{names[2]}\n"  # a local copy, listed with no requires-python
    write_wheels(tmp_path, {"a": list(files_in(log))})
    rows = tomllib.loads((tmp_path / "wheels.toml").read_text())["a"]
    assert [(row["releases"], row["source"], row["linux"], row["any_platform"]) for row in rows] == [
        ("1.0", True, "", "3.8"),
        ("2.0", False, "3.14 3.15", "3.14 3.15"),
    ]
    assert {row["requires_python"] for row in rows} == {">=3.8"}


JUNK = st.sampled_from(["1", '""', '"x"', "[]", "[1]", "{}", "[{}]", "[[]]", "true"])


@given(st.sampled_from([UV, POETRY, PDM, PYLOCK, POETRY_PROJECT, *CONDA_FILES.values()]), JUNK, st.data())
def test_a_value_of_another_type_never_gives_a_traceback(tmp_path_factory, text, junk, data):
    lines = text.split("\n")
    place = data.draw(st.integers(0, len(lines) - 1))
    separator = " = " if " = " in lines[place] else ": "
    lines[place] = lines[place].partition(separator)[0].removesuffix(":") + separator + junk
    path = tmp_path_factory.getbasetemp() / "retyped"
    path.write_text("\n".join(lines))
    try:
        assert compatcheck.read_lockfile(path).known
    except compatcheck.CompatcheckError as error:
        assert str(error).startswith(str(path))
