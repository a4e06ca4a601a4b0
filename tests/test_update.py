import datetime
import hashlib
import json
from functools import partial
from http.server import SimpleHTTPRequestHandler

import pytest

import upstream
from compatcheck._knowledge.index.read import open_index
from compatcheck._knowledge.published import publish
from conftest import record
from github_stand_in import serving

TODAY = datetime.date.today()
TOMORROW = TODAY + datetime.timedelta(days=1)
NEW = record(["alpha <2"], ["alpha >=2"], id="alpha/new", added=str(TODAY))


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Serves records as a site would, and returns its address. The update is kept apart from other tests'."""
    monkeypatch.setattr("compatcheck._system.locate.cache_folder", lambda: tmp_path / "cache")
    (tmp_path / "requirements.txt").write_text("alpha==1\npandas==1.5.3\nnumpy==2.0.2")
    (tmp_path / "v1").mkdir()
    with serving(partial(SimpleHTTPRequestHandler, directory=tmp_path)) as address:

        def write(*records, **more):
            body = {"schema_version": 1, "date": str(TODAY), "records": records, **more}
            (tmp_path / "v1/records.json").write_text(json.dumps(body))
            return address

        yield write


def found(cli):
    return cli("lock", "--format", "json").ids


def test_takes_in_what_the_site_publishes(cli, offer, tmp_path, monkeypatch):
    whole = json.loads(publish(open_index()))
    (tmp_path / "pyproject.toml").write_text(
        f'[tool.compatcheck]\nupdate-url = "{offer(NEW, *whole["records"], receipts=whole["receipts"])}"'
    )
    assert found(cli) == ["pandas/numpy-2-abi"]
    assert "1 of them not bundled" in cli("update").out
    assert found(cli) == ["pandas/numpy-2-abi", "alpha/new"]
    assert f"Records of {TODAY}" in cli("lock").out
    with monkeypatch.context() as pinned:
        pinned.setenv("COMPATCHECK_RECORDS", "bundled")
        assert "alpha/new" not in found(cli)
    cli("update", "--reset")
    assert "alpha/new" not in found(cli)


def test_pins(cli, offer, tmp_path):
    address = offer(NEW, NEW | {"id": "alpha/newer", "added": "2099-01-05"}, date="2099-01-05")
    assert "not the pinned one" in cli("update", address, "--sha256", "00").err
    digest = hashlib.sha256((tmp_path / "v1/records.json").read_bytes()).hexdigest()
    assert cli("update", "v1/records.json", "--sha256", digest, "--as-of", "2099-01-03").status == 0
    assert found(cli) == ["pandas/numpy-2-abi", "alpha/new"]


@pytest.mark.parametrize(
    ("change", "more", "said"),
    [
        ({"when": ["alpha >2,<1"]}, {}, "no version satisfies"),
        ({"when": ["alpha => 2"]}, {}, "not a version range"),
        ({"evidence": "reproduced"}, {}, "no receipt"),
        ({"id": "../out"}, {}, "the path is the id"),
        ({"later_key": 1}, {}, "upgrade compatcheck"),
        ({}, {"schema_version": 2}, "upgrade compatcheck"),
        ({}, {"documents": {"aliases": {"families": 3}}}, "malformed"),
    ],
)
def test_a_bad_update_changes_nothing(cli, offer, change, more, said):
    cli("update", offer(NEW))
    result = cli("update", offer(NEW | {"id": "alpha/second"}, NEW | {"id": "alpha/third"} | change, **more))
    assert (result.status, said in result.err) == (2, True)
    assert found(cli) == ["pandas/numpy-2-abi", "alpha/new"]


def test_older_records_a_missing_page_and_no_address(cli, offer):
    assert "Nothing was changed" in cli("update", offer(NEW, date="2020-01-01")).out
    assert "404" in cli("update", offer(NEW) + "/elsewhere").err
    assert "give a site's address" in cli("update").err


def test_goes_through_the_proxy_that_the_environment_names(cli, offer, monkeypatch):
    site, asked = offer(NEW), []
    body = json.dumps({"schema_version": 1, "date": str(TODAY), "records": [NEW]}).encode()
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    with upstream.serving(lambda address: asked.append(address) or body) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        assert cli("update", "http://records.example.org").status == 0
        assert cli("update", site).status == 0
    assert asked == ["http://records.example.org/v1/records.json"]
