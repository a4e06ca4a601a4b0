"""Unfriendly surroundings, met by the real process."""

import datetime
import json
import os
import signal
import subprocess
import sys

import pytest

from conftest import record, write_data

POSIX = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals and pipes")
# A test run in the background ignores Ctrl-C, and so would its children.
INTERRUPTIBLE = None if os.name == "nt" else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
FOUND = b"alpha/old"


@pytest.fixture
def start(tmp_path):
    write_data(
        tmp_path / "our records", {"alpha/old": record(["alpha <2"], ["alpha >=2"], title="\u4e2d\u6587 \u2192 fails")}
    )
    (tmp_path / "my pins.txt").write_text("alpha==1.0\n")

    def run(*arguments, prepare=INTERRUPTIBLE, **variables):
        command = [
            sys.executable,
            "-m",
            "compatcheck",
            *(arguments or ["lock", "my pins.txt", "--data", "our records"]),
        ]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(command, cwd=tmp_path, env=os.environ | variables, preexec_fn=prepare, **pipes)

    return run


def finds(process):
    out, err = process.communicate()
    return (process.returncode, FOUND in out, err) == (1, True, b"")


def test_two_runs_at_once_and_then_a_damaged_cache(start, tmp_path):
    cache = tmp_path / "cache"
    assert all(map(finds, [start(COMPATCHECK_CACHE=str(cache)) for _ in range(2)]))
    indexes = list(cache.rglob("*.sqlite"))
    [ours] = [index for index in indexes if FOUND in index.read_bytes()]
    ours.write_bytes(ours.read_bytes().replace(b"alpha <2", b"alpha <1"))
    assert finds(start(COMPATCHECK_CACHE=str(cache)))
    for index in [*indexes, cache / "update-1.sqlite", cache / "update-2.sqlite"]:
        index.write_bytes(indexes[0].read_bytes()[:5000])
    assert finds(start(COMPATCHECK_CACHE=str(cache)))


def fill_the_disk():
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@POSIX
def test_a_full_disk_slows_a_check_and_stops_an_update(start, tmp_path):
    full = {"prepare": fill_the_disk, "PYTHONDONTWRITEBYTECODE": "1"}
    assert finds(start(**full))
    records = [record(["alpha <2"], ["alpha >=2"], id="alpha/new")]
    body = {"schema_version": 1, "date": str(datetime.date.today()), "records": records}
    (tmp_path / "new.json").write_text(json.dumps(body))
    process = start("update", "new.json", COMPATCHECK_CACHE=str(tmp_path / "cache"), **full)
    assert (b"could not be written" in process.communicate()[1], process.returncode) == (True, 2)
    assert [path for path in (tmp_path / "cache").rglob("*") if path.is_file()] == []


def test_a_cache_that_cannot_be_written_and_a_console_that_is_not_utf_8(start, tmp_path):
    """Below a file nothing can be written, even by root."""
    assert finds(start(COMPATCHECK_CACHE=str(tmp_path / "my pins.txt" / "cache"), PYTHONIOENCODING="cp1252"))


@POSIX
@pytest.mark.parametrize("arguments", [["search"], ["show", "pandas/numpy-2-abi"]])
def test_a_closed_pipe_is_no_error_message_and_no_verdict(start, arguments):
    process = start(*arguments)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@POSIX
def test_ctrl_c(start):
    process = start("diagnose")
    process.stdin.write(b"line\n" * 2**16)  # returns once the process is reading
    process.send_signal(signal.SIGINT)
    assert (process.communicate(), process.returncode) == ((b"", b""), 130)
