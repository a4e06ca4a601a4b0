import tomllib

import pytest

SITE = "/srv/app/.venv/lib/python3.10/site-packages"
AT_IMPORT = f"""\
Traceback (most recent call last):
  File "/srv/app/train.py", line 1, in <module>
    import plotkit
  File "{SITE}/plotkit/__init__.py", line 5, in <module>
    from .axes import Axes
  File "{SITE}/plotkit/axes.py", line 9, in <module>
    from gridlib.cells import merge
ImportError: cannot import name 'merge' from 'gridlib.cells' ({SITE}/gridlib/cells.py)
"""
IN_USE = f"""\
Traceback (most recent call last):
  File "/srv/app/train.py", line 8, in <module>
    plotkit.draw()
  File "{SITE}/plotkit/__init__.py", line 40, in draw
    gridlib.lay_out(tight=True)
  File "{SITE}/gridlib/__init__.py", line 7, in lay_out
    raise ValueError(message)
ValueError: tight layouts are no longer supported. Use pack() instead.
"""
VERSIONS = ("--assume", "plotkit ==1.4.0", "--assume", "gridlib ==3.0.1")
SOURCE = ("--source", "https://tracker.example.org/1")


@pytest.fixture
def new(cli, tmp_path):
    def run(log, *options, name="plotkit/gridlib-3"):
        (tmp_path / "error.log").write_bytes(log.encode() if isinstance(log, str) else log)
        return cli("new", name, "error.log", *options)

    return run


@pytest.fixture
def draft(tmp_path):
    return lambda: tomllib.loads((tmp_path / "data/records/plotkit/gridlib-3.toml").read_text())


def test_a_failed_import_becomes_a_record_that_explains_its_log(new, cli, draft, make_environment):
    python = make_environment({"plotkit": "1.4.0", "gridlib": "3.0.1"})
    result = new(AT_IMPORT, "--python", python)
    assert "compatcheck lab bisect 'gridlib <=3.0.1' -c 'import plotkit' '--signature=" in result.out
    record = draft()
    assert (record["stage"], record["when"]) == ("import", ["plotkit ==1.4.0", "gridlib ==3.0.1"])
    assert record["signatures"] == ["cannot import name 'merge' from 'gridlib.cells'"]
    assert record["reproducer"]["fails"] == [["plotkit==1.4.0", "gridlib==3.0.1"]]
    assert cli("lint", "--data", "data").status == 0
    again = new(AT_IMPORT, "--python", python, name="plotkit/twin")
    assert (again.status, "plotkit/gridlib-3 already explains this" in again.err) == (2, True)
    assert new(AT_IMPORT, "--python", python, "--anyway", name="plotkit/twin").status == 0


def test_a_failure_in_use_takes_the_script_as_it_is(new, draft):
    script = "import plotkit\nplotkit.draw('''\"a\\b\"''')\n"
    log = f"plotkit==1.4.0\ngridlib==3.0.1\n\n{IN_USE}".replace("\n", "\r\n").encode("utf-16")
    assert new(log, "--script", script).status == 0
    record = draft()
    assert (record["stage"], record["when"]) == ("use", ["plotkit ==1.4.0", "gridlib ==3.0.1"])
    assert record["signatures"] == ["tight layouts are no longer supported"]
    assert (record["reproducer"]["python"], record["reproducer"]["script"]) == ("3.10", script)


def test_unknown_versions_give_no_condition(new, draft):
    assert new(AT_IMPORT, "--assume", "plotkit ==1.4.0", *SOURCE).status == 0
    assert (draft()["subjects"], {"when", "reproducer"} & set(draft())) == (["plotkit", "gridlib"], set())


def test_a_module_that_left_the_standard_library_blames_python(new, draft):
    log = AT_IMPORT.replace("python3.10", "python3.13").rpartition("ImportError")[0]
    assert new(f"{log}ImportError: cannot import name 'Mapping' from 'collections'", *VERSIONS).status == 0
    assert draft()["when"] == ["plotkit ==1.4.0", "python ==3.13.*"]


def test_a_call_from_the_users_own_code_is_marked(new, draft):
    lines = IN_USE.splitlines()
    assert new("\n".join(lines[:3] + lines[5:]), *VERSIONS, *SOURCE).status == 0
    assert (draft()["when"], draft()["user_code"]) == (["gridlib ==3.0.1"], True)


def test_the_author_can_name_the_sides_and_the_error(new, draft):
    sides = ("--subject", "PlotKit", "--subject", "python", "--assume", "python ==3.12.1")
    assert new("fatal: bad cell table", *VERSIONS, *SOURCE, *sides, "--signature", "bad cell table").status == 0
    assert draft()["when"] == ["plotkit ==1.4.0", "python ==3.12.*"]


@pytest.mark.parametrize(
    ("log", "options", "name", "message"),
    [
        (AT_IMPORT, VERSIONS, "../outside", "is not an id"),
        ("", VERSIONS, "a/b", "is empty"),
        ("all is well", VERSIONS, "a/b", "--signature"),
        ("KeyError: 'a missing column'", SOURCE, "a/b", "--subject"),
        (AT_IMPORT, ("--signature", "not in the log"), "a/b", "does not hold"),
        (IN_USE, VERSIONS, "a/b", "needs evidence"),
        (IN_USE, ("--source", "the forum"), "a/b", "would not pass lint"),
    ],
)
def test_what_cannot_be_drafted_leaves_no_file(new, tmp_path, log, options, name, message):
    result = new(log, *options, name=name)
    assert (result.status, message in result.err) == (2, True), result.err
    assert not list(tmp_path.rglob("*.toml"))


def test_an_existing_record_is_never_replaced(new, draft):
    new(AT_IMPORT, *VERSIONS)
    assert "exists already" in new(IN_USE, *VERSIONS, *SOURCE).err
    assert draft()["stage"] == "import"
