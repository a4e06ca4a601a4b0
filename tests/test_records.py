"""Writing, linting, finding and evaluating records."""

import json
import tomllib

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck._model.clause import parse_clause
from compatcheck._model.facts import Fact
from conftest import ROOT, record, write_data

GOOD = record(["alpha <2", "beta >=3"], ["alpha >=2"])


def test_the_bundled_data_is_clean_and_large_enough(cli):
    assert cli("lint").status == 0
    records = cli("search", "--format", "json").json["records"]
    assert len(records) >= 250
    assert sum(each["evidence"] == "reproduced" for each in records) >= 210
    assert all(each["sources"] or each["evidence"] == "reproduced" for each in records)


def test_the_committed_schema_is_current_and_fits_the_records(cli):
    schema = json.loads((ROOT / "docs/record.schema.json").read_text())
    assert schema == cli("lint", "--schema").json
    validator = jsonschema.Draft202012Validator(schema)
    for path in (ROOT / "data/records").rglob("*.toml"):
        validator.validate(json.loads(json.dumps(tomllib.loads(path.read_text(encoding="utf-8")), default=str)))
    assert not validator.is_valid({**GOOD, "whenn": []})


def test_lint_gives_all_of_a_file_s_faults_by_place(cli, tmp_path):
    bad = record(["alpha >=2,<1", "gpu:drive <5", "beta >=3"], ["beta >=4"], colour="red", stage="use")
    result = cli("lint", "--data", write_data(tmp_path, {"alpha/bad": bad}))
    assert result.status == 1
    for fault in (
        "colour: unknown key",
        "when[0]: no version",
        "when[1]: unknown subject",
        "fixes[0]: `when` can still",
        "feature:",
    ):
        assert f"bad.toml: {fault}" in result.out


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"evidence": "reproduced"}, "only a lab receipt"),
        ({"format": 2}, "upgrade compatcheck"),
        ({"when": ["alpha => 2"]}, "not a version range"),
        ({"when": ["alpha <2", "numpy >=1.77"]}, "no release of numpy is near 1.77"),
        ({"sources": []}, "give a source"),
    ],
)
def test_lint_rules(cli, tmp_path, change, said):
    assert cli("lint", "--data", write_data(tmp_path, {"alpha/a": GOOD})).status == 0
    assert said in cli("lint", "--data", write_data(tmp_path, {"alpha/a": GOOD | change})).out


def test_a_malformed_record_of_one_s_own_stops_a_check(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("alpha==1")
    result = cli("lock", "--data", write_data(tmp_path / "ours", {"alpha/a": GOOD | {"unles": ["x"]}}))
    assert result.status == 2
    assert "unles: unknown key" in result.err


def test_a_withdrawn_record_matches_nothing_but_can_be_shown(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("alpha==1\nbeta==3")
    data = write_data(tmp_path / "ours", {"alpha/a": GOOD})
    assert cli("lock", "--data", data).status == 1
    write_data(data, {"alpha/a": GOOD | {"withdrawn": {"date": "2026-01-02", "reason": "It was wrong."}}})
    assert cli("lock", "--data", data).status == 0
    assert "It was wrong." in cli("show", "alpha/a", "--data", data).out


def test_search_and_show(cli):
    assert "pandas/numpy-2-abi" in cli("search", "Pandas", "numpy").out
    assert "scikit-learn/" in cli("search", "sklearn").out.splitlines()[0]
    assert cli("search", "no-such-word").out.startswith("0 found")
    assert "passes" in cli("show", "pandas/numpy-2-abi").out
    assert "did you mean pandas/numpy-2-abi" in cli("show", "pandas/numpy2-abi").err


VERSIONS = [f"{major}.{minor}" for major in range(1, 4) for minor in range(3)]
specifiers = st.lists(
    st.builds("{}{}".format, st.sampled_from(["<", "<=", ">", ">=", "!=", "=="]), st.sampled_from(VERSIONS)),
    min_size=1,
    max_size=2,
).map(",".join)


@given(specifiers, st.lists(specifiers, min_size=1, max_size=2))
def test_what_holds_for_a_range_holds_for_each_version_in_it(known, alternatives):
    clause, loose = parse_clause(f"alpha {' or '.join(alternatives)}"), Fact.within("alpha", known)
    exact = [fact for fact in (Fact.exact("alpha", version) for version in VERSIONS) if fact.version in loose.versions]
    answers = {fact.satisfies(clause) for fact in exact}
    assert None not in answers
    assert loose.satisfies(clause) is None or answers <= {loose.satisfies(clause)}
    assert Fact.unknown("alpha").satisfies(clause) is not True
    assert Fact.absent("alpha").satisfies(clause) is False


@pytest.mark.parametrize(
    ("name", "table", "said"),
    [
        ("checkouts/ours", {"marker": []}, "subject: this key is required"),
        ("checkouts/ours", {"subject": "git:a/b", "marker": [{"files": ["a"], "has": "("}]}, "marker[0].has"),
        ("checkouts/ours", {"subject": "git:a/b", "marker": [], "settings": [{"subject": "file:x"}]}, "give `word`"),
        ("scraped/releases", {"packages": {"alpha": "1.0 soon"}}, "packages.alpha"),
        ("subjects/ours", {"host:rack": 3}, "host:rack"),
        ("misplaced", GOOD, "outside records/"),
    ],
)
def test_a_malformed_document_of_one_s_own_is_named(cli, tmp_path, name, table, said):
    data = write_data(tmp_path / "ours", {"alpha/a": GOOD}, documents={name: table})
    assert said in cli("lint", "--data", data).out
    result = cli("search", "--data", data)
    assert (result.status, said in result.err, f"{name}.toml" in result.err) == (2, True, True)


def test_other_files_in_one_s_own_folder_do_not_steer_the_product(cli, tmp_path):
    (tmp_path / "requirements.txt").write_text("pandas==1.5.3\nnumpy==2.0.2\ntorch==2.4.0")
    others = {name: {"packages": 3, "large": 1} for name in ("builds", "plan", "pyproject")}
    data = write_data(tmp_path / "ours", {"alpha/a": GOOD}, documents=others)
    assert cli("lock", "--data", data).out == cli("lock").out
