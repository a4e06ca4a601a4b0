"""Environments that were really installed and run, as a guard against records that go too far or get lost."""

import json

import pytest

import compatcheck
from conftest import ROOT

CASES = {
    path.parent: json.loads(path.read_bytes()) for path in sorted(ROOT.glob("tests/corpus/environments/*/case.json"))
}


def with_outcome(outcome):
    return [(folder, case) for folder, case in CASES.items() if case["outcome"] == outcome]


def sides_named(finding, case):
    """A culprit such as `opencv-python` is named by any build of it."""
    return sum(
        any(name.split("-")[0] == culprit.split("-")[0] for name in finding.subjects) for culprit in case["culprits"]
    )


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Each freeze as a lock, in which what is not listed is absent."""
    path, checked = tmp_path_factory.mktemp("corpus") / "pylock.toml", {}
    for folder, case in CASES.items():
        pins = dict(pin.split("==") for pin in (folder / "freeze.txt").read_text().split())
        path.write_text(
            'lock-version = "1.0"\n'
            + "".join(f'[[packages]]\nname = "{n}"\nversion = "{v}"\n' for n, v in pins.items())
        )
        facts = compatcheck.read_lockfile(path, python=case["python"], platform="linux")
        checked[folder] = compatcheck.check(facts, assume=["setuptools absent"] * ("setuptools" not in pins))
    return checked


@pytest.mark.xdist_group("corpus")
def test_no_working_environment_is_called_broken(reports):
    working = [folder for folder, _ in with_outcome("works")]
    assert [folder.name for folder in working if reports[folder].verdict == "broken"] == []
    assert sum(bool(reports[folder].findings) for folder in working) <= 0.2 * len(working)


@pytest.mark.xdist_group("corpus")
def test_broken_environments_are_caught(reports):
    broken = with_outcome("broken")
    missed = [
        folder.name
        for folder, case in broken
        if not any(sides_named(finding, case) >= min(2, len(case["culprits"])) for finding in reports[folder].findings)
    ]
    assert len(missed) <= 0.07 * len(broken), missed


def test_their_errors_are_explained():
    broken = with_outcome("broken")
    answers = [
        compatcheck.diagnose((folder / "error.txt").read_text(encoding="utf-8")).findings for folder, _ in broken
    ]
    missed = [
        f.name for (f, case), found in zip(broken, answers, strict=True) if not (found and sides_named(found[0], case))
    ]
    assert len(missed) <= 0.15 * len(broken), missed
