"""Runs a reproducer inside its environment: `python bootstrap.py BYTECODE_FOLDER SCRIPT`. Needs only Python 3.6."""

import os
import runpy
import sys


def share_bytecode(folder: str) -> None:
    """Keep bytecode by inode. uv hard-links each wheel's files, so every environment reuses what one compiled."""
    machinery = sys.modules["_frozen_importlib_external"]
    usual = machinery.cache_from_source

    def by_inode(path: str, *arguments: object, **options: object) -> str:
        try:
            inode = os.stat(path).st_ino if "site-packages" in str(path) else None  # noqa: PTH116
        except OSError:
            inode = None
        if inode is None:
            return str(usual(path, *arguments, **options))
        return f"{folder}/{sys.implementation.cache_tag}/{inode % 256}/{inode}.pyc"

    machinery.cache_from_source = by_inode  # type: ignore[attr-defined]


def raise_loopback() -> None:
    """A new network namespace starts with even loopback down, and scripts may serve on it."""
    import fcntl
    import socket
    import struct

    set_flags, up = 0x8914, 0x1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    _, bytecode, script = sys.argv
    sys.argv[:] = [script]
    sys.path[0] = ""
    share_bytecode(bytecode)
    if os.environ.pop("COMPATCHECK_UNSHARED", ""):
        raise_loopback()
    runpy.run_path(script, run_name="__main__")
