"""The user's own scripts, notebooks and packages, against installed files or against versions alone."""

import json

import pytest

from conftest import install
from linked import real_error, write_files

GONE = "from lib import gone\n"
PROJECT = {"pyproject.toml": "[project]\nname = 'mine'\nversion = '1'\ndependencies = ['lib']\n"}


@pytest.fixture
def python(make_environment):
    python = make_environment()
    install(python, "lib", "2.0", files={"lib/__init__.py": "def fit(data, *, steps=1): pass"})
    return python


@pytest.fixture
def places(cli):
    """The severity, file name and line of each finding of a command."""

    def run(*arguments):
        findings = cli(*arguments, "--format", "json").json["findings"]
        return [(each["severity"], each["file"].rpartition("/")[2], each["line"]) for each in findings]

    return run


def test_a_fault_on_a_named_scripts_path_is_broken_and_any_other_at_risk(places, python, tmp_path):
    files = {"train.py": "import helper", "helper.py": f"\n{GONE}", "later.py": f"def f():\n    {GONE}"}
    write_files(tmp_path, files)
    assert 'helper.py", line 1' in real_error(python, "train.py", folder=tmp_path)
    assert places("inspect", "--python", python, "train.py") == [("broken", "helper.py", 1)]
    assert places("inspect", "--python", python, "later.py") == [("at-risk", "later.py", 2)]
    assert places("inspect", "--python", python, ".") == [("at-risk", "helper.py", 1)]


@pytest.mark.parametrize("folder", ["mine", "src/mine"])
def test_a_fault_in_the_projects_own_package_is_broken(places, python, tmp_path, folder):
    write_files(tmp_path, {**PROJECT, f"{folder}/__init__.py": "from . import core", f"{folder}/core.py": GONE})
    assert places("inspect", "--python", python, ".") == [("broken", "core.py", 1)]


def test_a_scripts_main_block_runs_and_an_imported_modules_does_not(places, python, tmp_path):
    write_files(tmp_path, {"a.py": f"if __name__ == '__main__':\n    {GONE}", "b.py": "import a"})
    assert places("inspect", "--python", python, "a.py") == [("broken", "a.py", 2)]
    assert "broken" not in [severity for severity, *_ in places("inspect", "--python", python, "b.py")]


def test_a_folder_that_the_script_puts_on_the_path_is_followed(places, python, tmp_path):
    script = "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), 'parts/nets'))\nimport backbone"
    write_files(tmp_path, {"train.py": script, "parts/nets/backbone.py": GONE})
    assert "cannot import name 'gone'" in real_error(python, "train.py", folder=tmp_path)
    assert places("inspect", "--python", python, "train.py") == [("broken", "backbone.py", 1)]


@pytest.mark.parametrize(
    "files",
    [
        {"run.py": "import lib\nlib.fit([], steps=2)"},
        {"run.py": "import yaml", "yaml.py": ""},
        {"run.py": "import lib", "lib/data.csv": ""},
        {"run.py": "def f(lib):\n    lib.gone\nimport lib"},
        {"run.py": "def f():\n    try:\n        import yaml\n    except ImportError:\n        pass"},
        {"run.py": "import lib\ndef f():\n    if hasattr(lib, 'gone'):\n        lib.gone()"},
    ],
)
def test_code_that_works_has_no_finding(places, python, tmp_path, files):
    write_files(tmp_path, files)
    assert real_error(python, "run.py", folder=tmp_path) == ""
    assert places("inspect", "--python", python, "run.py") == []


def test_a_keyword_that_the_installed_function_refuses(cli, python, tmp_path):
    write_files(tmp_path, {"run.py": "import lib\nlib.fit([], epochs=2)"})
    (finding,) = cli("inspect", "--python", python, "run.py", "--format", "json").json["findings"]
    assert finding["severity"] == "broken"
    assert finding["matched"].endswith("got an unexpected keyword argument 'epochs'")
    assert "got an unexpected keyword argument 'epochs'" in real_error(python, "run.py", folder=tmp_path)


def test_a_script_that_installs_its_own_packages_is_not_broken(places, python, tmp_path):
    write_files(tmp_path, {"run.py": "import os\nos.system('pip install pyyaml')\nimport yaml"})
    assert places("inspect", "--python", python, "run.py") == [("at-risk", "run.py", 3)]


def test_with_versions_alone_the_history_and_the_records_judge(cli, make_environment, tmp_path):
    python = make_environment({"jax": "0.6.0", "numpy": "2.1.0", "transformers": "5.0.0"})
    script = """
    import cv2
    import numpy as np
    from jax.core import NamedShape
    from transformers import Trainer
    import some_unknown_module
    def train():
        Trainer(tokenizer=np.float_)
    """
    write_files(tmp_path, {"run.py": script})
    findings = cli("inspect", "--python", python, "run.py", "--format", "json").json["findings"]
    assert {each["id"]: (each["severity"], each["line"]) for each in findings} == {
        "code/missing/opencv-python": ("broken", 1),
        "api/jax/jax.core.namedshape": ("broken", 3),
        "numpy/2-0-names-removed": ("at-risk", 7),
        "transformers/trainer-tokenizer-argument-removed": ("at-risk", 7),
    }
    text = cli("inspect", "--python", python, "run.py").out
    assert "numpy.float64" in text or "np.float64" in text
    assert "processing_class" in text


def test_names_that_went_together_are_one_finding(cli, make_environment, tmp_path):
    write_files(tmp_path, {"run.py": "import keras.backend as K\ndef loss(x):\n    K.square(x)\n    K.abs(x)"})
    python = make_environment({"keras": "3.12.0", "jax": "0.4.35"})
    findings = cli("inspect", "--python", python, "run.py", "--format", "json").json["findings"]
    assert [(each["line"], len(each["also"])) for each in findings if each["file"]] == [(3, 1)]


def test_lock_and_constraints_honour_the_checkouts_code(cli, places, tmp_path):
    write_files(tmp_path, {"requirements.txt": "jax==0.6.0\n", "model.py": "\nimport jax\njax.core.NamedShape"})
    assert places("lock") == [("at-risk", "model.py", 2)]
    assert cli("lock", "--metadata-only", "--format", "json").ids == []
    write_files(tmp_path, {"requirements.txt": "jax\n"})
    assert cli("lock", "--format", "json").json["verdict"] == "undecided"
    assert "jax<0.4.31" in cli("constraints", "requirements.txt").out.split("\n")


def test_constraints_keep_an_environment_where_the_code_runs(cli, make_environment, tmp_path):
    write_files(tmp_path, {"requirements.txt": "jax\n", "model.py": "from jax.core import NamedShape"})
    python = make_environment({"jax": "0.4.30"})
    assert "jax<0.4.31" in cli("constraints", "--python", python).out.split("\n")


def test_env_is_red_only_in_a_project_that_is_meant_for_the_environment(places, python, tmp_path):
    write_files(tmp_path, {**PROJECT, "mine/__init__.py": GONE})
    assert places("env", "--python", python) == [("broken", "__init__.py", 1)]
    unrelated = {"pyproject.toml": PROJECT["pyproject.toml"].replace("'lib'", "'lib', 'pyyaml'")}
    write_files(tmp_path, {**unrelated, "mine/__init__.py": f"{GONE}import yaml"})
    assert places("env", "--python", python) == [("at-risk", "__init__.py", 1)]


def notebook(*cells):
    listed = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": ["import yaml"]}, *listed]}, indent=1)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_notebooks_finding_is_at_the_line_of_its_file(places, python, tmp_path, newline):
    text = notebook("%matplotlib inline\n!ls\nimport lib", "%%bash\nimport yaml", "oops(", "x = 1\nlib.gone")
    (tmp_path / "demo.ipynb").write_text(text, newline=newline)
    ((_, name, line),) = places("inspect", "--python", python, "demo.ipynb")
    assert (name, text.split("\n")[line - 1].strip()) == ("demo.ipynb", '"lib.gone"')


@pytest.mark.parametrize("text", ["{", "[]", ""])
def test_a_damaged_notebook_is_an_error(cli, tmp_path, text):
    (tmp_path / "demo.ipynb").write_text(text)
    result = cli("inspect", "demo.ipynb")
    assert (result.status, result.out) == (2, "")
    assert "demo.ipynb" in result.err


@pytest.mark.parametrize(
    "text",
    ["print 'hello'\n" + GONE, "x = " + "(" * 5000 + ")" * 5000, "x = 1\n" * 800_000],
    ids=["old", "deep", "huge"],
)
def test_a_named_script_that_cannot_be_read_gets_no_all_clear(cli, python, tmp_path, text):
    (tmp_path / "old.py").write_text(text)
    result = cli("inspect", "--python", python, "old.py", "--format", "json")
    assert result.json["verdict"] == "undecided"
    assert "old.py" in cli("inspect", "--python", python, "old.py").out


def test_sarif_points_at_the_source_line(cli, python, tmp_path):
    write_files(tmp_path, {**PROJECT, "mine/__init__.py": f"import os\n{GONE}"})
    (result,) = cli("inspect", "--python", python, ".", "--format", "sarif").json["runs"][0]["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("mine/__init__.py", 2)


def test_nothing_of_the_code_is_run(cli, python, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    write_files(tmp_path, dict.fromkeys(["setup.py", "sitecustomize.py", "ast.py", "mine/__init__.py"], trap))
    for command in (["inspect", "--python", python, "."], ["env", "--python", python]):
        assert "Read 4 files of your code" in cli(*command).out
    assert not (tmp_path / "ran").exists()
