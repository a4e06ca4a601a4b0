"""Keeps the lab's download cache within a disk budget."""

from __future__ import annotations

import os
import shutil
from collections import Counter
from pathlib import Path

from compatcheck._inputs.environment.record_file import RecordFile
from compatcheck._lab.tools import lab_folder, uv
from compatcheck._model.clause import normalize
from compatcheck._model.errors import InputError
from compatcheck._system.files import write_whole

DEFAULT_GIGABYTES = 20


def note_sizes(environment: Path) -> None:
    """Enter each installed distribution's size in the ledger, which is far quicker than measuring the cache."""
    for folder in environment.glob("lib/*/site-packages/*.dist-info"):
        name, _, version = folder.name.removesuffix(".dist-info").partition("-")
        record, python = RecordFile(str(folder)), folder.parent.parent.name
        for_one_python = any(file.path.endswith(("-gnu.so", "-darwin.so")) for file in record.binaries())
        entry = lab_folder() / "sizes" / normalize(name) / (f"{version}-{python}" if for_one_python else version)
        if not entry.exists():
            write_whole(entry, str(sum(file.size for file in record.files())))


def keep_within_budget() -> None:
    """Past `COMPATCHECK_LAB_GB`, drop the largest packages from the cache until a fifth of the budget is free."""
    written = os.environ.get("COMPATCHECK_LAB_GB") or DEFAULT_GIGABYTES
    try:
        budget = float(written) * 1e9
    except ValueError:
        raise InputError(f"COMPATCHECK_LAB_GB is {written!r}; give a number of gigabytes, such as 20") from None
    for day in sorted((lab_folder() / "releases").glob("*"))[:-2]:  # a run that passes midnight still reads the last
        shutil.rmtree(day, ignore_errors=True)
    ledger = lab_folder() / "sizes"
    sizes: Counter[str] = Counter()
    for entry in ledger.glob("*/[!.]*"):
        sizes[entry.parent.name] += int(entry.read_text())
    if sizes.total() <= budget:
        return
    for name, _ in sizes.most_common():
        if sizes.total() <= 0.8 * budget:
            break
        if uv("cache", "clean", name).succeeded:
            shutil.rmtree(ledger / name, ignore_errors=True)
            del sizes[name]
    shutil.rmtree(lab_folder() / "bytecode", ignore_errors=True)
