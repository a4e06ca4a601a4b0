"""Compiles a data folder into a SQLite index."""

from __future__ import annotations

import datetime
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sqlalchemy import URL
from sqlmodel import Session, SQLModel, create_engine

from compatcheck._knowledge.codec import encode
from compatcheck._knowledge.index.tables import DocumentRow, EntryRow, MentionRow, ReceiptRow
from compatcheck._knowledge.load import Contents, load_folder
from compatcheck._model.errors import DataError
from compatcheck._model.record import Record, clauses_of, subjects_of


def compile_folder(folder: Path, target: Path) -> None:
    contents = load_folder(folder)
    if contents.faults:
        raise DataError("\n".join(map(str, sorted(contents.faults))))
    if not contents.entries:
        raise DataError(f"{folder}: holds no records; each is a .toml file, as docs/records.md describes")
    dates = [entry.added for entry in contents.entries if entry.added] + [r.date for r in contents.receipts.values()]
    compile_contents(contents, target, max(dates, default=None))


def compile_contents(contents: Contents, target: Path, date: datetime.date | None) -> None:
    """Write the index beside `target` and move it into place, so that no reader sees half of one."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "index")
        engine = create_engine(URL.create("sqlite", database=str(draft)))
        SQLModel.metadata.create_all(engine)
        with Session(engine) as session:
            session.add_all(_rows(contents, date))
            session.commit()
        engine.dispose()
        draft.replace(target)


def _rows(contents: Contents, date: datetime.date | None) -> Iterator[SQLModel]:
    for entry in contents.entries:
        checkable = not (entry.withdrawn or entry.needs_log)
        yield EntryRow(
            id=entry.id,
            shape="record" if isinstance(entry, Record) else "pairing",
            main=next((clause.subject for clause in clauses_of(entry) if checkable), None),
            condition="\n".join(entry.when) if isinstance(entry, Record) else "",
            body=encode(entry),
        )
        yield from (MentionRow(subject=subject, entry=entry.id) for subject in subjects_of(entry))
    yield from (ReceiptRow(entry=name, body=encode(receipt)) for name, receipt in contents.receipts.items())
    documents = {**contents.documents, "about": {"date": date}}
    yield from (DocumentRow(name=name, body=json.dumps(body, default=str)) for name, body in documents.items())
