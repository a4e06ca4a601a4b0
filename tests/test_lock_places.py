"""Dependencies outside lockfiles: setup.py, setup.cfg, Dockerfiles, notebooks, scripts, Pipfiles and READMEs."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import compatcheck
from compatcheck._inputs.lockfiles.wishes import project_wishes
from compatcheck._knowledge.index.read import open_index

PINS = "pandas==1.5.3\nnumpy==2.0.2  # new\n"
BROKEN = {"numpy": "2.0.2", "pandas": "1.5.3"}
IMPORT = "from setuptools import setup\n"
FROM = "FROM python:3.11-slim\n"


def notebook(*cells):
    listed = [{"cell_type": "code", "outputs": [], "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": listed, "nbformat": 4}, indent=1)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


SETUP_SCRIPTS = [
    'V = "2.0.2"\nbase = ["pandas==1.5.3"]\nbase += [f"numpy=={V}"]\nsetup(install_requires=base)',
    'setup(**dict(name="x", install_requires=["pandas==%s" % "1.5.3"] + ["numpy=={}".format("2.0.2")]))',
    'with open("pins.txt") as f:\n    pins = f.read().splitlines()\nsetup(install_requires=pins)',
    "from pathlib import Path\n"
    'setup(install_requires=(Path(__file__).parent / "pins.txt").read_text(encoding="utf-8").split("\\n"))',
    "import os\nhere = os.path.dirname(os.path.abspath(__file__))\n"
    "def read(name):\n    for line in open(os.path.join(here, name)):\n"
    '        if line.startswith("#"):\n            continue\n        yield line.strip()\n'
    'if __name__ == "__main__":\n    setup(install_requires=list(read("pins.txt")))',
    "import pkg_resources\n"
    'setup(install_requires=[str(r) for r in pkg_resources.parse_requirements(open("pins.txt"))])',
    'try:\n    pins = open("pins.txt").readlines()\nexcept OSError:\n    pins = []\nsetup(install_requires=pins)',
    'import re\n_deps = ["numpy==2.0.2", "pandas==1.5.3", "torch"]\n'
    'deps = {b: a for a, b in (re.findall(r"^(([^!=<>~]+)(?:[!=<>~].*)?$)", x)[0] for x in _deps)}\n'
    "def pick(*names):\n    return [deps[name] for name in names]\n"
    'setup(install_requires=pick("numpy", "pandas"), extras_require={"torch": pick("torch")})',
    'import os, sys\npins = ["pandas==1.5.3"]\nif sys.version_info < (3, 8) or os.environ.get("OLD"):\n'
    '    pins.append("numpy<1.20")\nelse:\n    pins.append("numpy==2.0.2")\nsetup(install_requires=pins)',
    'setup(install_requires="pandas==1.5.3", extras_require={":python_version>\'3\'": ["numpy==2.0.2"]})',
]
DOCKERFILES = [
    "ARG V=3.11\nFROM python:${V}\nARG NP=2.0.2\nENV PD 1.5.3\n"
    'RUN apt-get update && \\\n  # why\n  python3 -m pip install -qU "numpy==$NP" \\\n'
    "  pandas==${PD} >/dev/null 2>&1\n",
    FROM + "WORKDIR /app\nCOPY pins.txt /tmp/r.txt\nRUN pip install --timeout 60 -r /tmp/r.txt\n",
    FROM + "COPY . /src\nRUN cd /src && uv pip install --system -r pins.txt\n",
    FROM + "WORKDIR /app\nCOPY pin*.txt ./\nRUN --mount=type=cache,target=/c pip install -rpins.txt\n",
    FROM + "RUN --mount=type=bind,source=pins.txt,target=/r.txt \\\n pip install -r /r.txt\n",
    FROM + "RUN pip install numpy==1.26.4 pandas==1.5.3 six\nRUN pip install numpy==2.0.2 && pip uninstall -y six\n",
    FROM + "RUN pip install numpy==2.0.2 pandas==1.5.3\nRUN pip install 'numpy>=1.20' pandas\n",
    FROM + 'RUN ["pip", "install", "numpy==2.0.2"]\nRUN <<EOF\nset -e\npip install pandas==1.5.3\nEOF\n',
    FROM + 'RUN bash -c "pip install numpy==2.0.2 pandas==1.5.3"\n',
    "FROM python:3.11 AS base\nRUN pip install pandas==1.5.3\nFROM base AS docs\nRUN pip install sphinx $X\n"
    "FROM base\nRUN pip install numpy==2.0.2\n",
    "FROM python:3.11 AS b\nRUN python -m venv /opt/v && /opt/v/bin/pip install numpy==2.0.2 pandas==1.5.3\n"
    "FROM python:3.11\nCOPY --from=b /opt/v /opt/v\n",
    "FROM x\nRUN conda create -y -n e -c main python=3.11 numpy==1.26.4 && conda run -n e pip install "
    "numpy==2.0.2 pandas==1.5.3\n",
]
PLACES = [
    *({"setup.py": IMPORT + text} for text in SETUP_SCRIPTS),
    *({"Dockerfile": text} for text in DOCKERFILES),
    {
        "Dockerfile": FROM + "COPY . .\nRUN pip install -e .[np]\n",
        "setup.py": IMPORT + 'setup(install_requires=["pandas==1.5.3"], extras_require={"np": ["numpy==2.0.2"]})',
    },
    {
        "Dockerfile": "FROM x\nCOPY e.yml .\nRUN conda env create -f e.yml\n",
        "e.yml": "dependencies:\n- python=3.11\n- pip:\n  - -r pins.txt\n",
    },
    {"setup.cfg": "[options]\ninstall_requires =\n    pandas==1.5.3  # old\n    numpy==2.0.2; python_version>'3'\n"},
    {"setup.py": IMPORT + "setup()", "setup.cfg": "[options]\ninstall_requires = file: pins.txt\n"},
    {
        "pyproject.toml": '[project]\nname = "x"\ndynamic = ["dependencies"]\n'
        '[tool.setuptools.dynamic]\ndependencies = {file = ["pins.txt"]}\n'
    },
    {"pyproject.toml": '[project]\nname = "x"\ndynamic = ["dependencies"]\n', "setup.py": IMPORT + SETUP_SCRIPTS[0]},
    {"a.ipynb": notebook("%%capture\n!pip install -q numpy==1.26.4 \\\n  pandas==1.5.3", "%pip install numpy==2.0.2")},
    {
        "a.ipynb": notebook(
            "%%bash\npip install -r pins.txt", "%%writefile x.sh\n!pip install six", "# !pip install six"
        )
    },
    {"a.ipynb": notebook("import sys\nif COLAB:\n    !{sys.executable} -m pip install numpy==2.0.2 pandas==1.5.3")},
    {
        "a.py": "#!/usr/bin/env python\n# /// script\n# dependencies = [\n"
        '#   "pandas==1.5.3",\n#   "numpy==2.0.2",\n# ]\n# ///\n'
    },
    {
        "Pipfile": '[packages]\npandas = "==1.5.3"\nnumpy = {version = "==2.0.2"}\n'
        'six = {version = "*", sys_platform = "== \'win32\'"}\n[dev-packages]\npytest = "*"\n'
    },
]


@pytest.mark.parametrize("files", PLACES)
def test_pins_are_found_wherever_they_stand(tmp_path, files):
    facts = compatcheck.read_lockfile(write(tmp_path, {**files, "pins.txt": PINS}))
    assert (facts.packages, facts.unread) == (BROKEN, ())


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("setup.py", IMPORT + 'setup(install_requires=[\n"pandas==1.5.3",\n"numpy==2.0.2"])', 4),
        ("Dockerfile", FROM + "RUN pip install \\\n pandas==1.5.3 \\\n\n numpy==2.0.2\n", 5),
        ("a.ipynb", notebook("import os\n\n!pip install numpy==2.0.2"), 9),
        ("a.py", '\n# /// script\n# dependencies = [\n#  "numpy==2.0.2",\n# ]\n# ///\n', 4),
    ],
)
def test_a_pin_keeps_its_line(tmp_path, name, text, line):
    assert compatcheck.read_lockfile(write(tmp_path, {name: text})).about("numpy").line == line


@pytest.mark.parametrize(
    "files",
    [
        {"setup.py": IMPORT + 'from tools import more\nsetup(install_requires=["six"] + more())'},
        {"setup.py": IMPORT + 'from tools import add\npins = ["six"]\nadd(pins)\nsetup(install_requires=pins)'},
        {"setup.py": IMPORT + 'pins = ["six"]\nif has_gpu():\n    pins.append("cupy")\nsetup(install_requires=pins)'},
        {
            "setup.py": IMPORT + 'pins = ["six"]\ntry:\n    import cv2\nexcept ImportError:\n'
            '    pins += ["opencv-python"]\nsetup(install_requires=pins)'
        },
        {"Dockerfile": FROM + "RUN pip install six $MORE\n"},
        {"Dockerfile": FROM + "ARG V\nRUN pip install six numpy==$V\n"},
        {"Dockerfile": FROM + "RUN pip install six -r pins.txt\n", "pins.txt": PINS},
        {"Dockerfile": FROM + "RUN pip install six && poetry install\n"},
        {"Dockerfile": FROM + "RUN pip install six && cat list | xargs -n 1 pip install\n"},
        {"Dockerfile": FROM + "COPY . .\nRUN pip install six && bash i.sh\n", "i.sh": "pip install numpy\n"},
        {"Dockerfile": FROM + 'RUN if [ -n "$A" ]; then pip install six==1.15.0; else pip install six==1.16.0; fi\n'},
        {"a.ipynb": notebook("!pip install six {more}")},
        {"a.ipynb": notebook("!pip install six", 'os.system("pip install numpy")')},
    ],
)
def test_what_is_not_understood_keeps_the_verdict_open(cli, tmp_path, files):
    report = cli("lock", write(tmp_path, files), "--format", "json").json
    assert report["verdict"] == "undecided"
    assert any(next(iter(files)) in lead["title"] for lead in report["leads"] if lead["id"] == "files/unread")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("setup.py", IMPORT + 'open("ran", "w").write("x")\nsetup(install_requires=load())', "setup.py:3: could not"),
        ("setup.py", 'print "old"\n', "setup.py:1: is not valid Python 3"),
        ("setup.py", 'a = ["x"]\n' + "a = a + a\n" * 60, "computes too much"),
        ("pyproject.toml", '[project]\nname = "x"\ndynamic = ["dependencies"]\n', "dynamic dependencies"),
        ("Dockerfile", FROM + "RUN pip install six \\\n", "cut off"),
        ("a.ipynb", notebook("import numpy"), "installs nothing"),
        ("a.py", "import numpy\n", "has no `# /// script` block"),
        ("a.py", '# /// script\n# dependencies = ["six"]\n', "not closed"),
    ],
)
def test_a_file_that_shows_no_dependency_is_refused_and_never_run(tmp_path, monkeypatch, name, text, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(compatcheck.CompatcheckError, match=cause):
        compatcheck.read_lockfile(write(tmp_path, {name: text}))
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        ("numpy==2.0.2", "numba==0.58.1", "undecided"),
        ("numpy==2.0.2", "--no-deps numba==0.58.1", "broken"),
        ("numba==0.58.1", "numpy==2.0.2", "broken"),
        ("numpy==2.0.2", "pandas==1.5.3", "broken"),
        ("torch==2.1.0", "torchvision==0.15.2", "undecided"),
    ],
)
def test_a_later_package_may_replace_an_earlier_pin(cli, tmp_path, first, second, verdict):
    file = write(tmp_path, {"Dockerfile": f"{FROM}RUN pip install {first}\nRUN pip install {second}\n"})
    assert cli("lock", file, "--format", "json").json["verdict"] == verdict


def test_several_files_and_standard_input_are_one_install(cli, tmp_path):
    file = write(tmp_path, {"a.txt": "pandas==1.5.3\n"})
    report = cli("lock", file, "-", "--format", "json", stdin=FROM + "RUN pip install numpy==2.0.2\n").json
    assert (report["verdict"], report["facts"]["packages"]) == ("broken", BROKEN)
    assert "numpy<2" in cli("constraints", file, "-", stdin="numpy\n").out
    assert "name each by itself" in cli("lock", file, "-", stdin="pandas==2.2.2\n").err


def test_the_files_of_a_folder_that_were_not_read_are_named(cli, tmp_path):
    files = {"requirements.txt": "-r requirements-base.txt\n", "requirements-base.txt": "six\n", "Dockerfile": FROM}
    write(tmp_path, {**files, "setup.cfg": "[flake8]\n"})
    notes = cli("lock", tmp_path, "--format", "json").json["notes"]
    assert "Did not read Dockerfile; name a file to check it." in notes


def texts(wishes):
    return [wish.text for wish in wishes]


def test_wishes_keep_declarations_and_hints_apart(tmp_path):
    write(
        tmp_path,
        {
            "requirements.txt": "-f https://registry.example.org/w\ngym[atari]; os_name == 'nt'\nmy_app\nnot one!\n"
            "-c limits.txt\ngit+https://me:secret@git.example.org/a.git#egg=a\n./vendor/b\n",
            "limits.txt": "numpy<2\n",
            "setup.py": IMPORT + 'setup(name="my-app", python_requires=">=3.8", install_requires=["six"])',
            "README.md": "Use `pip install my-app`, or:\n```sh\n$ conda install pytorch=1.7 cudatoolkit=11.0 -c x\n"
            "$ pip install -r requirements.txt\n```\nThen pip install whatever you like.\n",
            "requirements-dev.txt": "pytest\n",
        },
    )
    wishes = project_wishes(tmp_path, open_index())
    assert [(wish.text, wish.line) for wish in wishes.main.requirements] == [("gym[atari]; os_name == 'nt'", 2)]
    assert texts(wishes.main.constraints) == ["numpy<2"]
    assert texts(wishes.main.direct) == ["git+https://git.example.org/a.git#egg=a"]
    assert texts(wishes.main.local) == ["./vendor/b"]
    assert [texts(each.requirements) for each in (*wishes.others, *wishes.hints)] == [["six"], ["torch==1.7.*"]]
    assert (wishes.own_name, wishes.python, wishes.not_read) == (
        "my-app",
        ">=3.8",
        (tmp_path / "requirements-dev.txt",),
    )
    assert wishes.not_understood == (f"{tmp_path / 'requirements.txt'}:4: could not work out a requirement",)


def test_wishes_ask_an_index_only_for_what_it_serves(tmp_path):
    poetry = '[tool.poetry.dependencies]\nsix = {version = "^1.2", extras = ["x"]}\n'
    poetry += 'own = {git = "https://git.example.org/o"}\n'
    conda = "dependencies:\n- python=3.8.5\n- librosa\n- libgcc-ng\n- gmp=6.2.1=h295c915_3\n- numpy=1.19.2=py38h5_0\n"
    write(tmp_path, {"pyproject.toml": poetry, "environment.yml": conda})
    main = project_wishes(tmp_path / "pyproject.toml", open_index()).main
    assert (texts(main.requirements), texts(main.direct)) == (
        ["six[x]>=1.2,<2"],
        ["own @ git+https://git.example.org/o"],
    )
    main = project_wishes(tmp_path / "environment.yml", open_index()).main
    assert (texts(main.requirements), main.python) == (["librosa", "numpy==1.19.2"], "==3.8.*")


@given(st.sampled_from(PLACES), st.data())
def test_a_damaged_file_is_read_or_refused(files, data):
    name, text = next(iter(files.items()))
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, min(len(text), start + 12)))
    text = text[:start] + data.draw(st.text("\"'\\$`{}[]()<>=*#;&|-/.: \n\t01ax", max_size=4)) + text[end:]
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder), {**files, name: text, "pins.txt": PINS, "README.md": text})
        assert all(wish.name for wish in project_wishes(Path(folder), open_index()).main.requirements)
        with suppress(compatcheck.CompatcheckError):
            assert compatcheck.read_lockfile(path).known


@pytest.mark.parametrize("files", [{"Dockerfile": DOCKERFILES[0]}, *PLACES[-5:-4], *PLACES[-2:-1]])
def test_no_command_changes_an_environment_that_the_file_is_not_for(cli, tmp_path, files):
    shown = " ".join(cli("lock", write(tmp_path, files)).out.split())
    assert f"change numpy==2.0.2 in {next(iter(files))}:" in shown
    assert "pip install" not in shown


def test_a_package_from_a_folder_is_never_wished_from_the_index(tmp_path):
    conda_built = "six @ file:///home/conda/feedstock_root/build_artifacts/six_1620240208055/work"
    (tmp_path / "requirements.txt").write_text(f"vendored @ file:///opt/vendored\n{conda_built}\n")
    main = project_wishes(tmp_path, open_index()).main
    assert [wish.text for wish in main.requirements] == ["six"]
    assert "vendored does not come from an index" in main.not_understood[0]
