"""Environments that were really installed and run, as a guard against records that go too far or get lost."""

import compatcheck
from cases import blames, cases, is_caught, report_on_freeze, text

BROKEN, WORKING = cases("environments", outcome="broken"), cases("environments", outcome="works")

# With two builds of OpenCV, versions do not tell which one is imported.
NOT_CAUGHT = {"yolov5-7.0.13-torch-2.6.0-py3.11-f55ee"}
NOT_EXPLAINED = {
    "onnxruntime-gpu-1.22.0-onnxruntime-1.22.0-py3.11-570c9",
    "optimum-intel-1.21.0-torch-2.6.0-py3.11-66c28",
}
# These fail in features that their probes do not use.
AT_RISK_THOUGH_WORKING = {
    "mlflow-2.16.2-py3.12-bbae7",
    "optimum-intel-1.22.0-torch-2.6.0-py3.11-47c4b",
    "tensorflow-cpu-2.15.1-keras-2.15.0-py3.11-ecbf2",
    "tensorflow-cpu-2.15.1-tensorflow-addons-0.23.0-py3.11-8d691",
    "tensorflow-cpu-2.16.2-keras-3.12.0-py3.12-abe22",
    "tensorflow-cpu-2.8.0-numpy-1.23.5-py3.10-89f0c",
}


def test_no_working_environment_is_called_broken(tmp_path):
    reports = {case["folder"].name: report_on_freeze(case, tmp_path) for case in WORKING}
    assert [name for name, report in reports.items() if report.verdict == "broken"] == []
    assert {name for name, report in reports.items() if report.findings} == AT_RISK_THOUGH_WORKING


def test_broken_environments_are_caught(tmp_path):
    missed = {case["folder"].name for case in BROKEN if not is_caught(report_on_freeze(case, tmp_path), case)}
    assert missed == NOT_CAUGHT


def test_their_errors_are_explained():
    answers = [(case, compatcheck.diagnose(text(case, "error.txt")).findings) for case in BROKEN]
    missed = {case["folder"].name for case, found in answers if not (found and blames(found[0].subjects, case))}
    assert missed == NOT_EXPLAINED
