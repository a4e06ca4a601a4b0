"""A loopback index of stub packages that tells when each file was uploaded, and git repositories with a date."""

import base64
import hashlib
import io
import os
import subprocess
import tarfile
import zipfile

# A build backend that needs nothing. It leaves a mark, and then fails or makes an empty wheel.
BACKEND = """
import os, pathlib, zipfile
def build_wheel(folder, *_, **__):
    pathlib.Path({mark!r}).touch()
    assert {builds!r}, "no compiler here"
    with zipfile.ZipFile(os.path.join(folder, "{stem}-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("{stem}.dist-info/METADATA", {metadata!r})
        wheel.writestr("{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("{stem}.dist-info/RECORD", "")
    return "{stem}-py3-none-any.whl"
"""


class DatedIndex:
    """`built` appears once any source distribution has been built."""

    def __init__(self, folder):
        self.folder, self.built = folder, folder / "built"
        folder.mkdir()

    def wheel(self, release, day, requires=(), code="", module=None, python="py3", file="__init__.py"):
        name, stem, metadata = _described(release, requires)
        files = {
            f"{module or name.replace('-', '_')}/{file}": code,
            f"{stem}.dist-info/METADATA": metadata,
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {python}-none-any\n",
        }
        listed = "".join(f"{path},{_digest(text)},\n" for path, text in files.items())
        files[f"{stem}.dist-info/RECORD"] = f"{listed}{stem}.dist-info/RECORD,,\n"
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
        self._publish(name, f"{stem}-{python}-none-any.whl", data.getvalue(), day)

    def source(self, release, day, builds=True):
        name, stem, metadata = _described(release, ())
        files = {
            "PKG-INFO": metadata,
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            "backend.py": BACKEND.format(mark=str(self.built), builds=builds, stem=stem, metadata=metadata),
        }
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w:gz") as archive:
            for path, text in files.items():
                entry = tarfile.TarInfo(f"{stem}/{path}")
                entry.size = len(text)
                archive.addfile(entry, io.BytesIO(text.encode()))
        self._publish(name, f"{stem}.tar.gz", data.getvalue(), day)

    def _publish(self, name, file, data, day):
        (self.folder / name).mkdir(exist_ok=True)
        (self.folder / name / file).write_bytes(data)
        link = f'href="{file}#sha256={hashlib.sha256(data).hexdigest()}" data-upload-time="{day}T12:00:00Z"'
        with (self.folder / name / "index.html").open("a") as page:
            page.write(f"<a {link}>{file}</a>\n")


def _digest(text):
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).decode().rstrip("=")


def _described(release, requires):
    name, version = release.split()
    headers = ["Metadata-Version: 2.2", f"Name: {name}", f"Version: {version}"]
    metadata = "\n".join([*headers, *(f"Requires-Dist: {text}" for text in requires), ""])
    return name, f"{name.replace('-', '_')}-{version}", metadata


def commit(folder, day, files):
    """Writes the files, and with a day commits them as of that day."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    if day:
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T12:00:00Z")
        git = ["git", "-C", folder, "-c", "user.name=a", "-c", "user.email=a@example.org"]
        for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "change"]):
            subprocess.run([*git, *words], env=os.environ | dates, check=True)
    return folder
