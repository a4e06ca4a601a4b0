"""`diagnose` on what installers print: real runs of pip and uv on stub wheels, and saved runs of the others."""

import subprocess
import sys
import zipfile

import pytest
from uv import find_uv_bin

import compatcheck

TORCH_FOR_3_12 = "2.2.0, 2.2.1, 2.2.2, 2.3.0, 2.3.1, 2.4.0, 2.4.1, 2.5.0, 2.5.1, 2.6.0"
BUILD_FAILED = "  error: subprocess-exited-with-error\n  {}\nERROR: Failed building wheel for cogs\n"
RETRYING = "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError(...)': /simple/torch/\n"


def no_version(requirement, offered="none"):
    return (
        f"ERROR: Could not find a version that satisfies the requirement {requirement} (from versions: {offered})\n"
        f"ERROR: No matching distribution found for {requirement.split()[0]}\n"
    )


def said(finding):
    return " ".join([finding.title, finding.cause, *(fix.advice for fix in finding.fixes)])


def write_wheel(folder, name, version, *headers, tag="py3-none-any"):
    path = folder / f"{name}-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *headers, ""]
        wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(metadata))
        wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{name}-{version}.dist-info/RECORD", "")
    return path


@pytest.mark.parametrize("tool", ["pip", "uv"])
@pytest.mark.parametrize(
    ("requirements", "name", "words"),
    [
        (["clockwork==1.0", "gearlib==2.0"], "conflict/gearlib", "Change your requirement to gearlib<2."),
        (["clockwork==1.0", "windmill==1.0"], "conflict/gearlib", "requires gearlib>=2"),
        (["futuristic==1.0"], "python/futuristic", "requires Python >=3.99"),
        (["gearlib>=3"], "unavailable/gearlib", "found no gearlib>=3"),
        (["gearlib=2.0"], "invalid-requirement", "one equals sign"),
        (["./cogs-1.0-py3-none-win_arm64.whl"], "wheel/cogs", "is for Windows arm64"),
    ],
)
def test_real_installers(tmp_path, tool, requirements, name, words):
    write_wheel(tmp_path, "gearlib", "1.0")
    write_wheel(tmp_path, "gearlib", "2.0")
    write_wheel(tmp_path, "clockwork", "1.0", "Requires-Dist: gearlib<2")
    write_wheel(tmp_path, "windmill", "1.0", "Requires-Dist: gearlib>=2")
    write_wheel(tmp_path, "futuristic", "1.0", "Requires-Python: >=3.99")
    write_wheel(tmp_path, "cogs", "1.0", tag="py3-none-win_arm64")
    installers = {
        "pip": [sys.executable, "-m", "pip", "--isolated", "install"],
        "uv": [find_uv_bin(), "pip", "install", "--no-config", "--no-cache", "--python", sys.executable],
    }
    command = [*installers[tool], "--dry-run", "--no-index", "--find-links", ".", *requirements]
    done = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    report = compatcheck.diagnose(done.stdout)
    assert [finding.id for finding in report.findings] == [f"install/{name}"], done.stdout
    assert words in said(report.findings[0])
    assert report.plan is None


@pytest.mark.parametrize(
    ("text", "name", "kind", "words"),
    [
        (
            no_version("torch==1.13.1", TORCH_FOR_3_12),
            "python/torch",
            "version",
            "3.10 or 3.11. Keep this Python, and ask for torch 2.2.0",
        ),
        (no_version("torch==2.2.0+cu118", TORCH_FOR_3_12), "index/torch", "pitfall", "own index"),
        (no_version("torch==1.99.0", TORCH_FOR_3_12), "release/torch", "version", "The next release is 2.0.0"),
        (no_version("cogs~=1.1 (from clockwork)"), "unavailable/cogs", "version", "clockwork asks for it"),
        (no_version("cv2"), "name/cv2", "pitfall", "Ask for opencv-python."),
        (no_version("pickle"), "name/pickle", "pitfall", "standard library"),
        (RETRYING + no_version("torch==1.13.1"), "network", "pitfall", "nothing about versions"),
        (RETRYING + no_version("torch==1.13.1", TORCH_FOR_3_12), "python/torch", "version", "has wheels for"),
        (
            "ERROR: Ignored the following versions that require a different python version: "
            "1.21.5 Requires-Python >=3.7,<3.11; 1.21.6 Requires-Python >=3.7,<3.11\n"
            + no_version("numpy==1.21.6", "1.21.1, 1.22.0"),
            "python/numpy",
            "version",
            "numpy 1.21.6 requires Python >=3.7,<3.11",
        ),
        (
            "WARNING: Ignoring version 1.7.7 of pytorch-lightning since it has invalid metadata:\n"
            + no_version("pytorch-lightning==1.7.7", "1.7.7, 1.8.0"),
            "metadata/pytorch-lightning",
            "version",
            "pip<24.1",
        ),
        (
            "Using Python 3.12.1 environment at: .venv\nerror: Failed to build `numpy==1.23.5`\n"
            "ModuleNotFoundError: No module named 'distutils'",
            "python/numpy",
            "version",
            "ask for numpy 1.26.0",
        ),
        (
            "error: No solution found when resolving dependencies\n"
            "  cause: Because cogs==1.0 has no wheels with a matching Python ABI tag (e.g., `cp312`) and you\n"
            "         require cogs==1.0, we can conclude that your requirements are unsatisfiable.\n"
            "hint: You require CPython 3.12 (`cp312`), but we only found wheels for `cogs` (v1.0) with the following "
            "Python ABI tags: `cp37m`, `cp311`",
            "python/cogs",
            "version",
            "Use Python 3.7 or 3.11.",
        ),
        (BUILD_FAILED.format("error: <urlopen error [Errno 104] Connection reset>"), "network", "pitfall", "proxy"),
        (BUILD_FAILED.format("error: can't find Rust compiler"), "no-rust", "pitfall", "cogs has a wheel"),
        (
            BUILD_FAILED.format("ModuleNotFoundError: No module named 'torch'"),
            "build-needs-torch",
            "pitfall",
            "isolation",
        ),
        (
            "Because demo depends on scipy (1.11.4) which depends on numpy (>=1.21.6,<1.28.0), numpy is required.\n"
            "So, because demo depends on numpy (2.0.2), version solving failed.",
            "conflict/numpy",
            "version",
            "scipy 1.11.4 requires numpy>=1.21.6,<1.28.0, and that your requirements ask for numpy==2.0.2",
        ),
        (
            "Because demo depends on numpy (2.0.2) which requires Python >=3.9, version solving failed.",
            "python/numpy",
            "version",
            "Use Python >=3.9.",
        ),
        (
            """error    libmamba Could not solve for environment specs
    ├─ numpy =2.0.2 * is requested and can be installed;
    └─ scipy =1.11.4 * is not installable because there are no viable options
       ├─ scipy 1.11.4 would require
       │  └─ numpy >=1.22.4,<2.0a0 *, which conflicts with any installable versions previously reported;""",
            "conflict/numpy",
            "version",
            "scipy 1.11.4 requires numpy>=1.22.4,<2.0a0",
        ),
        (
            """error    libmamba Could not solve for environment specs
    ├─ numpy =1.21 * is installable with the potential options
    │  ├─ numpy [1.21.0|1.21.1|...|1.21.6] would require
    │  │  └─ python_abi =3.9 *_cp39, which can be installed;
    │  └─ numpy [1.21.3|1.21.5|1.21.6] would require
    │     └─ python_abi =3.10 *_cp310, which can be installed;
    └─ python =3.12 * is not installable because it requires""",
            "python/numpy",
            "version",
            "Use Python 3.9 or 3.10.",
        ),
        (
            "UnsatisfiableError: The following specifications were found\n"
            "to be incompatible with the existing python installation in your environment:\n\nSpecifications:\n\n"
            "  - dlib -> python[version='>=2.7,<2.8.0a0|>=3.5,<3.6.0a0']\n\nYour python: python=3.6",
            "python/dlib",
            "version",
            "Use Python 2.7 or 3.5.",
        ),
        (
            "    └─ numpy =1.99 * does not exist (perhaps a typo or a missing channel).",
            "channel/numpy",
            "pitfall",
            "channel",
        ),
        (
            "ERROR: pip's dependency resolver does not currently take into account all the packages.\n"
            "clockwork 1.0 requires gearlib<2, but you have gearlib 2.0 which is incompatible.",
            "unmet/gearlib",
            "version",
            "clockwork 1.0 requires gearlib<2, but 2.0 is installed",
        ),
    ],
)
def test_what_installers_say(text, name, kind, words):
    report = compatcheck.diagnose(text)
    assert [(finding.id, finding.kind) for finding in report.findings] == [(f"install/{name}", kind)]
    assert words in said(report.findings[0])


@pytest.mark.parametrize(
    "text",
    [
        no_version("torch==1.13.1"),
        RETRYING + "Successfully installed torch-2.6.0",
        "clockwork 1.0 requires gearlib<2, but you have gearlib 2.0 which is incompatible.\nKeyError: 'cog'",
        "clockwork 1.0 requires gearlib<2, but you have gearlib 2.0 which is incompatible.\nSegmentation fault",
        BUILD_FAILED.format("ModuleNotFoundError: No module named 'yaml'"),
        "ERROR: Ignored the following versions that require a different python version: 1.21.6 Requires-Python <3.11\n"
        + no_version("cogs"),
        BUILD_FAILED.format("error: some fault of its own"),
    ],
)
def test_nothing_is_blamed_where_the_log_does_not_show_the_cause(text):
    assert compatcheck.diagnose(text).findings == ()


def test_what_could_not_be_installed_is_not_taken_as_installed():
    assert compatcheck.diagnose(no_version("torch==1.13.1", TORCH_FOR_3_12)).facts.packages == {}


def test_a_release_that_the_installer_lists_is_not_called_unavailable():
    report = compatcheck.diagnose(no_version("gearlib==1.2", offered="1.1, 1.2, 1.3"))
    assert (report.findings, report.leads) == ((), ())
