"""Writing, linting, finding and evaluating records."""

import json
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck._knowledge.history import histories, library_modules, library_of, releases_read
from compatcheck._knowledge.index.read import open_index
from compatcheck._knowledge.modules import providers
from compatcheck._knowledge.naming import recorded_names, records_naming
from compatcheck._model.clause import parse_clause
from compatcheck._model.facts import Fact
from conftest import ROOT, record, write_data
from own_history import HISTORY, write_history

GOOD = record(["alpha <2", "beta >=3"], ["alpha >=2"])
NAMING = GOOD | {"user_code": True, "signatures": ["has no attribute 'old'"], "names": {"alpha.old": "alpha.new"}}


def test_the_bundled_data_is_clean_and_large_enough(cli):
    assert cli("lint").status == 0
    records = cli("search", "--format", "json").json["records"]
    assert len(records) >= 250
    assert sum(each["evidence"] == "reproduced" for each in records) >= 520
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


def with_a_misspelt_key(table):
    """Each copy of a table in which one key is misspelt, with that key's path. A list stands for its first item."""
    if isinstance(table, list) and table:
        for path, first in with_a_misspelt_key(table[0]):
            yield path, [first, *table[1:]]
    elif isinstance(table, dict):
        for key, value in table.items():
            yield (key,), {(f"{name}x" if name == key else name): each for name, each in table.items()}
            for path, inner in with_a_misspelt_key(value):
                yield (key, *path), table | {key: inner}


def test_lint_catches_a_misspelt_key_in_each_kind_of_data_file(cli, tmp_path):
    """Files whose top-level keys are free names, as under subjects/, get the slip one level down or in a value."""
    files = [path for path in (ROOT / "data").rglob("*.toml") if "records" not in path.relative_to(ROOT).parts]
    files.append(ROOT / "data/records/pandas/numpy-2-abi.toml")
    documents = {}
    for path in files:
        name, table = path.relative_to(ROOT / "data").with_suffix("").as_posix(), tomllib.loads(path.read_text("utf-8"))
        if name.startswith("subjects/"):
            documents[name] = {"host:rack": {"lable": "rack"}}
        elif table:
            depth = 2 if name in ("matrices", "wheels") else 1
            slips = (slip for keys, slip in with_a_misspelt_key(table) if len(keys) == depth and keys != ("scraped",))
            documents[name] = next(slips)
    out = cli("lint", "--data", write_data(tmp_path / "data", {}, documents=documents)).out
    assert [name for name in documents if f"{Path(name)}.toml: " not in out] == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"names": {"alpha.f(x)": ""}}, "should be such as"),
        ({"names": {"alpha.old": "alpha.old"}}, "to write instead"),
        ({"names": {"alpha.old": "a\nb"}}, "to write instead"),
        ({"user_code": False}, "only a record with `user_code`"),
    ],
)
def test_lint_checks_the_form_of_names(cli, tmp_path, change, said):
    assert cli("lint", "--data", write_data(tmp_path, {"alpha/a": NAMING})).status == 0
    assert said in cli("lint", "--data", write_data(tmp_path, {"alpha/a": NAMING | change})).out


def test_records_are_found_by_the_names_that_they_list(tmp_path):
    index = open_index()
    [found] = records_naming(index, "numpy.float_")
    assert (found.names["numpy.float_"], found.evidence) == ("numpy.float64", "reproduced")
    assert "httpx.Client(proxies=)" in recorded_names(index)
    assert records_naming(index, "numpy.array") == []
    ours = open_index([write_data(tmp_path, {found.id: NAMING})])
    assert (records_naming(ours, "numpy.float_"), len(records_naming(ours, "alpha.old"))) == ([], 1)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("yaml", ("pyyaml",)),
        ("PIL.Image", ("pillow", "pillow-simd")),
        ("google.cloud.storage.blob", ("google-cloud-storage",)),
        ("google.cloud", ()),
        ("google", ()),
        ("utils", ()),
        ("Yaml", ()),
        ("ours.tools", ("our-tools",)),
        ("", ()),
    ],
)
def test_providers_are_listed_and_never_guessed(tmp_path, module, expected):
    ours = write_data(tmp_path, {"alpha/a": GOOD}, documents={"modules": {"providers": {"ours": ["our-tools"]}}})
    assert providers(open_index([ours]), module) == expected


def test_every_library_and_family_is_among_the_providers():
    index = open_index()
    for library, modules in library_modules(index).items():
        for module in modules:
            assert set(index.aliases.members(library)) <= set(providers(index, module))
    assert not sys.stdlib_module_names & index.document("modules")["providers"].keys()


def test_one_s_own_folder_brings_a_history(tmp_path):
    index = open_index([write_history(tmp_path, HISTORY.replace("\n", "\r\n\r\n"))])
    [history] = histories(index, "acme-kit", "module", "gizmo")
    assert [(span.state, span.range, span.last) for span in history.spans] == [
        ("+", "<2.0", "1.1"),
        ("-", ">=2.0", "2.0.3"),
    ]
    assert [library_of(index, name) for name in ("acme.tools", "acme2", "google", "google.protobuf.text_format")] == [
        "acme-kit",
        None,
        None,
        "protobuf",
    ]
    assert list(map(str, releases_read(index, "acme-kit"))) == ["1.0.4", "1.1", "2.0.3"]
    assert releases_read(open_index(), "acme-kit") == []
    assert "numpy" in [each.owner for each in histories(index, "numpy", "module", "float_")]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("releases\t", "", "should begin with"),
        ("1.1=1.1", "3.0=3.0", "line 1: list each series once"),
        ("module\t", "module ", "line 2: should be a kind"),
        ("-2.0", "-2.1", "line 2: states"),
        ("+1.0", "+1.1", "line 2: states"),
    ],
)
def test_a_malformed_history_is_named(cli, tmp_path, old, new, said):
    data = write_history(tmp_path / "ours", HISTORY.replace(old, new))
    assert f"acme-kit.txt: {said}" in cli("lint", "--data", data).out
    result = cli("search", "--data", data)
    assert (result.status, said in result.err) == (2, True)


def test_lint_names_a_history_that_is_not_listed(cli, tmp_path):
    (write_history(tmp_path, HISTORY) / "api/other.txt").write_text(HISTORY)
    assert "other.txt: is not read until" in cli("lint", "--data", tmp_path).out
