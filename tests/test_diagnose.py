"""The rules of `diagnose`, on records about made-up packages so that the bundled ones can change freely."""

import gzip
import io
import json
import re
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from compatcheck._checks.errors import diagnose_log, diagnose_text
from compatcheck._inputs.logs.log import read_log
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.errors import InputError
from compatcheck._model.record import Record
from compatcheck._model.signature import Searchable, matched_line

GONE = "module 'gearlib' has no attribute 'cog_wheel'"
RECORDS = {
    "gearlib/removed": {"when": ["gearlib >=2"], "signatures": [GONE], "conclusive": True, "user_code": True},
    "clockwork/gearlib-2": {
        "when": ["clockwork <3", "gearlib >=2"],
        "signatures": [GONE],
        "context": ["clockwork.escape_wheel"],
        "conclusive": True,
    },
    "windmill/gearlib-2": {
        "when": ["windmill <5", "gearlib >=2"],
        "signatures": [GONE],
        "context": ["windmill"],
        "conclusive": True,
    },
    "clockwork/slips": {
        "when": ["clockwork <3", "springs >=1.5"],
        "signatures": ["torque ... is out of range"],
        "unless": ["overwound"],
    },
    "springs/snapped": {"when": ["springs <1"], "signatures": ["Spring.__init__() snapped"], "conclusive": True},
}
CORPUS = sorted((Path(__file__).parent / "corpus/reports").iterdir())


def traceback(*paths, error=f"AttributeError: {GONE}"):
    frames = (f'  File "{path}", line 7, in run\n    run()\n' for path in paths)
    return f"Traceback (most recent call last):\n{''.join(frames)}{error}\n"


def installed(path):
    return f"/home/me/venv/lib/python3.11/site-packages/{path}"


CLOCKWORK = traceback("main.py", installed("clockwork/escape_wheel/tick.py"), installed("gearlib/__init__.py"))
SLIP = "ValueError: torque 7 is out of range\n"


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    for name, keys in RECORDS.items():
        table = {"title": name, "cause": "Made up.", "stage": "import", "sources": ["https://example.org"], **keys}
        lines = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / f"{name}.toml").write_text("\n".join([*lines, 'fixes = [{ advice = "Oil it." }]']))
    return folder


@pytest.fixture(scope="module")
def index(data):
    return open_index([data])


def outcome(report):
    return [finding.id for finding in report.findings], [
        (lead.id, *lead.missing) for lead in report.leads if lead.subjects
    ]


@pytest.mark.parametrize(
    ("text", "findings", "leads"),
    [
        pytest.param("clockwork 2.0.0 and gearlib 2.1.0 are slow", [], [], id="versions alone"),
        pytest.param(CLOCKWORK, ["clockwork/gearlib-2"], [], id="specific beats general"),
        pytest.param(traceback("main.py"), ["gearlib/removed"], [], id="general"),
        pytest.param(traceback("main.py") + "gearlib 1.9", [], [("gearlib/removed", "gearlib")], id="contradicted"),
        pytest.param(
            CLOCKWORK + "clockwork 3.1",
            ["gearlib/removed"],
            [("clockwork/gearlib-2", "clockwork")],
            id="only the specific one is contradicted",
        ),
        pytest.param(
            traceback(installed("pulley/rope.py")) + "I also have windmill",
            ["gearlib/removed"],
            [],
            id="context outside the traceback",
        ),
        pytest.param(SLIP + "clockwork 2.1, springs 1.5.2", ["clockwork/slips"], [], id="true"),
        pytest.param(SLIP + "clockwork 2.1, springs 1.4", [], [], id="false"),
        pytest.param(SLIP + "clockwork 2.1", [], [("clockwork/slips", "springs")], id="unknown"),
        pytest.param(SLIP + "It was Overwound. clockwork 2.1, springs 1.5.2", [], [], id="unless"),
        pytest.param("torque 7\nand more\nis out of range", [], [], id="the wildcard stays in its line"),
        pytest.param("TypeError: Spring.init() snapped", ["springs/snapped"], [], id="Markdown ate the underscores"),
        pytest.param(
            traceback("a.py", error="TypeError: Spring.__init__() snapped")
            + "\nDuring handling of the above exception, another exception occurred:\n\n"
            + CLOCKWORK,
            ["springs/snapped", "clockwork/gearlib-2"],
            [],
            id="root cause first",
        ),
        pytest.param(
            "a.py:3: UserWarning: Spring.__init__() snapped\n" + CLOCKWORK,
            ["clockwork/gearlib-2", "springs/snapped"],
            [],
            id="warnings last",
        ),
    ],
)
def test_rules(index, text, findings, leads):
    assert outcome(diagnose_text(text, index)) == (findings, leads)


PULLEY = traceback("main.py", installed("pulley_block/rope.py"), installed("gearlib/__init__.py"))


def prefixed(prefix):
    return "".join(prefix + line for line in PULLEY.splitlines(keepends=True))


@pytest.mark.parametrize(
    "text",
    [
        PULLEY,
        PULLEY.replace("/", "\\").replace("\n", "\r\n"),
        PULLEY.replace("'gearlib'", "\u2018gearlib\u2019").replace("cog_wheel", "cog-wheel"),
        PULLEY.replace("'", "&#39;"),
        PULLEY.replace("has no ", "has no\n"),
        PULLEY.replace("gearlib", "\x1b[1;31mgearlib\x1b[0m"),
        PULLEY.replace("\nAttr", "\n运行时出现Attr"),
        json.dumps({"error": PULLEY}),
        json.dumps({"error": PULLEY.replace("\n", "\r\n").replace("gearlib", "\x1b[31mgearlib")}).replace(
            "'", r"\u0027"
        ),
        json.dumps({"body": json.dumps({"error": PULLEY})}).replace("/", r"\/"),
        json.dumps({"traceback": PULLEY.splitlines()}, indent=1),
        "\n".join(json.dumps({"log": line, "stream": "stderr"}) for line in PULLEY.splitlines(keepends=True)),
        repr(PULLEY.replace("\n", "\r\n").encode()),
        PULLEY.replace("main.py", r"D:\new\train.py"),
        *map(
            prefixed, ["[rank3]: ", "> ", "2026-01-02T03:04:05.678Z ", "Jan 09 22:13:07 box python[12]: ", "web-1  | "]
        ),
        f"File ~{installed('pulley_block/rope.py')}:12, in pull(x)\n---> 12 x\n\nAttributeError: {GONE}",
        f"{installed('pulley_block/rope.py')} in <module>\n----> 1 x\nAttributeError: {GONE}",
        f"{installed('pulley_block/rope.py')}:12: in pull\n    x\nE   AttributeError: {GONE}",
        f"│ {installed('pulley_')} │\n│ block/rope.py:12 in pull   │\n╰───╯\nAttributeError: {GONE}",
    ],
)
def test_any_dress_gives_the_same_finding_with_its_caller(index, text):
    (finding,) = diagnose_text(text, index).findings
    assert (finding.id, finding.subjects) == ("gearlib/removed", ("gearlib", "pulley-block"))
    assert finding.matched == GONE


@pytest.mark.parametrize(
    "frame", ["[{}](https://localhost:8080/#) in lift()", "File [{0}:7](file://{0}#line=6), in lift()"]
)
def test_a_notebooks_link_around_a_path_hides_no_frame(index, frame):
    error = traceback().splitlines()[-1]
    (finding,) = diagnose_text(f"{frame.format(installed('pulley/rope.py'))}\n{error}", index).findings
    assert finding.subjects == ("gearlib", "pulley")


def cut(text, width):
    lines = text.splitlines()
    return "\r\n".join(line[start : start + width] for line in lines for start in range(0, len(line), width))


def test_a_log_cut_at_any_width_reads_as_the_whole_one(index):
    for width in range(40, 95):
        (finding,) = diagnose_text(f"It fails{'!' * 200}\n```\n{cut(PULLEY, width)}\n```", index).findings
        assert (finding.id, finding.subjects) == ("gearlib/removed", ("gearlib", "pulley-block")), width


def test_a_message_wrapped_between_words_is_read(index):
    for length in range(25, 66):
        assert diagnose_text(textwrap.fill(f"AttributeError: {'x' * length} {GONE}", 80), index).findings, length
    missing = traceback(
        installed("pulley/rope.py"), error="ImportError: cannot import name 'cut'\nfrom 'belt'\n(venv) $"
    )
    assert outcome(diagnose_text(missing, index)) == (["api/belt/belt.cut"], [])


def test_the_rows_of_a_table_are_not_taken_for_cut_lines(index):
    rows = [
        f"{name:<26}{version:<16}{'pypi_0':>30}    pypi" for name, version in [("numpy", "2.0.2"), ("scipy", "1.9.1")]
    ]
    assert diagnose_text("\n".join(rows), index).facts.packages == {"numpy": "2.0.2", "scipy": "1.9.1"}


def test_a_stray_nul_in_another_encoding_is_no_binary_file(index):
    log = read_log(io.BytesIO(f"{'正在加载模型' * 50}\n\0{PULLEY}".encode("gbk")), "run.log", index)
    assert outcome(diagnose_log(log, index)) == (["gearlib/removed"], [])


def test_a_framework_that_calls_the_users_code_is_not_blamed(index):
    (finding,) = diagnose_text(traceback(installed("pulley/rope.py"), "/home/me/model.py"), index).findings
    assert finding.subjects == ("gearlib",)


@pytest.mark.parametrize(
    ("error", "findings", "leads"),
    [
        ("ImportError: belt>=1.2,<2 is required for this module, but found belt==2.1.0.", ["guard/belt"], []),
        (
            "ImportError: Pulley requires version '1.2' or newer of 'belt' (version '1.0' installed).",
            ["guard/belt"],
            [],
        ),
        ("RuntimeError: pulley needs Springs 1.2 or newer, found 1.1.4", ["guard/springs"], []),
        ("ImportError: Pulley needs Belt 2.0 or less. Got Belt 2.2.", ["guard/belt"], []),
        ("ImportError: Pulley needs Belt 2.0 or less. Got Belt 2.0.2.", [], []),
        ("ImportError: Lifting requires `belt>=1.2`", [], [("guard/belt", "belt")]),
        ("ImportError: Lifting requires `springs>=1.2`\nsprings 1.3", [], []),
        (
            "RuntimeError: Failed to import pulley because of:\nFailed to import pulley.rope because of:\n"
            "We found an older version of springs 1.1.0 but we require springs to be >= 1.2.0.",
            ["guard/springs"],
            [],
        ),
        ("RuntimeError: Lifting failed.\nWe found springs 1.1.0 but we require springs >= 1.2.0.", [], []),
        ("ValueError: we need lr to be >= 0.1, but got 0.01", [], []),
        ("ValueError: the rate must be lr >= 0.1, but got 0.01", [], []),
    ],
)
def test_a_version_guard_needs_no_record(index, error, findings, leads):
    report = diagnose_text(traceback(installed("pulley/rope.py"), error=error), index)
    assert outcome(report) == (findings, leads)
    assert all(finding.subjects[0] == "pulley" for finding in report.findings)


@pytest.mark.parametrize(("torch", "cuda"), [("2.4.0+cu118", "11.8"), ("2.4.0", None)])
def test_a_build_is_known_only_where_the_text_shows_it(index, torch, cuda):
    build = diagnose_text(f"torch {torch} on Ubuntu", index).facts.about("build:torch.cuda")
    assert (build.text if build.present else None) == cuda


def test_the_middle_of_a_long_log_is_read(index):
    noise = "".join(f"step {number} loss 0.{number}\n" for number in range(25_000))
    text = noise.join(["", "springs 1.5.2\n", "clockwork 2.10.1\n", SLIP, PULLEY, ""])
    log = read_log(io.BytesIO(text.encode()), "run.log", index)
    report = diagnose_log(log, index)
    assert len(log.text) < len(text) / 10
    assert [finding.id for finding in report.findings] == ["clockwork/slips", "gearlib/removed"]
    assert report.findings[1].subjects == ("gearlib", "pulley-block")
    assert report.facts.packages["clockwork"] == "2.10.1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_standard_input(cli, data, encoding):
    result = cli("diagnose", "--data", data, "--format", "json", stdin=CLOCKWORK.encode(encoding))
    assert (result.status, result.ids, result.json["facts"]["python"]) == (1, ["clockwork/gearlib-2"], "3.11")


def test_given_versions_settle_a_lead_and_override_the_text(cli, data, tmp_path, make_environment):
    (tmp_path / "run.log").write_text(SLIP + "clockwork 2.1, springs 1.4")
    (tmp_path / "requirements.txt").write_text("clockwork\nsprings==1.6.0\n")
    python = make_environment({"clockwork": "2.1.0", "springs": "1.6.0"})
    for options in (["--lock", "requirements.txt"], ["--python", python], ["--assume", "springs ==1.6"]):
        assert cli("diagnose", "run.log", "--data", data, "--format", "json", *options).ids == ["clockwork/slips"]


def test_a_lockfile_brings_the_settings_of_its_own_project(cli, data, tmp_path):
    (tmp_path / "other").mkdir()
    (tmp_path / "other/pyproject.toml").write_text('[tool.compatcheck]\nignore = ["clockwork/slips"]\n')
    (tmp_path / "other/requirements.txt").write_text("clockwork==2.1.0\nsprings==1.6.0\n")
    result = cli("diagnose", "--lock", "other/requirements.txt", "--data", data, "--format", "json", stdin=SLIP)
    assert (result.ids, result.json["ignored"]) == ([], ["clockwork/slips"])


def test_search_matches_by_the_same_rules(cli, data):
    assert (
        "gearlib/removed" in cli("search", "--data", data, 'It said: module "gearlib" has no attribute "cog-wheel"').out
    )


def test_an_exception_is_known_by_its_module_whatever_its_name(cli):
    error = "gearlib.teeth.Stripped: 3 of 12 are left"
    log = traceback("run.py", error=error)
    assert cli("diagnose", "--format", "json", stdin=log).json["unexplained"]["matched"] == "gearlib.teeth.Stripped"


def test_a_name_missing_from_one_module_is_no_lead_for_another(cli):
    module = installed("pytorch_lightning/loggers/__init__.py")
    error = f"ImportError: cannot import name 'TestTubeLogger' from 'pytorch_lightning.loggers' ({module})"
    log = traceback("train.py", error=error)
    result = cli("diagnose", "--format", "json", stdin=log)
    assert result.ids == ["api/pytorch-lightning/pytorch_lightning.loggers.testtubelogger"]
    assert result.json["leads"] == []


@pytest.mark.parametrize(
    ("text", "matched"),
    [
        (traceback("main.py", error="KeyError: 'hunter2'"), "KeyError"),
        (traceback("main.py", error="KeyboardInterrupt"), "A traceback without its last line"),
        ("run.sh: line 3: 41 Segmentation fault (core dumped) python a.py --key hunter2", "Segmentation fault"),
        ("Fatal Python error: init_fs_encoding: hunter2", "Fatal Python error"),
        ("ERROR: No matching distribution found for hunter2", "The installation failed"),
        ("./app: error while loading shared libraries: libhunter2.so", "A native library failed to load"),
        ("[TRT] [E] 4: hunter2 has no inputs", "An error message"),
        ("It prints hunter2 and then nothing, with torch 2.4.0.", "none recognized"),
    ],
)
def test_a_text_that_nothing_explains_is_undecided_and_blames_nothing(cli, text, matched):
    result = cli("diagnose", "--format", "json", stdin=text)
    lead = result.json["unexplained"]
    assert (result.status, result.json["verdict"], result.json["findings"] + result.json["leads"]) == (
        0,
        "undecided",
        [],
    )
    assert (lead["id"], lead["kind"], lead["subjects"]) == ("error/not-explained", "pitfall", [])
    assert lead["matched"] == matched
    assert "hunter2" not in result.out


@pytest.mark.parametrize(
    ("error", "matched"),
    [
        ("ValueError: hunter2 torque hunter2 is out of range hunter2", "torque ... is out of range"),
        (
            "ImportError: hunter2 belt>=1.2 is required hunter2, but found belt==1.1",
            "belt>=1.2 is required ... found 1.1",
        ),
        (
            "ImportError: cannot import name 'cut' from 'belt' (/hunter2/site-packages/belt/__init__.py) hunter2",
            "cannot import name 'cut' from 'belt'",
        ),
        ("AttributeError: hunter2 module 'scipy' has no attribute 'sqrt'", "module 'scipy' has no attribute 'sqrt'"),
    ],
)
def test_a_report_holds_only_the_signature_and_what_was_parsed(cli, data, error, matched):
    log = (
        traceback("/hunter2/a.py", installed("pulley/rope.py"), error=error) + "springs==1.6.0-hunter2\nx==1.2.3hunter2"
    )
    result = cli("diagnose", "--data", data, "--format", "json", stdin=log)
    assert [each["matched"] for each in result.json["findings"] + result.json["leads"]] == [matched]
    assert "hunter2" not in result.out


HUB = "ImportError: cannot import name 'cached_download' from 'huggingface_hub'"
LEGACY = "AttributeError: module 'packaging.version' has no attribute 'LegacyVersion'"


@pytest.mark.parametrize(
    ("path", "error", "copy"),
    [
        ("/app/diffusers/utils/dynamic_modules_utils.py", HUB, "diffusers"),
        ("/app/third_party/diffusers/utils/dynamic_modules_utils.py", HUB, "diffusers"),
        (installed("pulley/_vendor/diffusers/utils/dynamic_modules_utils.py"), HUB, "diffusers"),
        (installed("pulley/extern/packaging/specifiers.py"), LEGACY, "packaging"),
    ],
)
def test_the_namesake_of_a_vendored_copy_is_never_installed(cli, path, error, copy):
    def required(path):
        report = cli("diagnose", "--format", "json", stdin=traceback("main.py", path, error=error)).json
        fixes = [fix for each in report["findings"] + report["leads"] for fix in each["fixes"]]
        return json.dumps(
            [[fix["require"] for fix in fixes], (report["plan"] or {}).get("install"), report["facts"]["packages"]]
        )

    assert copy not in required(path)
    assert copy in required(installed(path[path.index(copy) :]))


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" \n\n", "is empty"), (gzip.compress(CLOCKWORK.encode(), mtime=0), "is not text"), (None, "No such file")],
)
def test_bad_input_is_refused(cli, tmp_path, content, message):
    if content:
        (tmp_path / "run.log").write_bytes(content)
    result = cli("diagnose", "run.log")
    assert (result.status, result.out) == (2, "")
    assert f"run.log: {message}" in result.err


PIECES = [
    *re.split(r"(\W)", CLOCKWORK),
    "torch",
    "==",
    "1.",
    "0.0",
    "+cu",
    "9" * 30,
    "Python-",
    "\x1b[",
    "│",
    "\0",
    "İ",
]


@given(st.lists(st.one_of(st.sampled_from(PIECES).map(str.encode), st.binary(max_size=3)), max_size=80))
def test_damaged_input_gives_a_report_or_an_input_error(index, pieces):
    try:
        log = read_log(io.BytesIO(b"".join(pieces)), "run.log", index)
    except InputError as error:
        assert str(error).startswith("run.log: is ")
    else:
        assert all(finding.matched for finding in diagnose_log(log, index).findings)


@given(st.text("ab_-'\"/\\. ", min_size=1, max_size=30), st.data())
def test_whatever_plainly_matches_a_line_is_found(line, data):
    first, second, third, fourth = sorted(data.draw(st.lists(st.integers(0, len(line)), min_size=4, max_size=4)))
    signature, line = (
        f"x{line[first:second]}x...y{line[third:fourth]}y",
        (f"{line[:first]}x{line[first:second]}x{line[second:third]}y{line[third:fourth]}y{line[fourth:]}"),
    )
    assert list(Searchable(f"before\n{line}\nafter").find(signature))


def test_a_dot_beside_the_wildcard_joins_it():
    assert list(Searchable("in <class 'a.b.C'> is refused").find("class 'a.b....is refused")) == [4]


def test_the_lab_matches_by_the_same_rules():
    record = Record(
        title="", cause="", stage="import", fixes=(), signatures=(GONE,), context=("Clockwork.escape-wheel",)
    )
    assert matched_line(record, CLOCKWORK) == f"AttributeError: {GONE}"
    assert matched_line(record, PULLEY) is None


def words(subjects):
    """`git:ultralytics/yolov5`, `gpu:driver` and `onnxruntime-gpu` as words that a label may use for them."""
    parts = {part for subject in subjects for part in re.split("[:/.]", subject.replace("nvidia-driver", "gpu"))}
    return {re.sub(r"-(python.*|gpu|cpu|full|lite)$", "", part) for part in parts}


def test_public_reports(index):
    """The first finding names a culprit, and no report of another kind of problem is blamed on versions."""
    answers, wrong = [], []
    for folder in CORPUS:
        case = json.loads((folder / "case.json").read_text(encoding="utf-8"))
        report = diagnose_text((folder / "report.md").read_text(encoding="utf-8"), index)
        first = next(iter(report.findings + (report.leads if case.get("leads_count") else ())), None)
        right = bool(first and words(first.subjects) & words(case["culprits"]))
        answers += [right] if case["kind"] != "other" else []
        wrong += [(folder.name, first.id)] if first and not right and first.kind == "version" else []
    assert wrong == []
    assert sum(answers) / len(answers) >= 0.7
