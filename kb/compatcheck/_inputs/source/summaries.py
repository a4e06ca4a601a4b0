"""Each file's summary: from memory, from the cache, or made anew on every core."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from compatcheck._inputs.source.disk import Disk
from compatcheck._inputs.source.packing import packed, summary_of, unpacked
from compatcheck._inputs.source.stamps import stamp_of
from compatcheck._inputs.source.steps import Summary
from compatcheck._inputs.source.workers import Job, Worker
from compatcheck._system.locate import cache_folder

_MOST_PROCESSES = 4
_BATCH_BYTES = 8 * 2**20
_WORTH_A_WORKER = 4 * 2**20
"""A worker takes as long to start as a megabyte of source takes to read."""
_WORTH_SHARING = 2**16
_LARGEST_CACHE = 200 * 2**20


class Summaries:
    """Use it as a context manager. `by_file` holds all that was read; a file is either wanted whole or never."""

    def __init__(self, disk: Disk, progress: Callable[[int], None]) -> None:
        self.by_file: dict[str, Summary] = {}
        self._disk, self._progress = disk, progress
        self._cache = _Cache()
        self._workers: list[Worker] = []
        self._bytes_parsed = 0

    def __enter__(self) -> Summaries:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._workers:
            worker.end()
        self._cache.close()

    def of(self, file: str, *, whole: bool) -> Summary:
        if file not in self.by_file:
            self.load({file: whole})
        return self.by_file[file]

    def load(self, files: Mapping[str, bool]) -> None:
        """Summarise several files at once, to share the work. Each comes with whether it is wanted whole."""
        batch: dict[str, Job] = {}
        size = 0
        for file, whole in files.items():
            data = None if file in self.by_file else self._disk.source(file)
            if data is None:
                self.by_file.setdefault(file, Summary(unread="size"))
            elif cached := self._cache.get(job := (data, whole)):
                self.by_file[file] = cached
            else:
                batch[file] = job
                size += len(data)
            if size > _BATCH_BYTES:
                self._summarise(batch, size)
                batch, size = {}, 0
        self._summarise(batch, size)

    def _summarise(self, batch: dict[str, Job], size: int) -> None:
        self._bytes_parsed += size
        workers = self._started_workers() if size > _WORTH_SHARING and len(batch) > 1 else []
        own, *shares = _shares(batch, len(workers) + 1)
        for worker, share in zip(workers, shares, strict=True):
            worker.begin([batch[file] for file in share])
        for file in own:
            self._summarise_here(file, batch[file])
        for worker, share in zip(workers, shares, strict=True):
            for file, result in zip(share, worker.results(), strict=False):
                if summary := unpacked(result):
                    self.by_file[file] = summary
                    self._cache.put(batch[file], result)
        for file in batch.keys() - self.by_file.keys():  # a worker died
            self._summarise_here(file, batch[file])
        self._progress(len(self.by_file))

    def _summarise_here(self, file: str, job: Job) -> None:
        self.by_file[file] = summary_of(job[0], whole=job[1])
        self._cache.put(job, packed(self.by_file[file]))

    def _started_workers(self) -> list[Worker]:
        if not self._workers and self._bytes_parsed > _WORTH_A_WORKER:
            cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
            with contextlib.suppress(OSError):
                self._workers.extend(Worker() for _ in range(min(cores, _MOST_PROCESSES) - 1))
        return self._workers


def _shares(batch: dict[str, Job], count: int) -> list[list[str]]:
    """The files, in this many lists of about the same size."""
    shares: list[list[str]] = [[] for _ in range(count)]
    sizes = [0] * count
    for file in sorted(batch, key=lambda file: -len(batch[file][0])):
        smallest = sizes.index(min(sizes))
        shares[smallest].append(file)
        sizes[smallest] += len(batch[file][0])
    return shares


class _Cache:
    """Summaries by content, in SQLite, which lets several runs share it. Whatever goes wrong only costs time."""

    def __init__(self) -> None:
        self._path = cache_folder() / "code" / "summaries.sqlite"
        # A summary hangs on the code that made it, and on the syntax that this Python knows.
        makers = sorted(map(str, Path(__file__).parent.glob("*.py")))
        self._maker = hashlib.sha256(repr([sys.version_info[:2], *map(stamp_of, makers)]).encode()).digest()
        self._new: dict[bytes, bytes] = {}
        self._connection: sqlite3.Connection | None = None
        with self._failing_quietly():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            if stamp_of(str(self._path))[0] > _LARGEST_CACHE:
                self._path.unlink()
            self._connection = sqlite3.connect(self._path, timeout=2)
            self._connection.execute("PRAGMA synchronous = OFF")
            self._connection.execute("CREATE TABLE IF NOT EXISTS summary (key BLOB PRIMARY KEY, body BLOB)")

    def _key(self, job: Job) -> bytes:
        return hashlib.sha256(self._maker + bytes([job[1]]) + job[0]).digest()[:16]

    def get(self, job: Job) -> Summary | None:
        with self._failing_quietly():
            if self._connection:
                row = self._connection.execute("SELECT body FROM summary WHERE key = ?", [self._key(job)]).fetchone()
                return unpacked(row[0]) if row else None
        return None

    def put(self, job: Job, body: bytes) -> None:
        self._new[self._key(job)] = body

    def close(self) -> None:
        with self._failing_quietly():
            if self._connection:
                with contextlib.closing(self._connection), self._connection:
                    self._connection.executemany("INSERT OR REPLACE INTO summary VALUES (?, ?)", self._new.items())

    @contextlib.contextmanager
    def _failing_quietly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._connection = None
            if type(error) is sqlite3.DatabaseError:  # damage, unlike a lock or a full disk, does not pass
                with contextlib.suppress(OSError):
                    self._path.unlink()
