"""The machine that compatcheck runs on, as facts. What cannot be read is left out, and so stays unknown."""

from __future__ import annotations

import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compatcheck._inputs.machine.libraries import loader_folders, names_in, system_libraries
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Fact, any_of
from compatcheck._system.text import read_text_file

DRIVER_SECONDS = 5.0
TEGRA_RELEASE = "/etc/nv_tegra_release"

_SYSTEMS = {"linux": "linux", "darwin": "macos", "win32": "windows"}
_MACHINES = {"x86_64": "x86_64", "amd64": "x86_64", "aarch64": "aarch64", "arm64": "aarch64"}
_L4T = re.compile(r"R(\d+) \(release\), REVISION: (\d+(?:\.\d+)*)")
_DRIVER_LIBRARY = re.compile(r"libcuda\.so\.(\d{3}(?:\.\d+)+)")


def host_facts(index: Index) -> list[Fact]:
    """Operating system, processor, glibc, JetPack, NVIDIA driver and compute capability."""
    words = {"host:os": _SYSTEMS.get(sys.platform), "host:arch": _MACHINES.get(platform.machine().lower())}
    facts = [*(Fact.named(subject, word) for subject, word in words.items() if word), *_glibc()]
    if tegra := _L4T.search(_tegra_release()):
        # A Jetson's driver has no place in the numbering that the driver tables use.
        return [*facts, _jetpack(f"{tegra[1]}.{tegra[2]}", index), *_gpu()[1:]]
    return facts + _gpu()


def _tegra_release() -> str:
    try:
        return read_text_file(Path(TEGRA_RELEASE))
    except InputError:
        return ""


def _jetpack(l4t: str, index: Index) -> Fact:
    """The JetPack that holds a release of Linux for Tegra, such as 35.4.1, or failing that its generation."""
    table = index.document("jetpack")["jetpack"]
    if l4t in table:
        return Fact.exact("host:jetpack", table[l4t])
    generation = table.get(l4t.partition(".")[0])
    return Fact.series("host:jetpack", generation) if generation else Fact.within("host:jetpack")


def _glibc() -> Iterator[Fact]:
    with suppress(AttributeError, ValueError, OSError):  # other C libraries do not know the name
        if version := os.confstr("CS_GNU_LIBC_VERSION"):
            yield Fact.exact("host:glibc", version.split()[-1])


def _has_nvml() -> bool:
    if sys.platform == "win32":
        system = Path(os.environ.get("WINDIR", "C:/Windows"), "System32")
        older_drivers = Path(os.environ.get("PROGRAMFILES", "C:/Program Files"), "NVIDIA Corporation/NVSMI")
        return any((folder / "nvml.dll").is_file() for folder in (system, older_drivers))
    return "libnvidia-ml.so.1" in system_libraries("libnvidia-ml")


def _gpu() -> list[Fact]:
    """The driver, then the capability. With unlike GPUs, only what holds for all of them is known."""
    if not _has_nvml() or not (answer := _ask_driver()):
        return []
    # NVIDIA's forward-compatibility package stands in for a newer driver than the kernel's.
    libraries = sorted(names_in([*loader_folders(), Path("/usr/local/cuda/compat")]))
    drivers = [answer[0], *(found[1] for found in map(_DRIVER_LIBRARY.fullmatch, libraries) if found)]
    values = {"gpu:driver": drivers, "gpu:capability": answer[1:]}
    return [any_of([Fact.exact(subject, text) for text in texts]) for subject, texts in values.items() if texts]


def _ask_driver() -> list[str]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("nvml.py"))]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        output, _ = process.communicate(timeout=DRIVER_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()  # and no wait: a process that is stuck inside a driver may never end
        return []
    return output.split() if process.returncode == 0 else []
