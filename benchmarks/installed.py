"""Installs the corpus's environments for real, asks each kind of check whether it finds fault, then tries the plan.

Arguments are packages whose environments to leave out, such as `torch`. Needs a package index and each case's Python.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import compatcheck
from compatcheck._knowledge.index.read import open_index
from compatcheck._system.uv import find_python

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from cases import cases, is_caught, text

UV = Path(sys.executable).with_name("uv")
OFFLINE = open_index().document("imports")["variables"]
# Imports each top-level module of the distributions that the case set out to install.
IMPORT_ALL = """
import importlib, importlib.metadata, re, sys
for name in sys.argv[1:]:
    files = importlib.metadata.distribution(name).files
    for top in {f.parts[0].replace(".py", "") for f in files if re.fullmatch(r"[a-zA-Z]\\w*(/__init__)?\\.py", str(f))}:
        if top not in ("tests", "test", "docs", "examples", "benchmarks", "scripts", "tools"):
            importlib.import_module(top)
"""


def fails(*command, folder=None):
    return subprocess.run(command, capture_output=True, cwd=folder, env=os.environ | OFFLINE).returncode != 0


def repairs(plan, case, python, folder):
    """Whether the case's script fails, and passes once the plan is applied."""
    probe = (python, "-c", case["probe"])
    if not plan or not fails(*probe, folder=folder):
        return False
    steps = {"uninstall": plan.remove, "install": plan.install}
    refused = any(fails(UV, "pip", verb, "--python", python, *names) for verb, names in steps.items() if names)
    return not refused and not fails(*probe, folder=folder)


def complaints(report, case, pins, python, folder):
    """Whether each check finds fault. In a broken case compatcheck must name both sides."""
    asked = {re.split("[=<>[]", word)[0].lower() for step in case["install"] for word in step}
    return {
        "pip check": fails(sys.executable, "-m", "pip", "--python", python, "check"),
        "uv pip check": fails(UV, "pip", "check", "--python", python),
        "importing the packages": fails(python, "-c", IMPORT_ALL, *sorted(asked & pins.keys()), folder=folder),
        "compatcheck env, any finding": is_caught(report, case) if case["outcome"] == "broken" else report.findings,
        "compatcheck env, `broken`": report.verdict == "broken",
    }


found, built, repaired = Counter(), Counter(), 0
for case in cases("environments"):
    pins = dict(pin.split("==") for pin in text(case, "freeze.txt").split())
    if not pins.keys().isdisjoint(sys.argv[1:]):
        continue
    with tempfile.TemporaryDirectory() as folder:
        if fails(UV, "venv", "--python", find_python(case["python"]) or case["python"], folder) or fails(
            UV, "pip", "install", "--python", folder, "--no-deps", "-r", case["folder"] / "freeze.txt"
        ):
            print(f"{case['folder'].name}: could not be built", flush=True)
            continue
        python = Path(folder, "bin/python")
        report = compatcheck.check(compatcheck.read_environment(python))
        checks = [name for name, complains in complaints(report, case, pins, python, folder).items() if complains]
        # Last, since it changes the environment.
        mended = case["outcome"] == "broken" and repairs(report.plan, case, python, folder)
    repaired += mended
    built[case["outcome"]] += 1
    found.update((name, case["outcome"]) for name in checks)
    print(f"{case['folder'].name} ({case['outcome']}): {'; '.join(checks + ['repaired'] * mended)}", flush=True)
for name in sorted({name for name, _ in found}):
    print(f"{name:<32}", *(f"{found[name, outcome]:>3} of {count} {outcome}" for outcome, count in built.items()))
print(f"{'its plan repairs':<32} {repaired:>3} of {built['broken']} broken")
