"""`compatcheck update`: newer records from a published site, or from a saved copy of its JSON."""

from __future__ import annotations

import datetime
import hashlib
from pathlib import Path

from compatcheck._knowledge import published
from compatcheck._knowledge.history_file import HistoryFile, parse_history
from compatcheck._knowledge.index.build import compile_contents
from compatcheck._knowledge.index.read import Index, date_of, open_index, open_update
from compatcheck._knowledge.index.sealed import save
from compatcheck._knowledge.published import ListedHistory
from compatcheck._model.errors import CompatcheckError, DataError, InputError
from compatcheck._system.http import download
from compatcheck._system.locate import former_updated_index, updated_index
from compatcheck._system.text import read_file, text_of

# For `records.json`, and again for all of the histories together.
_MAX_BYTES = 64 * 2**20
# A site in another time zone may be a day ahead.
_CLOCK_SKEW = datetime.timedelta(days=1)


def update(address: str, sha256: str | None, day: datetime.date | None) -> str:
    """Lay a site's records over the bundled ones, whole or not at all. Returns what was done, in words."""
    site = None if address.lower().endswith(".json") else address.rstrip("/")
    source = address if site is None else f"{site}/{published.PUBLISHED_PATH}"
    data = _fetch(source, _MAX_BYTES)
    digest = hashlib.sha256(data).hexdigest()
    if sha256 and sha256.strip().lower() != digest:
        raise CompatcheckError(f"{source}: its SHA-256 is {digest}, not the pinned one; nothing was changed")
    offered = published.decode(data, source)
    if day:
        offered = published.as_of(offered, day)
    bundled = open_index(updates=False)
    if offered.date < bundled.date:
        return f"The bundled records, of {bundled.date}, are newer than these, of {offered.date}. Nothing was changed."
    if not sha256 and not day:
        if _is_in_the_future(offered.date):
            raise DataError(
                f"{source}: is dated {offered.date}, which is in the future; nothing was changed. "
                "Check this machine's clock, or accept these records with --as-of or --sha256"
            )
        if (in_use := _date_in_use()) and offered.date < in_use:
            return (
                f"The records in use, of {in_use}, are newer than these, of {offered.date}. Nothing was changed.\n"
                f"To go back to them, add --as-of {offered.date}."
            )

    contents = published.linted_contents(offered, source, bundled)
    renewed = _not_bundled(published.listed_histories(offered, source), bundled)
    if site is not None:
        contents.histories = _fetch_histories(site, renewed)
    save(compile_contents(contents, offered.date), updated_index())

    new = {record.id for record in offered.records} - {entry.id for entry in bundled.entries()}
    lines = [f"Now using the {len(offered.records)} records of {offered.date}, {len(new)} of them not bundled."]
    if contents.histories:
        lines.append(f"Renewed the history of names of {', '.join(renewed)}.")
    elif renewed:
        lines.append("The history of names was not renewed; for that, give the site's address or its folder.")
    return "\n".join([*lines, f"SHA-256: {digest}"])


def drop_update() -> None:
    former_updated_index().unlink(missing_ok=True)
    updated_index().unlink(missing_ok=True)


def _is_in_the_future(date: datetime.date) -> bool:
    return date > datetime.date.today() + _CLOCK_SKEW


def _date_in_use() -> datetime.date | None:
    """The date of the last update. None if there is none, or if it is in the future and so would bar every other."""
    layer = open_update()
    return date_of(layer) if layer and not _is_in_the_future(date_of(layer)) else None


def _not_bundled(listed: dict[str, ListedHistory], bundled: Index) -> dict[str, ListedHistory]:
    if not listed:
        return {}  # which spares a checkout the compiling of its histories
    digests = {library: held.digest for library, held in bundled.history.libraries.items()}
    return {library: each for library, each in listed.items() if digests.get(library) != each.sha256}


def _fetch_histories(site: str, listed: dict[str, ListedHistory]) -> dict[str, HistoryFile]:
    """Each history, checked against its digest in `records.json`, so that --sha256 pins these too."""
    histories, room = {}, _MAX_BYTES
    for library, expected in listed.items():
        source = f"{site}/{published.history_path(library)}"
        data = _fetch(source, room)
        room -= len(data)
        try:
            histories[library] = parse_history(text_of(data), expected.modules)
        except InputError as error:
            raise DataError(f"{source}: {error}; nothing was changed") from None
        if histories[library].digest != expected.sha256:
            raise DataError(f"{source}: is not the file that records.json lists; nothing was changed. Try again later")
    return histories


def _fetch(source: str, limit: int) -> bytes:
    on_the_web = source.lower().startswith(("https://", "http://"))
    try:
        return download(source, limit) if on_the_web else read_file(Path(source), limit)
    except CompatcheckError as error:
        hint = "nothing was changed" if on_the_web else "give a site's https:// address, its folder, or its JSON"
        raise CompatcheckError(f"{error}; {hint}") from None
