"""The corpus of cases, and how an answer to one is judged. The tests and the benchmarks share this."""

import json
import re
from pathlib import Path

import compatcheck

CORPUS = Path(__file__).parent / "corpus"
SAME = {"nvidia-driver": "gpu", "pytorch-lightning": "lightning", "gluon-cv": "gluoncv"}


def cases(kind, **wanted):
    found = [
        json.loads(path.read_bytes()) | {"folder": path.parent} for path in sorted(CORPUS.glob(f"{kind}/*/case.json"))
    ]
    return [case for case in found if wanted.items() <= case.items()]


def text(case, name):
    return (case["folder"] / name).read_text(encoding="utf-8")


def _words(names):
    """Any build of a library names it, and any part of a subject such as `git:ultralytics/yolov5`."""
    parts = (part for name in names for part in (re.split("[:/.]", name) if ":" in name else [name]))
    words = (re.sub(r"(?<=^opencv).*|-(gpu|cpu|full|lite)$", "", part.lower().replace("_", "-")) for part in parts)
    return {SAME.get(word, word) for word in words}


def blames(subjects, case, sides=1):
    """Whether the subjects name this many of the case's culprits, or all of them if there are fewer."""
    culprits = _words(case["culprits"])
    return len(_words(subjects) & culprits) >= min(sides, len(culprits))


def report_on_freeze(case, scratch):
    """The report on an environment's names and versions, written as a lock: what is not listed is absent."""
    pins = dict(pin.split("==") for pin in text(case, "freeze.txt").split())
    entries = (f'[[packages]]\nname = "{name}"\nversion = "{version}"\n' for name, version in pins.items())
    (scratch / "pylock.toml").write_text('lock-version = "1.0"\n' + "".join(entries))
    facts = compatcheck.read_lockfile(scratch / "pylock.toml", python_version=case["python"], platform="linux")
    return compatcheck.check(facts, assume=[f"{name} absent" for name in ("pip", "setuptools") if name not in pins])


def is_caught(report, case):
    return any(blames(finding.subjects, case, sides=2) for finding in report.findings)
