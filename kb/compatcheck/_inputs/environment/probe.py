"""Prints an interpreter's folders and marker values. Run by the inspected Python, 3.6 or later, with `-S`.

It imports nothing from the environment: `site` is let loose only once the parts that would run code are replaced.
"""

import sys

del sys.path[0]

import os
import site


def main():  # type: ignore[no-untyped-def]
    standard_library, site_packages = list(sys.path), []

    def note_site_folder(folder, known_paths=None, *arguments, **options):  # type: ignore[no-untyped-def]
        site_packages.append(folder)
        return known_paths

    site.addsitedir = note_site_folder  # type: ignore[assignment]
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
    print(ascii((sys.prefix, markers, standard_library, site_packages, sys.builtin_module_names)))


if __name__ == "__main__":
    main()  # type: ignore[no-untyped-call]
