import json
import subprocess
import sys
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest
from packaging.version import Version

from compatcheck._inputs.surfaces.reading import Reader
from compatcheck._inputs.surfaces.states import Sample
from compatcheck._inputs.surfaces.surface import Names, agreed, decode
from compatcheck._model.errors import CompatcheckError
from compatcheck_scrapers import api_history
from compatcheck_scrapers.api_history.changes import changes_text
from compatcheck_scrapers.api_history.library import Library
from conftest import ROOT

LIBRARY = Library("lib", ["lib"], "1")


def write(root, files):
    for path, text in files.items():
        (root / "lib" / path).parent.mkdir(parents=True, exist_ok=True)
        (root / "lib" / path).write_text(text)
    return root


def sample(series, surface):
    return Sample(Version(series), Version(f"{series}.5"), surface)


@pytest.fixture
def changes(tmp_path):
    """The rows for releases 1.0.5, 1.1.5 and so on, each given as its files."""

    def run(*releases):
        reader = Reader()
        read = [
            sample(f"1.{n}", reader.read(write(tmp_path / str(n), each), ["lib"])) for n, each in enumerate(releases)
        ]
        return [row.replace("\t", " | ") for row in changes_text(LIBRARY, read).splitlines()[1:]]

    return run


def test_only_changes_are_kept_and_star_imports_are_followed(changes):
    top = {"__init__.py": "from .core import *"}
    assert changes(
        top | {"core.py": "__all__ = ['a', 'b']\na = b = c = 1", "old.py": "x = 1"},
        top | {"core.py": "__all__ = ['a', 'c']\na = b = c = 1"},
    ) == ["module | lib | +1.0 -1.1 | b old", "module | lib | -1.0 +1.1 | c", "package | lib | +1.0 -1.1 | old"]


def test_a_name_that_moves_out_of_sight_is_unknown_rather_than_removed(changes):
    plain = {"__init__.py": "a = 1", "fast.so": ""}
    lazy = plain | {"__init__.py": "def __getattr__(name):\n    if name == 'a':\n        return 1\n"}
    compiled = plain | {"__init__.py": "from .fast import *"}
    assert changes(plain, lazy) == changes(plain, compiled) == ["module | lib | +1.0 ?1.1 | a"]
    assert changes(plain, lazy, plain) == []
    stub = {"fast.pyi": "a: int"}
    assert changes(plain | stub, compiled | stub) == []


def test_a_lazy_package_is_read_from_what_it_tells_type_checkers(changes):
    source = "if TYPE_CHECKING:\n    from .stale import *\n    {}\nelse:\n    sys.modules[__name__] = Lazy()\n"
    releases = [{"__init__.py": source.format(line)} for line in ("from .core import a", "pass")]
    assert changes(*releases) == ["module | lib | +1.0 -1.1 | a"]


def test_keywords_members_and_inherited_fields(changes):
    source = '''
@dataclass
class Base:
    {field}: int = 0
    def run(self, size=(1, 2),
            {keyword}=None):
        """Runs (quickly.

def not_a_function(x):
"""
        return 1
@dataclass
class Child(Base): ...
'''
    assert changes(
        {"__init__.py": source.format(field="old", keyword="fast")},
        {"__init__.py": source.format(field="old", keyword="**more").replace("**more=None", "**more")},
        {"__init__.py": source.format(field="_", keyword="_").replace("_: int = 0", "pass").replace("_=None", "")},
    ) == [
        "class | Base Child | +1.0 -1.2 | old",
        "def | Base.__init__ Child.__init__ | +1.0 -1.2 | old",
        "def | Base.run | +1.0 ?1.1 -1.2 | fast",
    ]


def test_running_a_library_finds_computed_and_lazy_names(tmp_path):
    source = "globals()['made'] = 1\ndef __getattr__(name):\n    return {'kept': 1}[name]\n__path__ = __path__\n"
    write(tmp_path, {"__init__.py": source, "bad.py": "raise SystemExit"})
    task = {"root": str(tmp_path), "modules": ["lib"], "earlier": {"module lib": ["kept", "gone"]}}
    (tmp_path / "task").write_text(json.dumps(task))
    walk = Path(api_history.__file__).with_name("walk.py")
    subprocess.run([sys.executable, "-I", "-S", walk, "task", "found"], cwd=tmp_path, check=True)
    surface = decode(json.loads((tmp_path / "found").read_text()))
    assert [surface["module lib"].state(name) for name in ("made", "kept", "gone")] == ["+", "+", "-"]
    assert surface["module lib.bad"].state("anything") == "?"


def test_one_release_is_no_history(changes):
    with pytest.raises(CompatcheckError, match="fewer than two"):
        changes({"__init__.py": ""})


def test_every_listed_library_has_a_history():
    listed = tomllib.loads((ROOT / "data/api-libraries.toml").read_text())["libraries"]
    assert sorted(path.stem for path in (ROOT / "data/api").iterdir()) == sorted(listed)


ASSEMBLED = Library("lib", ["lib"], "1", assembled_from="lib", inner=r"\.python$", unread=r"\.v2$")


def walk_assembled(root, files):
    write(root, files)
    (root / "task").write_text(json.dumps({**asdict(ASSEMBLED), "root": str(root), "earlier": {}}))
    script = Path(api_history.__file__).with_name("walk_assembled.py")
    subprocess.run([sys.executable, "-I", "-S", script, "task", "found"], cwd=root, check=True)
    return decode(json.loads((root / "found").read_text()))


def test_an_assembled_api_is_held_under_the_names_that_users_write(tmp_path):
    old = {
        "__init__.py": "from lib._api import nn, flags",
        "_api/nn.py": "relu = dropout = 1",
        "_api/flags.py": "FLAGS = 1",
        "python/ops.py": "raise SystemExit",
        "python/kept.py": "",
    }
    new = {
        "__init__.py": "from lib._api import nn\nflags = object()",
        "_api/nn.py": "relu = 1",
        "python/kept.py": "",
        "python/added.py": "",
    }
    read = [sample(f"{n}.0", walk_assembled(tmp_path / str(n), files)) for n, files in enumerate([old, new], 1)]
    assert changes_text(ASSEMBLED, read).splitlines()[1:] == [
        "module\tlib.flags\t+1.0 ?2.0\tFLAGS",
        "module\tlib.nn\t+1.0 -2.0\tdropout",
        "package\tlib.python\t+1.0 -2.0\tops",
    ]


def test_what_two_surfaces_differ_on_is_unknown():
    one = {"module a": Names({"both", "one"}), "module b": Names({"name"})}
    both = agreed(one, {"module a": Names({"both", "other"})})
    assert [both["module a"].state(name) for name in ("both", "one", "other", "neither")] == ["+", "?", "?", "-"]
    assert [both["module b"].state(name) for name in ("name", "any")] == ["?", "?"]


def test_a_name_that_a_release_may_offer_unseen_is_never_lacking(changes):
    assert changes({"__init__.py": "Sequence = 1"}, {"__init__.py": "from typing import Sequence"}) == [
        "module | lib | +1.0 ?1.1 | Sequence"
    ]
    read = [sample(f"{n}.0", {"module lib": Names(names)}) for n, names in enumerate([{"AFast", "b"}, set()], 1)]
    assert changes_text(Library("lib", ["lib"], unsure="Fast$"), read).splitlines()[1:] == [
        "module\tlib\t+1.0 -2.0\tb",
        "module\tlib\t+1.0 ?2.0\tAFast",
    ]
