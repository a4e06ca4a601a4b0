"""The printed commands, run in the real tools."""

import os
import re
import sys
import venv

import pytest

from conftest import record, site_packages, tool_file, write_data
from installers import Shell, serving, write_channel, write_index, write_wheel

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the commands are run in a POSIX shell")

RECORDS = {
    "old-alpha": record(["alpha <2", "core >=2"], ["core <2"]),
    "old-beta": record(["beta <2", "torch >=2.6"], ["torch <2.6"]),
    "gamma": record(["gamma", "beta"], ["gamma absent"]),
    "new-trainer": record(["trainer >=3"], ["trainer <3"]),
    "old-delta": record(["delta <2"], ["delta >=2"]),
}
RELEASES = {"core": "1.0 1.1 2.1", "delta": "1.0 2.0 2.0.1 3.0"}
PUBLIC = {
    "alpha 1.0": ["core"],
    "beta 1.0": [],
    "gamma 1.0": [],
    "spare 1.0": [],
    "brings-gamma 1.0": ["gamma"],
    "needs-torch 1.0": ["torch"],
    **{f"core {version}": [] for version in RELEASES["core"].split()},
    **{f"delta {version}": [] for version in RELEASES["delta"].split()},
    "trainer 1.0": ["torch"],
    "trainer 2.0": ["torch>=2.6"],
    "torch 2.5.1": [],
    "torch 2.6.0": [],
    "torchvision 0.20.1": ["torch==2.5.1"],
    "torchvision 0.21.0": ["torch==2.6.0"],
    "opencv-python 4.11.0.86": [],
    "opencv-python-headless 4.11.0.86": [],
}
CUDA = {
    "torch 2.5.1+cu124": [],
    "torch 2.6.0+cu124": [],
    "torchvision 0.20.1+cu124": ["torch==2.5.1"],
    "torchvision 0.21.0+cu124": ["torch==2.6.0"],
}
REPAIRED = {
    "alpha": "1.0",
    "beta": "1.0",
    "core": "1.1",
    "spare": "1.0",
    "torch": "2.5.1+cu124",
    "torchvision": "0.20.1+cu124",
}
INSTALL_ALL = "uv pip install spare alpha beta gamma torchvision --index {}/whl/cu124"
MAKERS = [pytest.param("uv venv -q", id="uv"), pytest.param(f"{sys.executable} -m venv --without-pip", id="pip")]
HEAD = '[project]\nname = "mine"\nversion = "0"\nrequires-python = ">=3.9"\n'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("indexes")
    write_index(folder / "simple", PUBLIC, dict.fromkeys(["opencv-python", "opencv-python-headless"], "cv2"))
    write_index(folder / "whl/cu124", CUDA)
    with serving(folder) as address:
        yield address


@pytest.fixture
def shell(server, tmp_path):
    return Shell(tmp_path / "home", f"{server}/simple")


@pytest.fixture
def check(cli, tmp_path):
    data = write_data(tmp_path / "data", RECORDS, RELEASES)

    def run(*arguments, output="json"):
        result = cli(*arguments, "--data", data, "--format", output)
        assert result.status < 2, result.err
        return result.json if output == "json" else result.out

    return run


@pytest.fixture
def project(tmp_path):
    """A folder other than the one in which the commands are run."""
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


def packages(report):
    return {name: version for name, version in report["facts"]["packages"].items() if name not in ("pip", "setuptools")}


def repaired(check, shell, *arguments):
    """The packages after the plan's commands, which must have cleared every finding."""
    shell.run(*check(*arguments)["plan"]["commands"])
    after = check(*arguments)
    assert (after["findings"], after["drift"]) == ([], [])
    return packages(after)


def beside(project, lock):
    return ["env", "--python", project / ".venv", "--lock", project / lock]


@pytest.mark.parametrize("maker", MAKERS)
def test_pip_and_uv_keep_the_build_and_the_index_of_a_requirements_file(check, shell, project, server, maker):
    pins = "alpha\nbeta\ngamma\ncore==2.1\nspare\ntorch==2.6.0\ntorchvision\n"
    (project / "requirements.txt").write_text(f"--extra-index-url {server}/whl/cu124\n{pins}")
    shell.run(f"{maker} .venv", "uv pip install -r requirements.txt", folder=project)
    report = check(*beside(project, "requirements.txt"))
    assert "core==2.1 in my project/requirements.txt:5 to core<2" in report["steps"][0]
    shell.run(*report["plan"]["commands"])
    assert packages(check("env", "--python", project / ".venv")) == REPAIRED


def test_a_folder_of_wheels_is_found_from_another_folder(check, shell, project):
    write_wheel(project / "wheels", "delta", "2.0.2")
    (project / "requirements.txt").write_text("--find-links wheels\ndelta")
    shell.run("uv venv -q", "uv pip install delta==1.0", folder=project)
    assert repaired(check, shell, *beside(project, "requirements.txt")) == {"delta": "2.0.2"}


def test_a_fix_line_moves_the_companions_too(check, shell, project, server):
    (project / "requirements.txt").write_text(f"--extra-index-url {server}/whl/cu124\nbeta\ntorch\ntorchvision\n")
    shell.run("uv venv -q", "uv pip install -r requirements.txt", folder=project)
    shell.run(re.search(r"^  fix +(.*)", check(*beside(project, "requirements.txt"), output="text"), re.MULTILINE)[1])
    after = packages(check("env", "--python", project / ".venv"))
    assert (after["torch"], after["torchvision"]) == ("2.5.1+cu124", "0.20.1+cu124")


@pytest.mark.parametrize("maker", MAKERS)
def test_bounds_going_up_lead_to_the_release_that_was_checked(check, shell, project, maker):
    shell.run(f"{maker} .venv", "uv pip install delta==1.0", folder=project)
    assert repaired(check, shell, "env", "--python", project / ".venv") == {"delta": "2.0.1"}


@pytest.mark.parametrize("maker", MAKERS)
def test_overwritten_files_are_restored_and_nothing_is_lost_without_an_index(check, shell, project, server, maker):
    shell.run(f"{maker} .venv", "uv pip install opencv-python", "uv pip install opencv-python-headless", folder=project)
    arguments = ["env", "--python", project / ".venv"]
    cut_off = Shell(project / "home", f"{server}/nothing")
    assert cut_off.attempt(" && ".join(check(*arguments)["plan"]["commands"])).returncode
    assert len(packages(check(*arguments))) == 2
    assert repaired(check, shell, *arguments) == {"opencv-python": "4.11.0.86"}
    assert (site_packages(project / ".venv/bin/python") / "cv2/__init__.py").read_text() == "# opencv-python\n"


@pytest.mark.parametrize("maker", MAKERS)
def test_a_special_build_is_held_though_no_index_has_it(check, shell, project, maker):
    """The newest release within the bounds would replace it, so the installer must take an older one."""
    write_wheel(project / "wheels", "torch", "2.5.0+nv24.8")
    write_wheel(project / "wheels", "trainer", "3.0", ["torch"])
    shell.run(f"{maker} .venv", "uv pip install --no-index --find-links wheels trainer", folder=project)
    python = project / ".venv/bin/python"
    assert repaired(check, shell, "env", "--python", python) == {"torch": "2.5.0+nv24.8", "trainer": "1.0"}


def uv_project(project, server, text):
    index = f'[[tool.uv.index]]\nname = "t"\nurl = "{server}/whl/cu124"\nexplicit = true\n'
    (project / "pyproject.toml").write_text(f"{HEAD}{text}\n{index}")


def test_uv_edits_the_right_tables_and_keeps_extras_and_sources(check, shell, project, server):
    uv_project(
        project,
        server,
        """dependencies = ["beta", "gamma", "torch==2.6.0; os_name == 'posix'", "torchvision"]
        optional-dependencies = { ml = ["alpha", "core>=2"], other = ["spare"] }
        [dependency-groups]
        dev = ["core==2.1"]
        [tool.uv.sources]
        torch = { index = "t" }
        torchvision = { index = "t" }""",
    )
    shell.run("uv sync --extra ml --extra other", folder=project)
    assert repaired(check, shell, *beside(project, "uv.lock"), "--extra", "ml") == REPAIRED
    written = (project / "pyproject.toml").read_text()
    assert (written.count("core<2"), written.count("torch<2.6 ; os_name == 'posix'")) == (2, 1)


def test_uv_syncs_a_drifted_environment_and_uninstalls_nothing(check, shell, project, server):
    uv_project(project, server, 'optional-dependencies = { ml = ["alpha", "core<2"], other = ["spare"] }')
    shell.run("uv sync --extra ml --extra other", "uv pip install core==2.1", folder=project)
    after = repaired(check, shell, *beside(project, "uv.lock"), "--extra", "ml")
    assert after == {"alpha": "1.0", "core": "1.1", "spare": "1.0"}


def test_uv_bounds_what_only_others_require_in_the_lock_and_a_stray_in_the_environment(check, shell, project, server):
    uv_project(project, server, 'dependencies = ["alpha"]')
    before = (project / "pyproject.toml").read_text()
    shell.run("uv sync", "uv pip install delta==1.0", folder=project)
    assert repaired(check, shell, *beside(project, "uv.lock")) == {"alpha": "1.0", "core": "1.1", "delta": "2.0.1"}
    assert (project / "pyproject.toml").read_text() == before


def test_uv_is_not_told_to_sync_over_a_build_that_was_installed_by_hand(check, shell, project, server):
    uv_project(project, server, 'dependencies = ["alpha", "needs-torch"]')
    shell.run("uv sync", f"uv pip install torch==2.5.1+cu124 --index {server}/whl/cu124", folder=project)
    shell.run(*check(*beside(project, "uv.lock"))["plan"]["commands"])
    after = packages(check(*beside(project, "uv.lock")))
    assert (after["core"], after["torch"]) == ("1.1", "2.5.1+cu124")


def test_another_environment_is_repaired_and_the_current_project_is_left_alone(check, shell, project, server, tmp_path):
    uv_project(tmp_path, server, 'dependencies = ["alpha", "core==2.1"]')
    shell.run("uv lock")
    before = [(tmp_path / name).read_text() for name in ("pyproject.toml", "uv.lock")]
    shell.run("uv venv -q", "uv pip install alpha", folder=project)
    shell.run(*check("env", "--python", project / ".venv", "--lock", "uv.lock")["plan"]["commands"])
    assert packages(check("env", "--python", project / ".venv", "--no-lock"))["core"] == "1.1"
    assert [(tmp_path / name).read_text() for name in ("pyproject.toml", "uv.lock")] == before


def test_the_project_itself_is_never_upgraded(check, shell, project):
    (project / "pyproject.toml").write_text('[project]\nname = "delta"\nversion = "1.0"\n[tool.uv]\npackage = true\n')
    shell.run("uv lock", folder=project)
    report = check("lock", project / "uv.lock")
    assert (len(report["findings"]), report["plan"]) == (1, None)


def test_a_script_s_lock_is_changed_through_the_script(check, shell, project):
    (project / "job.py").write_text('# /// script\n# dependencies = ["alpha", "core>=2"]\n# ///\n')
    shell.run("uv lock --script job.py", folder=project)
    assert repaired(check, shell, "lock", project / "job.py.lock") == {"alpha": "1.0", "core": "1.1"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('dependencies = ["beta", "brings-gamma"]', "gamma is no requirement of the project"),
        (
            'dependencies = ["alpha"]\n[tool.uv]\nconstraint-dependencies = ["core>=2"]',
            "edits the constraint",
        ),
    ],
)
def test_what_no_command_of_the_tool_can_do_is_said_in_words(check, shell, project, server, text, reason):
    uv_project(project, server, text)
    shell.run("uv lock", folder=project)
    report = check("lock", project / "uv.lock")
    assert report["plan"]["commands"] == []
    assert reason in report["steps"][0]
    assert "uv " not in check("lock", project / "uv.lock", output="text").partition("Read ")[0]


def test_poetry_keeps_sources_groups_and_extras(check, shell, project, server):
    shell.use(tool_file("poetry/bin/poetry"))
    (project / "pyproject.toml").write_text(f"""[tool.poetry]
        package-mode = false
        source = [
            {{ name = "public", url = "{server}/simple", priority = "primary" }},
            {{ name = "t", url = "{server}/whl/cu124", priority = "explicit" }},
        ]
        [tool.poetry.dependencies]
        python = "^3.9"
        beta = "*"
        gamma = "*"
        spare = {{ version = "*", optional = true }}
        torch = {{ version = "*", source = "t" }}
        torchvision = {{ version = "^0.21", source = "t" }}
        [tool.poetry.extras]
        other = ["spare"]
        [tool.poetry.group.ml]
        optional = true
        [tool.poetry.group.ml.dependencies]
        alpha = "*"
        core = {{ version = "2.1", python = "^3.9", markers = "os_name == 'posix'" }}
        """)
    venv.create(project / ".venv", symlinks=True)
    shell.run("poetry lock", INSTALL_ALL.format(server), folder=project)
    assert repaired(check, shell, *beside(project, "poetry.lock"), "--group", "ml") == REPAIRED
    assert re.findall(r'source = "(\w+)"', (project / "pyproject.toml").read_text()) == ["t", "t"]
    assert "os_name" in (project / "pyproject.toml").read_text()


def test_pdm_keeps_sources_groups_and_extras(check, shell, project, server):
    shell.use(tool_file("pdm/bin/pdm"))
    (project / "pyproject.toml").write_text(f"""{HEAD}
        dependencies = ["beta", "gamma", "torch==2.6.0", "torchvision"]
        optional-dependencies = {{ other = ["spare"] }}
        [dependency-groups]
        ml = ["alpha", "core==2.1"]
        [tool.pdm]
        distribution = false
        source = [
            {{ name = "pypi", url = "{server}/simple" }},
            {{ name = "t", url = "{server}/whl/cu124", include_packages = ["torch*"] }},
        ]
        """)
    venv.create(project / ".venv", symlinks=True)
    shell.run("pdm install -G :all", folder=project)
    assert repaired(check, shell, *beside(project, "pdm.lock")) == REPAIRED


def test_pipenv_keeps_indexes_and_categories(check, shell, project, server):
    shell.use(tool_file("pipenv/bin/pipenv"))
    (project / "Pipfile").write_text(f"""[[source]]
        name = "pypi"
        url = "{server}/simple"
        verify_ssl = false
        [[source]]
        name = "t"
        url = "{server}/whl/cu124"
        verify_ssl = false
        [packages]
        beta = "*"
        gamma = "*"
        spare = "*"
        torch = {{ version = "*", index = "t" }}
        torchvision = {{ version = "*", index = "t" }}
        [dev-packages]
        alpha = "*"
        core = {{ version = "==2.1", markers = "os_name == 'posix'" }}
        """)
    venv.create(project / ".venv", symlinks=True)
    shell.run("pipenv lock", INSTALL_ALL.format(server), folder=project)
    assert repaired(check, shell, *beside(project, "Pipfile.lock"), "--group", "develop") == REPAIRED
    assert (project / "Pipfile").read_text().count('index = "t"') == 2
    assert "os_name" in (project / "Pipfile").read_text()


@pytest.fixture
def channels(tmp_path):
    """A general channel, whose CPU build of torch a solver would prefer, and one with a choice of CUDAs."""
    plain = ["alpha 1.0", "beta 1.0", "gamma 1.0", "core 1.1", "core 2.1"]
    general = {f"{package} h_0": [] for package in plain} | {"pytorch 2.5.1 cpu_mkl_9": []}
    builds = ["2.5.1 py3_cuda11.8_0", "2.5.1 py3_cuda12.4_1", "2.6.0 py3_cuda11.8_0"]
    special = {f"pytorch {build}": [] for build in builds}
    return write_channel(tmp_path / "general", general), write_channel(tmp_path / "special", special)


def conda_packages(prefix):
    return sorted(path.stem for path in prefix.glob("conda-meta/*.json"))


CONDA_REPAIRED = ["alpha-1.0-h_0", "beta-1.0-h_0", "core-1.1-h_0", "pytorch-2.5.1-py3_cuda11.8_0"]


@pytest.mark.parametrize("command", ["env", "lock"])
def test_micromamba_keeps_the_channel_and_the_build(check, shell, project, channels, tmp_path, monkeypatch, command):
    program = tool_file("conda-tools/bin/micromamba")
    shell.use(program)
    general, special = channels
    specs = ["alpha=1.0", "beta=1.0", "gamma=1.0", "core=2.1", f"{special}::pytorch=2.6.0=py3_cuda11.8_0"]
    listed = "".join(f"- {spec}\n" for spec in specs)
    text = f"name: work\nchannels:\n- {general}\n- {special}\ndependencies:\n{listed}"
    (project / "environment.yml").write_text(text)
    shell.run("micromamba create -f environment.yml", folder=project)
    prefix = tmp_path / "home/mamba/envs/work"
    venv.create(prefix, symlinks=True)
    monkeypatch.setenv("MAMBA_EXE", str(program))
    monkeypatch.delenv("CONDA_EXE", raising=False)
    report = check("env", "--python", prefix) if command == "env" else check("lock", project / "environment.yml")
    shell.run(*report["plan"]["commands"])
    assert conda_packages(prefix) == CONDA_REPAIRED


def test_pixi_edits_the_feature_in_use_and_keeps_the_channel_and_the_build(check, shell, project, channels):
    shell.use(tool_file("conda-tools/bin/pixi"))
    general, special = channels
    (project / "pixi.toml").write_text(f"""[workspace]
        channels = ["{general}", "{special}"]
        platforms = ["linux-64", "linux-aarch64", "osx-64", "osx-arm64"]
        [dependencies]
        beta = "*"
        gamma = "*"
        pytorch = {{ version = "*", channel = "{special}" }}
        [feature.ml.dependencies]
        alpha = "*"
        core = "==2.1"
        [feature.other.dependencies]
        core = ">=2"
        [environments]
        ml = ["ml"]
        other = ["other"]
        """)
    shell.run("pixi install --environment ml", folder=project)
    prefix = project / ".pixi/envs/ml"
    venv.create(prefix, symlinks=True)
    arguments = ["env", "--python", prefix, "--lock", project / "pixi.lock", "--environment", "ml"]
    shell.run(*check(*arguments)["plan"]["commands"])
    assert conda_packages(prefix) == CONDA_REPAIRED
    assert 'core = ">=2"' in (project / "pixi.toml").read_text()
