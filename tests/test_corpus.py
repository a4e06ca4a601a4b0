"""Environments that were really installed and run, as a guard against records that go too far or get lost."""

import compatcheck
from cases import blames, cases, is_caught, report_on_freeze, text

BROKEN, WORKING = cases("environments", outcome="broken"), cases("environments", outcome="works")


def test_no_working_environment_is_called_broken(tmp_path):
    reports = {case["folder"].name: report_on_freeze(case, tmp_path) for case in WORKING}
    assert [name for name, report in reports.items() if report.verdict == "broken"] == []
    assert sum(bool(report.findings) for report in reports.values()) < 0.2 * len(WORKING)


def test_broken_environments_are_caught(tmp_path):
    missed = [case["folder"].name for case in BROKEN if not is_caught(report_on_freeze(case, tmp_path), case)]
    assert len(missed) < 0.07 * len(BROKEN), missed


def test_their_errors_are_explained():
    answers = [(case, compatcheck.diagnose(text(case, "error.txt")).findings) for case in BROKEN]
    missed = [case["folder"].name for case, found in answers if not (found and blames(found[0].subjects, case))]
    assert len(missed) < 0.15 * len(BROKEN), missed
