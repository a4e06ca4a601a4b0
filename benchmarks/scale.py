"""`env`, `lock` and `site`, installed from a wheel, at the usual size and at ten times it. CPU time and peak memory."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from common import ROOT, installed, measured


def environment(folder, copies):
    """The metadata of one healthy environment; with more copies, of each package under further names too."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    site = next(folder.glob("lib/*/site-packages"))
    for stem, text in json.loads((ROOT / "tests/corpus/healthy.json").read_bytes()).items():
        for prefix in ["", *(f"x{number}" for number in range(1, copies))]:
            (site / f"{prefix}{stem}.dist-info").mkdir()
            (site / f"{prefix}{stem}.dist-info/METADATA").write_text(text.replace("\nName: ", f"\nName: {prefix}", 1))
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", folder, "install", "-q", "pip"], check=True, capture_output=True
    )
    return folder / "bin/python"


def uv_lock(path, count):
    """A chain of packages, each with ten wheels."""
    wheels = "".join(
        f'  {{ url = "https://registry.example.org/{n}.whl", hash = "sha256:{"0" * 64}" }},\n' for n in range(10)
    )
    entries = (
        f'[[package]]\nname = "p{n}"\nversion = "1.0"\nsource = {{ {"registry" if n else "virtual"} = "{n or "."}" }}\n'
        f'dependencies = [{{ name = "p{(n + 1) % count}" }}]\nwheels = [\n{wheels}]\n'
        for n in range(count)
    )
    path.write_text("version = 1\n" + "".join(entries))
    return path


def show(commands, runs):
    for name, (seconds, megabytes) in zip(commands, measured(list(commands.values()), runs), strict=True):
        print(f"{name:<28}{seconds:7.3f} s {megabytes:5.0f} MB", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    usual, tenfold = installed(folder / "usual"), installed(folder / "tenfold", 10)
    python, crowded = environment(folder / "env", 1), environment(folder / "crowded", 10)
    checks = {
        "pip check": [python, "-m", "pip", "check"],
        "uv pip check": [Path(sys.executable).with_name("uv"), "pip", "check", "--python", python],
        "typer alone (--version)": [usual, "--version"],
        "env": [usual, "env", "--python", python],
        "env, 10x records": [tenfold, "env", "--python", python],
        "env, 10x packages": [usual, "env", "--python", crowded],
        "lock, 300 packages": [usual, "lock", uv_lock(folder / "300.lock", 300)],
        "lock, 3000 packages": [usual, "lock", uv_lock(folder / "3000.lock", 3000)],
    }
    show(checks, 9)
    show(
        {
            "site": [usual, "site", "--out", folder / "site"],
            "site, 10x records": [tenfold, "site", "--out", folder / "big"],
        },
        1,
    )
