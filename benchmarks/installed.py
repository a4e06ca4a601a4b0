"""Installs the corpus's broken environments for real, and asks each kind of check whether it notices.

Arguments are packages whose environments to leave out, such as `torch`. Needs a package index and each case's Python.
"""

import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import compatcheck
from compatcheck._lab.tools import find_python

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from cases import cases, is_caught, text

UV = Path(sys.executable).with_name("uv")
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
    return subprocess.run(command, capture_output=True, cwd=folder).returncode != 0


noticed, built = Counter(), 0
for case in cases("environments", outcome="broken"):
    pins = dict(pin.split("==") for pin in text(case, "freeze.txt").split())
    if not pins.keys().isdisjoint(sys.argv[1:]):
        continue
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder, "bin/python")
        if fails(UV, "venv", "--python", find_python(case["python"]) or case["python"], folder) or fails(
            UV, "pip", "install", "--python", python, "--no-deps", "-r", case["folder"] / "freeze.txt"
        ):
            print(f"{case['folder'].name}: could not be built")
            continue
        built += 1
        asked = {re.split("[=<>[]", word)[0].lower() for step in case["install"] for word in step}
        noticed["pip check"] += fails(sys.executable, "-m", "pip", "--python", python, "check")
        noticed["uv pip check"] += fails(UV, "pip", "check", "--python", python)
        noticed["importing the packages"] += fails(python, "-c", IMPORT_ALL, *asked & pins.keys(), folder=folder)
        noticed["compatcheck env"] += is_caught(compatcheck.check(compatcheck.read_environment(python)), case)
for name, count in noticed.items():
    print(f"{name:<26}{count:>3} of {built}")
