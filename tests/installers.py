"""Real installers, cut off from every index but a loopback one that holds stub packages."""

import functools
import hashlib
import http.server
import io
import json
import os
import re
import subprocess
import sys
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from pathlib import Path


def write_wheel(folder, name, version, requires=(), module=None):
    """A wheel of one module, whose text is the distribution's name."""
    stem = f"{name.replace('-', '_')}-{version}"
    headers = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    files = {
        f"{module or name.replace('-', '_')}/__init__.py": f"# {name}\n",
        f"{stem}.dist-info/METADATA": "\n".join([*headers, *(f"Requires-Dist: {text}" for text in requires), ""]),
        f"{stem}.dist-info/WHEEL": "Wheel-Version: 1.0\nGenerator: test\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join(f"{path},,\n" for path in [*files, record])
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for path, text in files.items():
            wheel.writestr(path, text)


def write_index(folder, releases, modules=None):
    """A simple index. `releases` maps `name version` to its requirements, and `modules` names to their module."""
    for release, requires in releases.items():
        name, version = release.split()
        write_wheel(folder / name, name, version, requires, (modules or {}).get(name))
    for project in folder.iterdir():
        digests = {wheel.name: hashlib.sha256(wheel.read_bytes()).hexdigest() for wheel in project.glob("*.whl")}
        links = (f'<a href="{name.replace("+", "%2B")}#sha256={digest}">{name}</a>' for name, digest in digests.items())
        (project / "index.html").write_text(f"<!DOCTYPE html><html><body>{''.join(links)}</body></html>")


def write_channel(folder, packages):
    """A conda channel, whose address is returned. `packages` maps `name version build` to its requirements."""
    listed = {}
    (folder / "noarch").mkdir(parents=True)
    for package, depends in packages.items():
        name, version, build = package.split()
        about = {"name": name, "version": version, "build": build, "depends": depends, "subdir": "noarch"}
        about |= {"build_number": int(build[-1]), "noarch": "generic"}
        paths = {"paths": [], "paths_version": 1}
        path = folder / "noarch" / f"{name}-{version}-{build}.tar.bz2"
        with tarfile.open(path, "w:bz2") as archive:
            for member, content in {"info/index.json": about, "info/paths.json": paths}.items():
                entry, data = tarfile.TarInfo(member), json.dumps(content).encode()
                entry.size = len(data)
                archive.addfile(entry, io.BytesIO(data))
        data = path.read_bytes()
        listed[path.name] = {**about, "size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    (folder / "noarch/repodata.json").write_text(json.dumps({"info": {"subdir": "noarch"}, "packages": listed}))
    return folder.as_uri()


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder):
    """The address of a loopback server for this folder."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


class Shell:
    """Runs command lines as a user would paste them, with a home of its own and no settings of this machine."""

    def __init__(self, home, index):
        (home / "uv").mkdir(parents=True)
        (home / "uv/uv.toml").write_text(f'[[index]]\nurl = "{index}"\ndefault = true\n')
        self.variables = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
            "HOME": str(home),
            "XDG_CONFIG_DIRS": str(home),
            "UV_PYTHON_DOWNLOADS": "never",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": index,
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "POETRY_KEYRING_ENABLED": "false",
            "PDM_CHECK_UPDATE": "false",
            "VIRTUALENV_NO_PERIODIC_UPDATE": "1",
            "MAMBA_NO_RC": "true",
            "MAMBA_ALWAYS_YES": "true",
            "MAMBA_ROOT_PREFIX": str(home / "mamba"),
        }

    def use(self, program):
        self.variables["PATH"] += f"{os.pathsep}{program.parent}"

    def attempt(self, line, folder="."):
        assert set(re.findall(r"https?://([^/:]+)", line)) <= {"127.0.0.1"}, line
        return subprocess.run(
            line, shell=True, cwd=folder, env=self.variables, input="y\n" * 9, capture_output=True, text=True
        )

    def run(self, *lines, folder="."):
        for line in lines:
            done = self.attempt(line, folder)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
