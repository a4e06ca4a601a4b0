"""Puts a new build in place of the last one, and touches nothing that a build did not make."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from compatcheck._model.errors import InputError

_MANIFEST, _SCRATCH = ".compatcheck-site", ".compatcheck-"


@contextlib.contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """An empty folder to build in. Its contents replace the last build's only if the block ends without an error."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: is a file; --out takes a folder")
    manifest = out / _MANIFEST
    if not manifest.is_file() and any(not path.name.startswith(_SCRATCH) for path in out.glob("*")):
        raise InputError(f"{out}: holds files that compatcheck did not make; give --out an empty or a new folder")
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / f"{_SCRATCH}lock"), tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=out) as scratch:
        draft, old = Path(scratch, "new"), Path(scratch, "old")
        draft.mkdir()
        old.mkdir()
        yield draft
        made = set(manifest.read_text(encoding="utf-8").splitlines()) if manifest.is_file() else set()
        making = sorted(path.name for path in draft.iterdir())
        present = {path.name for path in out.iterdir()}
        for name in present.intersection(making) - made:
            raise InputError(f"{out / name}: is in the way, and compatcheck did not make it; move it")
        manifest.write_text("\n".join(sorted({*made, *making})), encoding="utf-8")
        for name in present & made:
            (out / name).rename(old / name)
        for name in making:
            (draft / name).rename(out / name)
        manifest.write_text("\n".join(making), encoding="utf-8")
