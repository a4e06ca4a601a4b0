"""`diagnose` uses what surrounds an error: the code above it, other versions, the environment and the notebook."""

import subprocess
import sys

import pytest

import compatcheck
from conftest import site_packages


def traceback(path, code, error):
    return f'Traceback (most recent call last):\n  File "{path}", line 3, in <module>\n    {code}\n{error}\n'


def ids(text, **options):
    return [finding.id for finding in compatcheck.diagnose(text, **options).findings]


@pytest.mark.parametrize(
    ("path", "code", "error", "name"),
    [
        ("run.py", "from torch._six import PY3", "ImportError: cannot import name 'PY3'", "torch._six.py3"),
        ("run.py", "from torch._six import (inf,", "ImportError: cannot import name PY3", "torch._six.py3"),
        ("run.py", "old = torch._six.PY3", "AttributeError: 'module' object has no attribute 'PY3'", "torch._six.py3"),
        (
            "/venv/site-packages/keras/dtensor.py",
            "from tensorflow.compat.v2.experimental import dtensor as dtensor_api",
            "ImportError: cannot import name 'dtensor'",
            "tensorflow.experimental.dtensor",
        ),
        ("run.py", "run()", "Cannot import name 'PY3' from 'torch._six'", "torch._six.py3"),
        (
            "run.py",
            "torchaudio.load(path, offset=1)",
            "TypeError: load() got an unexpected keyword argument 'offset'",
            "load.offset",
        ),
        (
            "/venv/site-packages/trl/grpo.py",
            "super().__init__(",
            "TypeError: Trainer.__init__() got an unexpected keyword argument 'processing_class'",
            "trainer.__init__.processing_class",
        ),
    ],
)
def test_the_code_and_the_frame_complete_an_error(path, code, error, name):
    assert [found.rpartition("/")[2] for found in ids(traceback(path, code, error))] == [name]


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("from torch._six import inf", "ImportError: cannot import name 'PY3'"),
        ("load(path, offset=1)", "TypeError: load() got an unexpected keyword argument 'offset'"),
        ("Trainer(x)", "TypeError: Trainer.__init__() got an unexpected keyword argument 'processing_class'"),
    ],
)
def test_code_that_does_not_name_the_library_ties_nothing_to_it(code, error):
    assert ids(traceback("run.py", code, error)) == []


def test_an_import_stands_for_an_error_that_is_not_quoted_only_where_the_version_lacks_it():
    text = "I get an ImportError here:\n```\nfrom transformers.modeling_layers import GradientCheckpointingLayer\n```"
    assert ids(text, assume="transformers ==4.51.3") == ["api/transformers/transformers.modeling_layers"]
    assert ids(text) == ids(text, assume="transformers ==4.53.0") == []


def test_a_repository_has_its_history_only_where_a_path_shows_it():
    error = "ImportError: cannot import name 'scale_coords' from 'utils.general' (/home/me/{}/utils/general.py)"
    assert ids(error.format("yolov5")) == ["api/ultralytics/yolov5/utils.general.scale_coords"]
    assert ids(error.format("mine")) == []


def test_letter_case_counts_only_in_names():
    assert ids("attributeerror: Module 'numpy' Has No Attribute 'asscalar'") == ["numpy/1-23-asscalar-removed"]
    assert ids("AttributeError: module 'numpy' has no attribute 'AsScalar'") == []


def test_of_two_versions_the_one_that_fits_the_error_is_taken():
    text = "I had numpy 1.22.4, and the script upgraded numpy to 1.26.4.\nmodule 'numpy' has no attribute 'asscalar'"
    assert compatcheck.diagnose(text).facts.packages == {"numpy": "1.26.4"}


def test_a_cuda_version_is_not_torchs():
    text = "The detected CUDA version (12.2) mismatches the version that was used to compile\nPyTorch (11.3). Please"
    assert "torch" not in compatcheck.read_text(text).packages


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "The version of PEFT you are using is not compatible, please use a version that is greater than 0.5.0",
            ">0.5.0",
        ),
        ("peft 0.4.0\nImportError: Please upgrade peft to version 0.6.0 or higher.", ">=0.6.0"),
        ("peft 0.4.0\nValueError: The peft version must be at least 0.6.0", ">=0.6.0"),
        ("peft 0.4.0\nRuntimeError: peft 0.6.0 or newer is required", ">=0.6.0"),
        (
            "cogs 1.0 requires peft<0.9,>=0.5, but you have peft 0.4.0 which is incompatible.\n"
            "ImportError: peft>=0.6.0 is required",
            ">=0.6.0,<0.9",
        ),
    ],
)
def test_a_guard_and_its_fix(text, wanted):
    (finding,) = compatcheck.diagnose(text).findings
    assert finding.fixes[0].require == (f"peft {wanted}",)


def test_a_guard_that_collides_with_another_pin_gets_no_command():
    text = "cogs 1.0 requires peft<0.3, but you have peft 0.4.0.\nImportError: peft>=0.6.0 is required"
    report = compatcheck.diagnose(text)
    assert report.plan is None
    assert "No peft is both >=0.6.0 and <0.3" in report.findings[0].fixes[0].advice


def test_a_module_that_is_not_installed_is_a_pitfall_that_names_its_distribution():
    text = traceback("/venv/site-packages/cogs/io.py", "import yaml", "ModuleNotFoundError: No module named 'yaml'")
    report = compatcheck.diagnose(text)
    assert [(each.id, each.kind, each.subjects) for each in report.findings] == [
        ("missing/pyyaml", "pitfall", ("cogs", "pyyaml"))
    ]
    assert [argument.partition("=")[0] for argument in report.plan.install] == ["pyyaml"]

    listed = compatcheck.diagnose(text, assume="pyyaml ==6.0.1")
    assert listed.plan is None
    assert "another interpreter" in listed.findings[0].cause

    assert ids(text + traceback("run.py", "1 / 0", "ZeroDivisionError: division by zero")) == []
    assert ids("ModuleNotFoundError: No module named 'my_helpers'") == []


def test_the_active_environment_is_read_only_where_the_traceback_lies_in_it(cli, make_environment, monkeypatch):
    python, other = make_environment({"numpy": "1.26.4"}), make_environment({"numpy": "1.25.0"})

    def versions(environment, name="cogs.py"):
        (site_packages(environment) / "cogs.py").touch()
        error = "AttributeError: module 'numpy' has no attribute 'asscalar'"
        text = traceback(site_packages(environment) / name, "np.asscalar(x)", error)
        return cli("diagnose", "--format", "json", stdin=text).json["facts"]["packages"].get("numpy")

    assert versions(python) is None
    monkeypatch.setenv("VIRTUAL_ENV", str(python.parent.parent))
    assert versions(python) == "1.26.4"
    assert versions(other) is None
    assert versions(python, "from_another_machine.py") is None


def test_an_exception_is_judged_in_this_environment_and_the_report_prints():
    with pytest.raises(ImportError) as raised:
        from collections import Mapping  # noqa: F401, UP035
    report = compatcheck.diagnose(raised.value)
    assert report.facts.python == sys.version.split()[0]
    assert isinstance(report, compatcheck.Report)
    assert str(report).startswith("BROKEN: 1 finding\n\n[broken] Python 3.10")


def test_the_extension_in_ipython_speaks_once_and_only_of_what_it_knows(tmp_path):
    cells = ["%load_ext compatcheck", "%reload_ext compatcheck", "1 / 0", "from collections import Mapping"]
    cells += ["%unload_ext compatcheck", "from collections import Mapping"]
    command = [sys.executable, "-m", "IPython", "--simple-prompt", "--colors=nocolor", f"--ipython-dir={tmp_path}"]
    done = subprocess.run(command, input="\n".join(cells), capture_output=True, text=True, cwd=tmp_path)
    assert done.stdout.count("ImportError: cannot import") == 2
    assert done.stdout.count("compatcheck: ") == done.stdout.count("compatcheck: BROKEN") == 1
