"""The folder in which a search leaves its drafts, each with its log and, if it is proved, its receipt."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from compatcheck._knowledge.index.read import Index
from compatcheck._knowledge.load import load_folder
from compatcheck._lab.draft import draft_text
from compatcheck._lab.verify import Verification, file_result
from compatcheck._model.record import Record
from compatcheck._system.files import write_whole


class DraftFolder:
    def __init__(self, out: Path, index: Index) -> None:
        (out / "records").mkdir(parents=True, exist_ok=True)
        self._out, self._aliases = out, index.aliases
        self._records = [entry for entry in index.entries() if isinstance(entry, Record)]

    def known(self) -> list[Record]:
        """The records, and the drafts so far."""
        return self._records + load_folder(self._out).records

    def add(self, record: Record, origin: str, doubts: Sequence[str], log: str) -> str:
        """Verify a draft and write it, with `origin` as its first line. Returns what to tell the user."""
        while (path := self._out / "records" / f"{record.id}.toml").exists():
            record = replace(record, id=f"{record.id}-again")
        verification = Verification(record, self.known(), self._aliases, lambda _: None)
        verification.run()
        file_result(verification, self._out)
        reasons = [" ".join(reason.split()) for reason in verification.disproved + verification.inconclusive]
        write_whole(self._out / "logs" / f"{record.id}.log", log)
        write_whole(path, draft_text(record, [origin, *(f"Check: {text}" for text in [*doubts, *reasons])]))
        return f"drafted {record.id}, {verification.status}"
