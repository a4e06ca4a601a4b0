"""Small made-up packages in a real environment, so that what the linker says can be compared with a real import."""

import subprocess
import textwrap

from conftest import install


def dedented(files):
    return {path: textwrap.dedent(text).lstrip("\n") for path, text in files.items()}


def app_and_lib(python, app, lib="", more=None):
    """Install `app`, which requires `lib`, with these texts as their `__init__.py`, and `more` files."""
    files = dedented({"app/__init__.py": app, "lib/__init__.py": lib, **(more or {})})
    install(python, "app", "1.0", ["lib"], {path: text for path, text in files.items() if path.startswith("app")})
    install(python, "lib", "2.0", files={path: text for path, text in files.items() if not path.startswith("app")})
    return python


def write_files(folder, files):
    for path, text in dedented(files).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return folder


def real_error(python, *arguments, folder=None):
    """What Python prints when it fails to run this, or to import `app`. Empty if it does not fail."""
    command = [python, "-B", *(arguments or ("-c", "import app"))]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=folder or python.parent)
    return ran.stderr if ran.returncode else ""
