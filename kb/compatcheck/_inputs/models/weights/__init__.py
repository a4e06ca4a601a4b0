"""Model files as facts. Each reader takes what it needs from the file's structure; none loads or runs it."""

from __future__ import annotations

from pathlib import Path

from compatcheck._inputs.models.weights.config import read_config
from compatcheck._inputs.models.weights.onnx import read_onnx
from compatcheck._inputs.models.weights.outline import described
from compatcheck._inputs.models.weights.pytorch import LEGACY_START, ZIP_START, read_checkpoint
from compatcheck._inputs.models.weights.wts import read_wts
from compatcheck._knowledge.index.read import Index
from compatcheck._model.errors import InputError
from compatcheck._model.facts import Facts

CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt")
SUFFIXES = (*CHECKPOINT_SUFFIXES, ".wts", ".onnx")


def read_model_file(path: Path, index: Index) -> Facts:
    """The facts that one file gives, with a note that says what it is."""
    suffix = path.suffix.lower()
    with path.open("rb") as file:
        start = file.read(256)
    _refuse_stand_in(path, start)
    if start.startswith((ZIP_START, LEGACY_START)):
        if suffix in (".wts", ".onnx", ".json"):
            raise InputError(f"{path}: a PyTorch checkpoint or other archive, not a {suffix} file; export it first")
        return described(path, read_checkpoint(path), index)
    if suffix in CHECKPOINT_SUFFIXES:
        raise InputError(f"{path}: does not begin as torch.save begins a file; it is damaged or of another format")
    if suffix == ".wts":
        return described(path, read_wts(path), index)
    if suffix == ".onnx":
        return read_onnx(path)
    if suffix == ".json":
        return read_config(path)
    raise InputError(f"{path}: not a kind of file that can be inspected; give {', '.join(SUFFIXES)} or config.json")


def _refuse_stand_in(path: Path, start: bytes) -> None:
    """What a failed download leaves in a model's place."""
    if not start:
        raise InputError(f"{path}: the file is empty; download or export it again")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: a Git LFS pointer, not the model; run `git lfs pull`")
    if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise InputError(f"{path}: a web page, not the model; download it again from the file's direct address")
