"""What the benchmarks share: timing a process, and data that is ten times the size."""

import os
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
VARIABLES = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def measured(commands, runs=9):
    """For each command, the median CPU seconds and peak megabytes. They take turns, after one run to warm up."""
    results = [[] for _ in commands]
    for _ in range(runs + 1):
        for command, result in zip(commands, results, strict=True):
            process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=VARIABLES)
            _, status, usage = os.wait4(process.pid, 0)
            if os.waitstatus_to_exitcode(status) not in (0, 1):
                sys.exit(f"failed: {command}")
            result.append((usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return [tuple(map(statistics.median, zip(*result[1:], strict=True))) for result in results]


def installed(folder, copies=1):
    """compatcheck installed from a wheel that holds each record this many times. Returns the command."""
    source = folder / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".tool", "tests", "tools", ".*_cache"))
    for kind in ("records", "lab"):
        for path in list((source / "data" / kind).glob("*/*")):
            for number in range(1, copies):
                shutil.copy(path, path.with_stem(f"{path.stem}-{number}"))
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, folder / "tool"], check=True)
    subprocess.run([*uv, "pip", "install", "--compile-bytecode", "--python", folder / "tool", source], check=True)
    return folder / "tool/bin/compatcheck"
