"""Runs a reproducer inside its environment: `python bootstrap.py BYTECODE_FOLDER SCRIPT`. Needs only Python 3.6."""

import _imp
import gc
import marshal
import os
import runpy
import sys
import zlib
from importlib.machinery import SourceFileLoader


def share_bytecode(folder: str) -> None:
    """Keep bytecode by content. Compiling is most of a trial's cost, and most files are the same in many releases."""
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> object:
        path = loader.get_filename(name)
        # A subclass may compile differently, as the import hooks of type checkers do.
        if "site-packages" not in path or type(loader) is not SourceFileLoader:
            return usual(loader, name)
        source = loader.get_data(path)
        place = f"{folder}/{sys.implementation.cache_tag}/{len(source) % 256}"
        saved = f"{place}/{len(source)}-{zlib.crc32(source):x}-{zlib.adler32(source):x}"
        try:
            code = marshal.loads(loader.get_data(saved))
        except (OSError, EOFError, ValueError):
            code = loader.source_to_code(source, path)
            try:
                os.makedirs(place, exist_ok=True)  # noqa: PTH103
                with open(f"{saved}.{os.getpid()}", "wb") as draft:  # noqa: PTH123
                    marshal.dump(code, draft)
                os.replace(draft.name, saved)  # noqa: PTH105
            except OSError:  # another lab is emptying the folder
                pass
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        return code

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]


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
    gc.set_threshold(100_000)  # imports make objects that live on, so collecting often finds nothing
    share_bytecode(bytecode)
    if os.environ.pop("COMPATCHECK_UNSHARED", ""):
        raise_loopback()
    runpy.run_path(script, run_name="__main__")
