"""`diagnose --online` dates a name in a library that has no bundled history, from a loopback index."""

import pytest

import compatcheck
from test_online_history import index_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("index_folder")


def traceback(code, error, path="/venv/site-packages/cogs/core.py"):
    return f'Traceback (most recent call last):\n  File "{path}", line 3, in <module>\n    {code}\n{error}\n'


GONE = traceback("from gadget import gizmo", "ImportError: cannot import name 'gizmo' from 'gadget'")


def test_the_option_finds_the_boundary_that_is_unknown_without_it(cli):
    assert "`compatcheck diagnose --online` reads the releases" in cli("diagnose", stdin=GONE).out
    report = cli("diagnose", "--online", "--format", "json", stdin=GONE).json
    assert report["findings"][0]["subjects"] == ["cogs", "gadget"]
    assert report["plan"]["install"] == ["gadget>=1.0.1,<1.1.2"]


def test_an_argument_is_looked_for_in_the_packages_of_the_traceback():
    text = traceback(
        "make(size=1)", "TypeError: make() got an unexpected keyword argument 'size'", "/site-packages/gadget/a.py"
    )
    assert compatcheck.diagnose(text).findings == ()
    assert "removed the argument size of make() in 2.0" in compatcheck.diagnose(text, online=True).findings[0].title


def test_a_name_that_no_release_has_keeps_both_sides_and_loses_the_hint():
    report = compatcheck.diagnose(GONE.replace("gizmo", "never"), online=True)
    assert report.findings[0].subjects == ("cogs", "gadget")
    assert "--online" not in str(report)
    assert "None of them shows never." in report.notes[0]


def test_the_index_is_not_asked_for_a_module_that_may_be_the_users():
    report = compatcheck.diagnose(GONE.replace("/venv/site-packages/cogs/", ""), online=True)
    assert (report.findings, report.leads, report.notes) == ((), (), ())
