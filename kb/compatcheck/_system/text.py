"""Bytes to text, for every file that a user hands over. PowerShell and Notepad save UTF-16, with a byte-order mark."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import webencodings

from compatcheck._model.errors import InputError

MAX_FILE_BYTES = 32 * 2**20


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB")
    return data


def text_of(data: bytes) -> str:
    """With `\\n` line ends. A stray byte, as in a Latin-1 comment, becomes U+FFFD."""
    text = webencodings.decode(data, "utf-8")[0]
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text_file(path: Path, limit: int = MAX_FILE_BYTES) -> str:
    return text_of(read_file(path, limit))


def text_pieces(stream: BinaryIO, size: int) -> Iterator[str]:
    """A stream that may be too long to hold, `size` bytes at a time. Line ends stay as they are."""
    return webencodings.iter_decode(iter(lambda: stream.read(size), b""), "utf-8")[0]
