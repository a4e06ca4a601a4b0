"""The linker's rules. Every case is also imported for real, which is what decides whether it is broken."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import compatcheck
from conftest import install
from linked import app_and_lib, real_error

GONE = "from lib import gone"
REFUSES = """
def __getattr__(name):
    if name == "old":
        return 1
    raise AttributeError(name)
"""

FAILS = {
    "a missing module": ("import lib.gone",),
    "a missing name": (GONE, "here = 1"),
    "a missing attribute": ("import lib\nlib.gone",),
    "under an alias": ("import lib as other\nvalue = other.gone",),
    "in a base class": ("import lib\nclass A(lib.gone): pass",),
    "in a class body": ("import lib\nclass A:\n    value = lib.gone",),
    "in a decorator": ("import lib\n@lib.gone\ndef f(): pass",),
    "in a default": ("import lib\ndef f(value=lib.gone): pass",),
    "in an annotation": ("import lib\ndef f(value: lib.gone): pass",),
    "in a submodule": ("from . import inner", "", {"app/inner.py": GONE}),
    "of a submodule": ("import lib.inner\nlib.inner.gone", "", {"lib/inner.py": ""}),
    "not brought by a star": (GONE, "from .inner import *", {"lib/inner.py": "here = 1"}),
    "refused by __getattr__": (GONE, REFUSES),
    "beside a harmless globals()": (GONE, "names = list(globals())"),
    "under a handler for another error": (f"try:\n    {GONE}\nexcept KeyError:\n    pass",),
    "in the fallback too": (f"try:\n    from lib import other\nexcept ImportError:\n    {GONE}",),
    "raised again": (f"try:\n    {GONE}\nexcept ImportError:\n    raise RuntimeError('no')",),
    "on this Python": (f"import sys\nif sys.version_info >= (3, 0):\n    {GONE}",),
    "with this version": (f"import lib\nif lib.__version__ == '2.0':\n    {GONE}", "__version__ = '2.0'"),
    "behind a build flag": (
        f"try:\n    __SETUP__\nexcept NameError:\n    __SETUP__ = False\nif __SETUP__:\n    pass\nelse:\n    {GONE}",
    ),
    "a keyword": ("from lib import A\ndef f(a=A(gone=1)): pass", "class A:\n    def __init__(self, here=1): pass"),
    "an undeclared dependency": ("import yaml",),
    "a guard on the version": (
        "import lib\nif lib.__version__ == '2.0':\n    raise ImportError('needs lib 1')",
        "__version__ = '2.0'",
    ),
}

WORKS = {
    "a name": ("from lib import here", "here = 1"),
    "a submodule": ("from lib import inner", "", {"lib/inner.py": ""}),
    "a folder with no __init__": ("import lib.folder.inner", "", {"lib/folder/inner.py": ""}),
    "a star": (GONE, "from .inner import *", {"lib/inner.py": "gone = 1"}),
    "a star from the standard library": ("from lib import sqrt", "from math import *"),
    "a cycle": ("from .a import x", "", {"app/a.py": "x = 1\nfrom .b import y", "app/b.py": "from .a import x as y"}),
    "caught": (f"try:\n    {GONE}\nexcept ImportError:\n    gone = None",),
    "caught by a wider handler": ("import lib\ntry:\n    lib.gone\nexcept Exception:\n    pass",),
    "caught by the importer": ("try:\n    from . import a\nexcept ImportError:\n    pass", "", {"app/a.py": GONE}),
    "suppressed": (f"import contextlib\nwith contextlib.suppress(ImportError):\n    {GONE}",),
    "a fallback that is not needed": (f"try:\n    from lib import here\nexcept ImportError:\n    {GONE}", "here = 1"),
    "in a function": (f"def f():\n    {GONE}",),
    "in a lambda": ("import lib\nf = lambda: lib.gone",),
    "for type checkers": (f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {GONE}",),
    "a postponed annotation": ("from __future__ import annotations\nimport lib\ndef f(value: lib.gone): pass",),
    "as a script only": (f"if __name__ == '__main__':\n    {GONE}",),
    "on another Python": (f"import sys\nif sys.version_info < (3, 0):\n    {GONE}",),
    "on another system": (f"import sys\nif sys.platform == 'aix':\n    {GONE}",),
    "with another version": (f"import lib\nif lib.__version__ == '1.0':\n    {GONE}", "__version__ = '2.0'"),
    "under a test that is unknown": (f"import os\nif os.environ.get('NOT_SET'):\n    {GONE}",),
    "after hasattr": ("import lib\nvalue = lib.gone if hasattr(lib, 'gone') else None",),
    "after and": ("import lib\nvalue = hasattr(lib, 'gone') and lib.gone",),
    "in a loop over nothing": ("import lib\nfor _ in ():\n    lib.gone\nvalues = [lib.gone for _ in ()]",),
    "a name bound again": ("import lib\nlib = type('A', (), {'gone': 1})\nlib.gone",),
    "served by __getattr__": ("from lib import old", REFUSES),
    "served under a computed name": (GONE, "_gone = 1\ndef __getattr__(n):\n    return globals().get(f'_{n}', [])"),
    "written to globals()": (GONE, "globals()['go' + 'ne'] = 1"),
    "declared global": (GONE, "def f():\n    global gone\n    gone = 1\nf()"),
    "made by exec": (GONE, "exec('go' + 'ne = 1')"),
    "set by the importer": ("import lib\nlib.gone = 1\nfrom lib import gone",),
    "set by another module": (GONE, "from . import a", {"lib/a.py": "import lib\nsetattr(lib, 'gone', 1)"}),
    "entered in sys.modules": ("import lib.gone", "import sys, os\nsys.modules['lib.gone'] = os"),
    "a module that replaces itself": (
        GONE,
        "import sys, types\nsys.modules[__name__] = types.SimpleNamespace(**{'go' + 'ne': 1}, __spec__=None)",
    ),
    "a keyword that is passed on": ("import lib\nlib.f(gone=1)", "def f(**options): pass"),
    "a keyword of a function that was replaced": ("import lib\nlib.f = dict\nlib.f(gone=1)", "def f(): pass"),
    "a keyword of a constructor that was replaced": (
        "from lib import A\nA.__init__ = lambda self, gone: None\nA(gone=1)",
        "class A:\n    def __init__(self): pass",
    ),
    "a module that a helper replaces": (
        "from lib import sqrt",
        "import math\nfrom sys import modules\ndef swap(path):\n    modules[path] = math\nswap(__name__)",
    ),
    "a vendored folder": (
        "import os, sys\nsys.path.append(os.path.join(os.path.dirname(__file__), 'vendor'))\nimport copied",
        "",
        {"app/vendor/copied.py": ""},
    ),
    "a wider __path__": ("import lib.inner", "__path__.append(__path__[0] + '/more')", {"lib/more/inner.py": ""}),
    "a stray package of tests": ("", "", {"app_tests/__init__.py": GONE}),
    "an alias in the standard library": ("import os.path\nfrom os.path import join\nimport collections.abc",),
}


def verdict_and_error(python):
    return compatcheck.check(compatcheck.read_environment(python)), real_error(python)


@pytest.mark.parametrize("case", FAILS)
def test_an_import_that_fails_is_broken_at_its_line(make_environment, case):
    report, error = verdict_and_error(app_and_lib(make_environment(), *FAILS[case]))
    (finding,) = report.findings
    assert (finding.severity, finding.origin) == ("broken", "code")
    assert f'{finding.file}", line {finding.line}' in error
    assert "app" in finding.subjects


@pytest.mark.parametrize("case", WORKS)
def test_an_import_that_works_has_no_finding(make_environment, case):
    report, error = verdict_and_error(app_and_lib(make_environment(), *WORKS[case]))
    assert (error, report.findings) == ("", ())


def test_each_root_cause_is_reported_once_with_its_other_places(cli, make_environment):
    more = {"app/a.py": "from lib import gone\nimport yaml", "app/b.py": "import lib\nlib.also_gone"}
    python = app_and_lib(make_environment(), "from . import a, b", more=more)
    result = cli("env", "--python", python, "--format", "json")
    by_id = {finding["id"]: finding for finding in result.json["findings"]}
    assert (result.status, set(by_id)) == (1, {"code/lib/lib.gone", "code/missing/pyyaml"})
    assert by_id["code/lib/lib.gone"]["subjects"] == ["app", "lib"]
    assert [place["line"] for place in by_id["code/lib/lib.gone"]["also"]] == [2]
    assert result.json["plan"]["install"] == ["pyyaml"]
    text = cli("env", "--python", python).out
    assert "app:1 > app.a:1" in text
    assert "Followed the imports of app through 4 files." in text
    assert cli("env", "--python", python, "--metadata-only").status == 0


def test_a_record_of_the_same_fault_wins_and_gains_the_place(cli, make_environment):
    python = make_environment()
    install(python, "numpy", "1.26.4", files={"numpy/__init__.py": ""})
    install(python, "app", "1.0", ["numpy"], {"app/__init__.py": "import numpy as np\nKIND = np.float"})
    (finding,) = cli("env", "--python", python, "--format", "json").json["findings"]
    assert (finding["id"], finding["severity"], finding["line"]) == ("numpy/builtin-aliases-removed", "broken", 2)


def test_the_history_gives_the_boundary_of_a_name_that_no_record_knows(cli, make_environment):
    python = make_environment()
    install(python, "jax", "0.6.0", files={"jax/__init__.py": "", "jax/core.py": ""})
    install(python, "app", "1.0", ["jax"], {"app/__init__.py": "from jax.core import NamedShape"})
    report = cli("env", "--python", python, "--format", "json").json
    assert [(each["severity"], each["subjects"]) for each in report["findings"]] == [("broken", ["app", "jax"])]
    assert "jax<0.4.31" in report["plan"]["install"]


@pytest.mark.parametrize(("numpy", "status"), [("2.1.0", 1), ("1.26.4", 0)])
@pytest.mark.parametrize("built_for_2", [False, True])
def test_an_extension_built_for_numpy_1_is_told_from_its_bytes(cli, make_environment, numpy, status, built_for_2):
    python = make_environment()
    strings = "_ARRAY_API is not PyCapsule object\0numpy.core.multiarray failed to import\0"
    strings += "numpy._core._multiarray_umath\0" if built_for_2 else ""
    install(python, "numpy", numpy, files={"numpy/__init__.py": ""})
    install(python, "app", "1.0", ["numpy"], {"app/__init__.py": "from . import fast", "app/fast.so": strings})
    result = cli("env", "--python", python, "--format", "json")
    assert result.ids == (["code/app/numpy-1-extension"] if status and not built_for_2 else [])


@pytest.mark.parametrize(("variable", "status"), [("", 1), ("python", 0)])
def test_old_generated_code_is_refused_unless_the_user_lifts_that(cli, make_environment, monkeypatch, variable, status):
    monkeypatch.setenv("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", variable)
    python = make_environment()
    files = {"google/protobuf/__init__.py": "", "google/protobuf/descriptor.py": "class FieldDescriptor: pass"}
    install(python, "protobuf", "5.29.0", files=files)
    generated = "from google.protobuf import descriptor as _d\nFIELD = _d.FieldDescriptor(name='a')"
    install(python, "app", "1.0", ["protobuf"], {"app/__init__.py": "from . import a_pb2", "app/a_pb2.py": generated})
    assert cli("env", "--python", python).status == status


def test_a_name_that_a_package_lacks_of_its_own_is_only_at_risk(cli, make_environment):
    python = app_and_lib(make_environment(), "from .inner import gone", more={"app/inner.py": ""})
    assert cli("env", "--python", python, "--format", "json").json["verdict"] == "at-risk"


def test_a_part_that_nothing_imports_is_never_broken(cli, make_environment):
    python = app_and_lib(
        make_environment(), "", more={"app/good.py": "import os", "app/fine.py": "import os", "app/bad.py": GONE}
    )
    (finding,) = cli("env", "--python", python, "--format", "json").json["findings"]
    assert (finding["severity"], finding["feature"]) == ("at-risk", "running `import app.bad`")


USES = ["lib.gone", "lib.gone = 1", "lib.here"]
IMPORTS = [GONE, "from lib import here", "from lib import *", "import lib.gone", "import lib.inner as lib"]
LINES = st.sampled_from([*IMPORTS, *(f"import lib; {use}" for use in USES), "lib = None", "pass"])
HEADS = ["if True:", "if False:", "if len(''):", "class A:", "def f():", "for _ in ():", "if not TYPE_CHECKING:"]
HANDLERS = ["ImportError", "AttributeError", "Exception", "ModuleNotFoundError"]


def indented(block):
    return "\n".join(f"    {line}" for line in block.replace("import *", "import here").split("\n"))


def compound(blocks):
    return st.one_of(
        st.builds(lambda a, b: f"{a}\n{b}", blocks, blocks),
        st.builds(lambda head, a: f"{head}\n{indented(a)}", st.sampled_from(HEADS), blocks),
        st.builds(
            lambda a, error, b: f"try:\n{indented(a)}\nexcept {error}:\n{indented(b)}",
            *(blocks, st.sampled_from(HANDLERS), blocks),
        ),
    )


def test_broken_is_a_proof_however_the_statements_are_nested(make_environment):
    python = app_and_lib(make_environment(), "", "here = 1", {"lib/inner.py": ""})
    source = next(python.parent.parent.glob("**/site-packages/app/__init__.py"))
    facts = compatcheck.read_environment(python)
    verdicts = set()

    @settings(max_examples=100)
    @given(st.recursive(LINES, compound, max_leaves=6))
    def check(program):
        source.write_text(f"from typing import TYPE_CHECKING\n{program}\n")
        verdict = compatcheck.check(facts).verdict
        verdicts.add(verdict)
        assert verdict != "broken" or real_error(python)

    check()
    assert verdicts == {"broken", "no-known-issues"}
