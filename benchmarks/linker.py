"""Times `env` on a made-up package, at ten times the files, and with files that are too large to read."""

import json
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from common import VARIABLES

FUNCTION = "def function_{0}(first, second=os.sep):\n" + "    first = [each + second for each in first if each]\n" * 8
STRAINS = {
    "a file of 100 MB": ["x = 1\n" * (2**20 // 6)] * 100,
    "a file with 100,000 nested brackets": ["x = ", "[" * 100_000, "]" * 100_000],
    "a file with one expression of 100,000 terms": ["x = ", "a + " * 100_000, "a"],
    "a file of 1 MB that does not parse": ["def (\n" * (2**20 // 6)],
}


def environment(folder, files):
    """Each file comes in pieces, since a child process's peak memory is at least that of this one."""
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    (site / "app-1.dist-info").mkdir()
    (site / "app-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: app\nVersion: 1\n")
    (site / "app-1.dist-info/RECORD").write_text("".join(f"app/{name}.py,,\n" for name in files))
    (site / "app").mkdir()
    for name, pieces in files.items():
        with (site / f"app/{name}.py").open("w") as file:
            file.writelines(pieces)
    return folder


def package(count):
    """A tree of modules of 20 kB, each of which imports ten others."""
    body = "".join(map(FUNCTION.format, range(40)))
    files = {"__init__": ["from .m0 import function_0"]}
    for number in range(count):
        below = range(10 * number + 1, min(10 * number + 11, count))
        files[f"m{number}"] = [f"import os\nN = {number}\n", *(f"from .m{n} import N\n" for n in below), body]
    return files


def cost(folder):
    command = [sys.executable, "-m", "compatcheck", "env", "--python", folder, "--format", "json"]
    variables = VARIABLES | {"COMPATCHECK_CACHE": str(folder.parent / "cache")}
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env=variables, cwd=folder)
    report = json.load(process.stdout)
    usage = os.wait4(process.pid, 0)[2]
    assert not report["findings"]
    return f"{usage.ru_utime + usage.ru_stime:5.2f} s {usage.ru_maxrss / 1024:4.0f} MB"


with tempfile.TemporaryDirectory() as scratch:
    cost(environment(Path(scratch, "empty"), {"__init__": []}))  # compiles the records
    for count in (1, 1_000, 10_000):
        folder = environment(Path(scratch, str(count)), package(count))
        print(f"{count:,} files: first {cost(folder)}, again {cost(folder)}", flush=True)
    for number, (name, text) in enumerate(STRAINS.items()):
        print(f"{name}: {cost(environment(Path(scratch, f'strain{number}'), {'__init__': text}))}", flush=True)
