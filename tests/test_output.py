"""No output repeats a password or passes on a command, and a headline agrees with its body."""

import re
from http.server import SimpleHTTPRequestHandler

import pytest
from hypothesis import given
from hypothesis import strategies as st

import compatcheck
from compatcheck._model.inert import inert
from conftest import record, write_data
from github_stand_in import serving

WORD = "horse"
HOSTILE = f"https://ci:{WORD}@example.org/x?sig={WORD} \x1b[2J\x1b]0;a\x07 \x9b \u202e ##[error]a\n ::error::b"
OBEYED = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]|##\[|^\s*::", re.MULTILINE)


def assert_inert(text):
    assert text
    assert WORD not in text
    assert not OBEYED.search(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("https://horse@example.org/a", "https://example.org/a"),
        ("git+https://ci:horse@example.org:8443/a.git@v1", "git+https://example.org:8443/a.git@v1"),
        ("HTTPS://me@example.org:a/horse#?@example.org/a", "HTTPS://example.org/a"),
        ("https://ci:/horse@b@example.org", "https://example.org"),
        ("'https://a:horse@x.example','s3://b:horse@y.example'", "'https://x.example','s3://y.example'"),
        (r"https:\/\/ci:horse@example.org", r"https:\/\/example.org"),
        ("https:/ci:horse@example.org/a: No such file", "https:/example.org/a: No such file"),
        ("cut off at https://ci:horse", "cut off at https://..."),
        ("--proxy ci:horse@proxy.example.org:3128", "--proxy proxy.example.org:3128"),
        ("https://example.org/a?id=3&k=horse&horse#top: 404", "https://example.org/a?id=3&k=...&...#top: 404"),
        ("https://example.org/t/ab-horse-0123456789abcdef/c", "https://example.org/t/.../c"),
    ],
)
def test_credentials_are_dropped(text, shown):
    assert inert(text) == shown == inert(shown)


@pytest.mark.parametrize(
    "text",
    [
        "pip install 'a @ git+https://example.org:8443/a.git@v1#subdirectory=b' --index-url http://[::1]:80/simple",
        "conda install pytorch::pytorch=2.5 && cd file://C:/a@b",
        "https://example.org: 404, at c10::Error in git:ultralytics/yolov5@v7.0\n\tcafé",
    ],
)
def test_other_text_is_kept(text):
    assert inert(text) == text


@given(st.lists(st.sampled_from([*":#[\n\r @/a\x85\u202e\x00", "\x1b[0m", "\x1b", "a:b@", "https://"])).map("".join))
def test_no_removal_leaves_a_command_behind(text):
    assert not OBEYED.search(inert(text))


@pytest.mark.parametrize("output", ["text", "markdown", "json", "sarif"])
def test_every_format_is_filtered(cli, tmp_path, output):
    texts = {"title": HOSTILE.replace("\n", ""), "cause": f"{'a' * 88} ::b {HOSTILE}", "sources": [HOSTILE.split()[0]]}
    data = write_data(tmp_path / "own", {"a": record(["alpha <2"], HOSTILE, **texts)})
    (tmp_path / "requirements.txt").write_text("alpha==1.0")
    result = cli("lock", "--data", data, "--format", output)
    assert result.status == 1
    assert_inert(result.out)
    assert "u202e" not in result.out


@pytest.mark.parametrize("arguments", [["lock"], ["diagnose"], ["show"], ["env", "--format"], ["site", "--out=a"], []])
def test_errors_are_filtered(cli, arguments):
    for text in (HOSTILE, f"https://{WORD * 40}@example.org/a"):
        result = cli(*arguments, text)
        assert result.status == 2
        assert_inert(result.err)


def test_the_api_s_errors_are_filtered():
    with pytest.raises(compatcheck.CompatcheckError) as raised:
        compatcheck.read_lockfile(HOSTILE)
    assert_inert(f"{raised.value} {raised.value!r}")


def test_a_failed_update_repeats_no_password(cli):
    with serving(SimpleHTTPRequestHandler) as address:
        for user in (f"ci:{WORD}@", f"ci:{WORD}/a@"):
            result = cli("update", address.replace("//", f"//{user}"))
            assert result.status == 2
            assert_inert(result.err)


def test_a_crash_that_nothing_explains_is_headed_so(cli):
    log = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nFrobError: horse was refused'
    assert cli("diagnose", stdin=log).out.startswith("NOT EXPLAINED")
    markdown = cli("diagnose", "--format", "markdown", stdin=log).out
    assert markdown.startswith("## compatcheck: not explained")
    assert_inert(markdown)
    report = cli("diagnose", "--format", "json", stdin=log).json
    assert (report["verdict"], report["headline"].partition(":")[0]) == ("undecided", "not explained")
