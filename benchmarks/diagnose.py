"""CPU time and peak memory of `compatcheck diagnose` on long logs: `python benchmarks/diagnose.py [MEGABYTES...]`.

Each log hides one known failure in its middle, and a run counts only if that is found. Needs Linux or macOS.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

FAILURE = """
Traceback (most recent call last):
  File "/venv/lib/python3.11/site-packages/pandas/_libs/__init__.py", line 13, in <module>
ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88
"""
RANDOM = random.Random(0)
LINES: dict[str, Callable[[int], str]] = {
    "training": lambda n: (
        f"[rank{n % 8}]: 2026-01-02 10:{n % 60:02}:07 \x1b[32mINFO\x1b[0m torch epoch {n // 999} step {n} "
        f"loss {RANDOM.random():.4f} lr 0.0001 |█████     | {RANDOM.random() * 9:.2f}it/s\n"
    ),
    "tracebacks": lambda n: (
        f'Traceback (most recent call last):\n  File "/venv/lib/python3.11/site-packages/torch/m{n}.py", line {n}\n'
        f"    return f(x)\nAttributeError: module 'torch' has no attribute 'a{n}'\n"
    ),
    "random": lambda n: RANDOM.randbytes(40).hex() + "\n",
    "one line": lambda n: f"{RANDOM.random():.4f} ",
}


def write_log(path: Path, line: Callable[[int], str], megabytes: int) -> None:
    with path.open("wb") as file:
        number = 0
        for share, ending in ((1, FAILURE), (2, "")):
            while file.tell() < share * megabytes * 500_000:
                file.write("".join(map(line, range(number, number + 1000))).encode())
                number += 1000
            file.write(ending.encode())


def measure(path: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "compatcheck", "diagnose", "--format", "json", str(path)]
    with tempfile.TemporaryFile() as output:
        _, _, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        output.seek(0)
        if "pandas/numpy-2-abi" not in [finding["id"] for finding in json.load(output)["findings"]]:
            sys.exit("the failure was not found")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.log")
        path.write_text(FAILURE)
        measure(path)  # a checkout compiles its index on first use
        print("{:<12} {:>7} {:6.2f} s {:5.0f} MB".format("failure only", "", *measure(path)))
        for name, line in LINES.items():
            for megabytes in map(int, sys.argv[1:] or ["10", "100"]):
                write_log(path, line, megabytes)
                print("{:<12} {:>4} MB {:6.2f} s {:5.0f} MB".format(name, megabytes, *measure(path)), flush=True)


if __name__ == "__main__":
    main()
