"""Draws one release of each package at random, installs it with today's dependencies, and compares `env` with a run.

`drawn.py FOLDER [SEED]` keeps the environments in FOLDER, and reuses those that are there. It needs a package index
and Python 3.10 to 3.12. None of these packages is the subject of a case in tests/corpus.
"""

import datetime
import os
import random
import subprocess
import sys
from collections import Counter
from pathlib import Path

import compatcheck
from compatcheck._knowledge.index.read import open_index
from compatcheck._system.uv import find_python

UV = Path(sys.executable).with_name("uv")
VARIABLES = os.environ | open_index().document("imports")["variables"]
FIRST_DAY, DAYS = datetime.date(2021, 1, 1), 5 * 365
PROBES = dict(
    line.split(": ")
    for line in (Path(__file__).parent / "drawn.txt").read_text().splitlines()
    if not line.startswith("#")
)


def run(*command, folder=None, text=None):
    options = {"capture_output": True, "text": True, "cwd": folder, "env": VARIABLES, "timeout": 600}
    return subprocess.run(command, input=text, **options)


def build(package, folder, chance):
    """Install the release that was the newest on a random day. Returns its pin, or None if five tries fail."""
    for _ in range(5):
        day = FIRST_DAY + datetime.timedelta(chance.randrange(DAYS))
        run(UV, "venv", "--clear", "--python", find_python(chance.choice(["3.10", "3.11", "3.12"])), folder)
        dated = ("--no-deps", "--no-header", "--no-annotate", "--exclude-newer", str(day))
        pin = run(UV, "pip", "compile", "--python", folder, *dated, "-", text=package).stdout.strip()
        if pin and run(UV, "pip", "install", "--python", folder, pin).returncode == 0:
            return pin
    return None


def prepared(package, folder, seed):
    """The pin, and the error of its probe: empty if that passes."""
    pin, error = folder / "pin.txt", folder / "error.txt"
    if not error.exists() and (built := build(package, folder, random.Random(f"{seed} {package}"))):
        probe = run(folder / "bin/python", "-c", PROBES[package], folder=folder)
        pin.write_text(built)
        error.write_text(probe.stderr or "no output" if probe.returncode else "")
    return (pin.read_text(), error.read_text()) if error.exists() else (None, "")


def main(root, seed="1"):
    counts = Counter()
    for package in PROBES:
        folder = Path(root, package).resolve()
        pin, error = prepared(package, folder, seed)
        if pin is None:
            print(f"{package}: could not be built", flush=True)
            continue
        report = compatcheck.check(compatcheck.read_environment(folder))
        outcome = "fails" if error else "works"
        at_its_line = any(f'{finding.file}", line {finding.line}' in error for finding in report.findings)
        counts.update([outcome, f"{outcome}, called {report.verdict}", *["fails, found at its line"] * at_its_line])
        print(pin, outcome, report.verdict, [each.id for each in report.findings], error.strip()[-150:], flush=True)
    for name, count in sorted(counts.items()):
        print(f"{count:>3} {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
