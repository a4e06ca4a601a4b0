import pytest

from conftest import record, write_data

RELEASES = dict.fromkeys(("alpha", "beta", "core"), "1.0 1.1 2.0 2.1 3.0")
RECORDS = {
    "alpha/old": record(["alpha <2", "core >=2"], ["alpha >=2"], ["core <2"]),
    "beta/new": record(["beta >=3", "core <2"], ["core >=2"]),
    "beta/gap": record(["beta ==1.0", "core ==2.1"], ["core !=2.1"]),
}


@pytest.fixture
def constraints(cli, tmp_path):
    data = write_data(tmp_path / "data", RECORDS, RELEASES)

    def run(*arguments, text=None):
        if text:
            (tmp_path / "in.txt").write_text(text)
        result = cli("constraints", "--data", data, *arguments, *["in.txt"] * bool(text))
        assert result.status == 0, result.err
        run.out = result.out
        return [line for line in result.out.splitlines() if line and not line.startswith("#")]

    return run


def test_an_old_package_holds_its_library_back_and_that_holds_back_others(constraints):
    assert constraints(text="alpha==1.0") == ["beta<3", "core<2"]
    assert "# <2: Fails with alpha <2 and core >=2 (alpha/old)\ncore<2" in constraints.out


def test_nothing_is_bound_where_the_newest_releases_work(constraints):
    assert constraints(text="alpha\nbeta\ncore") == []


def test_a_package_that_a_file_does_not_name_may_be_absent(constraints, tmp_path):
    write_data(tmp_path / "data", {"gamma/alone": record(["gamma <2", "delta >=2", "extra absent"], ["delta <2"])})
    assert constraints(text="gamma==1") == ["delta<2"]
    assert constraints(text="gamma==1\nextra") == []


def test_a_pin_is_never_contradicted(constraints):
    assert constraints(text="core==1.0\nbeta") == ["beta<3"]
    assert constraints(text="core==1.0\nbeta==3.0") == []


def test_an_environment_is_kept_from_drifting(constraints, make_environment):
    assert constraints("--python", make_environment({"alpha": "1.1", "core": "1.1"})) == ["core<2"]
    assert constraints("--python", make_environment({"beta": "1.0", "core": "2.0"})) == ["core!=2.1"]


def test_an_ignored_record_gives_no_constraint(constraints):
    assert constraints("--ignore", "alpha/*", text="alpha==1.0") == []


def test_a_bound_that_the_python_cannot_install_is_explained_instead(constraints):
    assert "numpy<2" in constraints("--python-version", "3.11", text="pandas==1.5.3")
    assert "numpy<2" not in constraints("--python-version", "3.13", text="pandas==1.5.3")
    assert "Left out" in constraints.out
