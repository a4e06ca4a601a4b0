"""How often `env --imports` names both sides with no curated record: `python benchmarks/imports.py CASES`.

CASES is a folder of environments, each with a `case.json` and a `freeze.txt`. A seeded sample of those that fail at
import and of those that work is installed one at a time, checked and deleted. Needs uv and the cases' Pythons.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from compatcheck._knowledge.index.read import open_index
from compatcheck._lab.tools import lab_folder, uv
from compatcheck._system.uv import find_python


def sample(cases: Path, without: list[str], counts: dict[str, int], seed: int) -> list[Path]:
    folders = sorted(path.parent for path in cases.glob("*/case.json"))
    random.Random(seed).shuffle(folders)
    chosen, taken = [], Counter[str]()
    for folder in folders:
        case = json.loads((folder / "case.json").read_text())
        kind = case["fails_at"] or case["outcome"]
        pinned = re.findall(r"^[\w-]+", (folder / "freeze.txt").read_text(), re.MULTILINE)
        if taken[kind] < counts.get(kind, 0) and not set(pinned) & set(without):
            taken[kind] += 1
            chosen.append(folder)
    return chosen


def check(folder: Path, python: str) -> dict[str, Any] | None:
    """The report, or None if the environment cannot be built here."""
    lab_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=lab_folder()) as venv:
        if not uv("venv", "--python", find_python(python) or python, venv).succeeded:
            return None
        if not uv("pip", "install", "--python", venv, "--no-deps", "-r", folder / "freeze.txt").succeeded:
            return None
        command = [sys.executable, "-m", "compatcheck", "env", "--imports", "--import-timeout", "900", "--no-lock"]
        command += ["--format", "json", "--python", venv]
        done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "COMPATCHECK_RECORDS": "off"})
    if done.returncode == 2 or not done.stdout:
        sys.exit(f"{folder.name}: {done.stderr}")
    return dict(json.loads(done.stdout))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--broken", type=int, default=35)
    parser.add_argument("--working", type=int, default=12)
    parser.add_argument("--without", nargs="*", default=[], help="leave out environments with these packages")
    parser.add_argument("--only", default="", help="a pattern for the names of the sampled cases to run")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    subject = open_index().aliases.subject
    tally = Counter[str]()
    counts = {"import": options.broken, "works": options.working}
    for folder in sample(options.cases, options.without, counts, options.seed):
        if not re.search(options.only, folder.name):
            continue
        case = json.loads((folder / "case.json").read_text())
        report = check(folder, case["python"])
        # An unmet requirement is found with no import, so it counts only where an import was seen to fail over it.
        shown = [finding for finding in report["findings"] if finding["matched"]] if report else []
        wanted = set(map(subject, case["culprits"]))
        if not report:
            result = "not built"
        elif case["outcome"] == "works":
            result = "working, called broken" if report["verdict"] == "broken" else "working, not called broken"
        elif any(len(wanted & set(map(subject, finding["subjects"]))) >= min(2, len(wanted)) for finding in shown):
            result = "broken, both sides named"
        else:
            result = "broken, missed"
        tally[result] += 1
        print(folder.name, result, [(each["id"], each["severity"], each["subjects"]) for each in shown], flush=True)
    print(json.dumps(tally, indent=1))


if __name__ == "__main__":
    main()
