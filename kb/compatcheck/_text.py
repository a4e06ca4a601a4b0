"""Bytes to text, for every file that a user hands over."""

from __future__ import annotations

import codecs
from pathlib import Path

from compatcheck._errors import InputError

MAX_FILE_BYTES = 32 * 2**20


def encoding_of(start: bytes) -> str:
    """PowerShell and Notepad save UTF-16, and say so with a byte-order mark."""
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def read_text_file(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    """A file's text with `\\n` line ends. A stray byte, as in a Latin-1 comment, becomes U+FFFD."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB")
    return data.decode(encoding_of(data), errors="replace").replace("\r\n", "\n").replace("\r", "\n")
