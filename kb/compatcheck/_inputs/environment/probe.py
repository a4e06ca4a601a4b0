"""Prints an interpreter's search path and marker values. Run by the inspected Python, 3.6 or later, with `-S`.

It imports nothing from the environment: `site` is let loose only once the parts that would run code are replaced.
"""

import sys

del sys.path[0]

import os
import site


def add_site_folder(folder, known_paths=None, *arguments, **options):  # type: ignore[no-untyped-def]
    """Like `site.addsitedir`, but of a `.pth` file it takes only the lines that name a folder."""
    sys.path.append(folder)
    for name in sorted(os.listdir(folder)) if os.access(folder, os.R_OK) else ():
        path = os.path.join(folder, name)
        if name.endswith(".pth") and not name.startswith(".") and os.path.isfile(path) and os.access(path, os.R_OK):
            with open(path, "rb") as file:
                lines = [os.fsdecode(line).strip() for line in file]
            listed = [line for line in lines if line and not line.startswith(("#", "import ", "import\t"))]
            sys.path.extend(filter(os.path.exists, (os.path.join(folder, line) for line in listed)))
    return known_paths


def main():  # type: ignore[no-untyped-def]
    site.addsitedir = add_site_folder  # type: ignore[assignment]
    site.execsitecustomize = site.execusercustomize = lambda: None
    site.main()
    name = sys.implementation.name
    windows = os.name == "nt"
    system, _, release, version, machine = ("Windows", "", "", "", "") if windows else os.uname()
    markers = {
        "implementation_name": name,
        "implementation_version": ".".join(map(str, sys.implementation.version[:3])),
        "os_name": os.name,
        "platform_machine": machine or os.environ.get("PROCESSOR_ARCHITECTURE", ""),
        "platform_python_implementation": {"cpython": "CPython", "pypy": "PyPy"}.get(name, name),
        "platform_release": release,
        "platform_system": system,
        "platform_version": version,
        "python_full_version": ".".join(map(str, sys.version_info[:3])),
        "python_version": ".".join(map(str, sys.version_info[:2])),
        "sys_platform": sys.platform,
    }
    print(ascii({"prefix": sys.prefix, "path": sys.path, "markers": markers}))


if __name__ == "__main__":
    main()  # type: ignore[no-untyped-call]
