"""The pages about releases, operators, removed names and records, in a wide and a narrow Chromium."""

import html
import re
import shlex

import onnx
import pytest
from selenium.webdriver.support.select import Select

from browsing import NARROW, WIDE, set_width
from compatcheck._knowledge.index.read import open_index
from compatcheck._model.clause import parse_clause
from compatcheck._outputs.site.operators import operators_pages
from conftest import site_packages, tool_file
from installers import Shell, serving, write_channel, write_index

pytestmark = pytest.mark.xdist_group("site")


class Reader:
    """What a person sees and does. Hidden elements do not count."""

    def __init__(self, visit, browser):
        self.visit, self.browser = visit, browser

    def texts(self, place):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText)"""
        return [" ".join(text.split()) for text in self.browser.execute_script(script, place)]

    def follow(self, text, within="main"):
        self.browser.find_element("css selector", within).find_element("xpath", f".//a[contains(., '{text}')]").click()

    def choose(self, label, option):
        field = self.browser.find_element("xpath", f"//label[starts-with(., '{label}')]/select")
        Select(field).select_by_visible_text(option)

    def filter(self, text):
        self.browser.find_element("id", "rows").send_keys(text)

    @property
    def page(self):
        return self.browser.current_url.partition("sub%20path/")[2].partition(".html")[0]


@pytest.fixture(params=[WIDE, NARROW])
def reader(request, visit, browser):
    set_width(browser, request.param)
    yield Reader(visit, browser)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= request.param


def shell_in(folder, address):
    """For the environment `.venv` in the folder, and the index that is served at this address."""
    shell = Shell(folder / "home", f"{address}/simple")
    shell.variables |= {"VIRTUAL_ENV": str(folder / ".venv"), "PIP_PYTHON": str(folder / ".venv")}
    return shell


def installed_in(folder):
    return sorted(each.stem for each in site_packages(folder / ".venv/bin/python").glob("*.dist-info"))


def write_model(path, opset):
    graph, opsets = onnx.helper.make_graph([], "empty", [], []), [onnx.helper.make_opsetid("", opset)]
    onnx.save(onnx.helper.make_model(graph, ir_version=8, opset_imports=opsets), path)


def test_a_torch_series_has_the_command_s_answer_for_each_system_and_gpu(reader, cli):
    def command(*options):
        return cli("matrix", "torch", "2.7", *options, "--format", "json").json["install"]

    reader.visit("packages/torchvision")
    reader.follow("torch 2.7", "#releases")
    assert reader.texts(".versions dd")[:4] == ["2.7.1", "0.22.1", "2.7.1", ">=3.9,<3.14"]
    assert reader.texts(".choices code") == [command()]
    reader.choose("System", "Linux, cu128")
    assert reader.texts(".choices code") == [command("--gpu", "RTX 5090")]
    reader.choose("System", "Windows, cu128")
    reader.choose("Installer", "uv pip")
    assert reader.texts(".choices code")[0].startswith(f"uv {command('--gpu', 'RTX 5090', '--platform', 'windows')}")
    heading, drivers, *gpus = reader.texts("#gpus tr")
    assert (heading, drivers) == ("GPU cu118 cu126 cu128", "Oldest NVIDIA driver 450.80.02 525.60.13 525.60.13")
    assert next(row for row in gpus if "RTX 5090" in row).endswith("ruled out ruled out take this")
    reader.follow("RTX 5090")
    assert {"2.7.1 cu128 525.60.13 cu118 cu126", "2.6.0 none fits cu118 cu124 cu126"} <= set(reader.texts("#builds tr"))


def test_a_page_s_commands_for_torch_and_for_compatcheck_run(visit, browser, cli, tmp_path, monkeypatch):
    reader = Reader(visit, browser)
    reader.visit("releases/torch/2.3")
    install, question = reader.texts(".command code")
    assert install in cli(*shlex.split(question)[1:]).out
    names = ["torch 2.3.1", "torch 2.4.0", "torchvision 0.18.1", "torchvision 0.19.0", "torchaudio 2.3.1"]
    write_index(tmp_path / "simple", {name: [] for name in names})
    with serving(tmp_path) as address:
        shell_in(tmp_path, address).run("uv venv", install, folder=tmp_path)
    assert installed_in(tmp_path) == ["torch-2.3.1", "torchaudio-2.3.1", "torchvision-0.18.1"]

    monkeypatch.chdir(tmp_path)
    write_model("model.onnx", opset=20)
    for page in ("onnxruntime/1.16", "jetpack/5.1.2", "deepstream/6.3"):
        reader.visit(f"releases/{page}")
        check, question = (shlex.split(line)[1:] for line in reader.texts(".command code")[-2:])
        assert "opset 20" in cli(*check).out
        assert reader.texts(".versions dd")[0] in cli(*question).out


def test_a_cell_about_a_model_says_what_inspect_says(site, cli, tmp_path):
    write_model(tmp_path / "a.onnx", opset=20)
    verdict = cli("inspect", tmp_path / "a.onnx", "--assume", "onnxruntime ==1.16.3", "--format", "json").json[
        "verdict"
    ]
    page = (site / "matrices/onnxruntime-opset.html").read_text(encoding="utf-8")
    assert f'title="onnxruntime 1.16 with model opset 20: {verdict} ' in page


def test_a_table_read_backwards_does_not_claim_that_other_releases_fail(reader, cli):
    reader.visit("releases/torch/2.3")
    rows = reader.texts("#partners tbody tr")
    assert "torchtext 0.17.0 to 0.18.0 allowed" in rows
    assert not [row for row in rows if row.startswith("torchvision") or row.endswith("required")]
    printed = " ".join(cli("matrix", "torch", "2.3").out.split())
    assert all(row.removesuffix(" by its makers") in printed for row in rows if " or " not in row)


def test_the_navigation_leads_to_each_runtime_and_sdk(reader):
    for name, release, facts, call in [
        ("onnxruntime", "1.16", ["ONNX opset up to 19", "IR version up to 9"], "opset_version=19"),
        ("TensorRT", "8.6", ["ONNX opset up to 17"], "trtexec"),
        ("JetPack", "5.1.2", ["TensorRT 8.5.2", "CUDA 11.4"], "opset=17"),
    ]:
        reader.visit("packages/pandas")
        reader.follow("Releases", "nav")
        reader.follow(name)
        reader.filter(release)
        reader.follow(release, "tbody tr:not([hidden])")
        assert set(facts) <= set(reader.texts(".versions div"))
        assert call in " ".join(reader.texts(".command"))
    reader.visit("releases/gpu/8.7")
    assert "6.2" in reader.texts("main .chips a")
    assert reader.texts(".command") == []


def test_an_operator_is_found_in_every_runtime_and_the_tables_say_how_they_were_made(reader):
    reader.visit("operators/onnx")
    reader.filter("gridsample")
    assert reader.texts("tbody th") == ["GridSample", "com.microsoft:GridSample", "com.ms.internal.nhwc:GridSample"]
    onnxruntime, _, tensorrt, _ = reader.texts("#op-GridSample td")
    assert "to 1.16.3 opset 16 and up, not with 5-D input" in onnxruntime
    assert tensorrt == "from 8.5"
    assert reader.texts("thead .badge") == ["run", "only read", "only read", "run"]


def test_every_operator_table_is_on_a_page():
    index = open_index()
    shown = {(column.table.label, column.table.releases) for page in operators_pages(index) for column in page.columns}
    assert shown == {(table["label"], tuple(table["releases"])) for table in index.documents("operators").values()}


def test_a_library_s_page_lists_what_each_release_removed(reader):
    reader.visit("packages/scipy")
    assert any(row.startswith("In 1.15.0") and "integrate.romberg" in row for row in reader.texts(".removals li"))
    reader.follow("Search the whole list")
    reader.filter("scipy.integrate.romberg")
    assert reader.texts("h2")[0] == "In 1.15.0"
    assert reader.texts(".removed p")[0] == "The last release with these is 1.14.1."
    assert all("romberg" in row for row in reader.texts(".removed li"))


def test_the_reader_chooses_the_build_and_the_installer(reader):
    reader.visit("records/opencv/numpy-2-abi")
    assert reader.texts(".fixes code") == ['pip install "numpy<2"']
    reader.choose("The package", "opencv-python-headless")
    reader.choose("Installer", "Poetry")
    assert reader.texts(".fixes code") == [
        'poetry add --lock "opencv-python-headless>=4.10.0.84" && poetry install --no-root',
        'poetry add --lock "numpy<2" && poetry install --no-root',
    ]


@pytest.mark.parametrize(
    ("installer", "start"),
    [
        ("pip", "uv add {}"),
        ("uv pip", "uv add {}"),
        ("uv, in a project", "uv add {}"),
        ("Poetry", "uv add {} && poetry source add mine {index}"),
        ("PDM", "uv add {} && pdm config pypi.url {index}"),
        ("Pipenv", "uv add {}"),
    ],
)
def test_a_copied_command_leaves_one_build_of_opencv(visit, browser, tmp_path, installer, start):
    reader = Reader(visit, browser)
    reader.visit("records/opencv/numpy-2-abi")
    reader.choose("The package", "opencv-python-headless")
    reader.choose("Installer", installer)
    command = reader.texts(".fixes code")[0]
    builds = ["opencv-python", "opencv-python-headless"]
    releases = {f"{name} {version}": [] for name in builds for version in ("4.8.1.78", "4.11.0.86")}
    write_index(tmp_path / "simple", releases, dict.fromkeys(builds, "cv2"))
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "mine"\nversion = "0"\nrequires-python = ">=3.9"\n')
    with serving(tmp_path) as address:
        shell, index = shell_in(tmp_path, address), f"{address}/simple"
        (tmp_path / "Pipfile").write_text(f'[[source]]\nname = "pypi"\nurl = "{index}"\nverify_ssl = false\n')
        if (tool := command.split()[0]) not in ("pip", "uv"):
            shell.use(tool_file(f"{tool}/bin/{tool}"))
        shell.run(start.format("opencv-python-headless==4.8.1.78", index=index), command, folder=tmp_path)
    assert installed_in(tmp_path) == ["opencv_python_headless-4.11.0.86"]


def test_a_copied_conda_command_runs(visit, browser, tmp_path):
    reader = Reader(visit, browser)
    reader.visit("records/opencv/numpy-2-abi")
    reader.choose("Installer", "conda")
    (command,) = reader.texts(".fixes code")
    channel = write_channel(tmp_path / "channel", {"numpy 1.26.4 a_0": [], "numpy 2.0.2 a_0": []})
    shell = Shell(tmp_path / "home", "")
    shell.use(tool_file("conda-tools/bin/micromamba"))
    shell.variables |= {"CONDA_CHANNELS": channel, "CONDA_PREFIX": str(tmp_path / "env")}
    shell.run("micromamba create -p ./env numpy", command.replace("conda", "micromamba", 1), folder=tmp_path)
    assert [file.stem for file in tmp_path.glob("env/conda-meta/*.json")] == ["numpy-1.26.4-a_0"]


def test_a_record_that_only_its_error_shows_points_to_diagnose(reader):
    for record, command in [
        ("xgboost/2-1-fit-arguments-removed", "compatcheck diagnose error.log"),
        ("opencv/numpy-2-abi", "compatcheck env"),
    ]:
        reader.visit(f"records/{record}")
        assert reader.texts(".command code")[-1] == command


def test_a_timeline_starts_with_the_newest_releases_in_view(reader):
    reader.visit("packages/scipy")
    in_view = """return ["thead th:last-child", "tbody th"].map((place) => {
        const { left, right } = document.querySelector(place).getBoundingClientRect();
        return left >= 0 && right <= innerWidth;
    })"""
    assert reader.browser.execute_script(in_view) == [True, True]


def test_no_record_s_command_moves_torch_alone_or_needs_a_posix_shell(site):
    pages = (page.read_text(encoding="utf-8") for page in site.glob("records/**/*.html"))
    commands = {html.unescape(command) for page in pages for command in re.findall("<code>(pip install .*?)<", page)}
    assert len(commands) > 100
    assert [line for line in commands if re.search(r"""'|["\s]torch(vision|audio)?[<>=!]""", line)] == []


def test_records_with_one_error_lead_to_each_other_and_none_denies_its_own_fix(reader):
    reader.visit("records/tensorrtx/missing-batch-norm")
    assert "No change of version" not in reader.texts("main")[0]
    reader.follow("tensorrtx from yolov5-v4.0", "#same-error")
    assert "yolov5-v3.1" in reader.texts(".fixes")[0]
    reader.follow("The .wts file lacks a layer", "#same-error")
    assert reader.page == "records/tensorrtx/missing-batch-norm"


def test_not_affected_leads_to_the_record_that_does_affect_those_releases(reader):
    reader.visit("records/onnxruntime/numpy-2-import")
    assert "to 1.16.3" in reader.texts(".range .clear")[0]
    reader.follow("onnxruntime before 1.17", ".range .clear")
    assert reader.page == "records/onnxruntime/numpy-2-inference"


def test_a_package_and_the_repository_of_its_name_lead_to_each_other(reader):
    reader.visit("packages/yolov5")
    reader.follow("ultralytics/yolov5", "#namesakes")
    assert reader.page == "packages/git_ultralytics_yolov5"
    reader.follow("yolov5", "#namesakes")
    assert reader.page == "packages/yolov5"


def test_no_page_outside_the_manual_shows_an_internal_name(site):
    """Except as the argument of `--assume`, where it is there to be typed."""
    pages = [page for page in [*site.rglob("*.html"), site / "feed.xml"] if page.parent.name != "manual"]
    assert len(pages) > 1000
    for page in pages:
        text = re.sub(r"--assume \S+", "", page.read_text(encoding="utf-8"))
        assert not re.findall(
            r":(?:(?<=\bbuild:)|(?<=\bfile:)|(?<=\bhost:)|(?<=\b(?:gpu|lib|git):))[a-z].{0,40}", text
        ), page


def test_a_row_reads_as_a_need_with_what_happens_otherwise(reader, cli):
    reader.visit("records/pairings/cuda-driver")
    assert "onnxruntime built for CUDA 13.x NVIDIA driver 580 or later at-risk" in reader.texts("tbody tr")
    reader.visit("records/pairings/torchvision")
    reader.filter("torchvision 0.19")
    holder, needs, otherwise = reader.texts("tbody td")
    assert (holder, needs) == ("torchvision ==0.19.*", "torch ==2.4.*")
    assert re.fullmatch(r"With torch ==2\.5\.\*: at-risk only when .* With any other: broken read from .*", otherwise)
    assert "torch ==2.5.*: torch ==2.4.*" not in " ".join(cli("show", "pairings/torchvision").out.split())


def test_no_row_needs_what_it_is_about(site):
    for page in site.glob("records/pairings/*.html"):
        for holder, needs in re.findall(r"<td>(.*?)</td>\s+<td>(.*?)(?:<p|</td>)", page.read_text(encoding="utf-8")):
            subjects = [set(re.findall(r'"clause">(\S+) (?:[=!]|&[lg]t;)', cell)) for cell in (holder, needs)]
            assert not subjects[0] & subjects[1], page


def test_bars_and_rows_show_the_command_s_severity_and_the_proof(reader, cli, tmp_path):
    def severities(name, clauses):
        assumed = [word for clause in clauses for word in ("--assume", clause)]
        report = cli("lock", tmp_path / "requirements.txt", *assumed, "--format", "json").json
        return [finding["severity"] for finding in report["findings"] if finding["id"] == name] or ["depends"]

    (tmp_path / "requirements.txt").write_text("six==1.17.0\n")
    index = open_index()
    records = [entry for entry in index.entries() if getattr(entry, "when", None) and not entry.withdrawn]
    plain = [record for record in records if all(re.fullmatch(r"[\w-]+ [<>]\S+", text) for text in record.when)]
    kinds = {(record.stage == "use", record.user_code, record.proof == "lacking"): record for record in plain}
    for record in kinds.values():
        (severity,) = severities(record.id, record.when)
        reader.visit(f"records/{record.id}")
        assert reader.texts(f".range .{severity}")
        assert ("has not proved" in reader.texts("#verdict")[0]) == (record.proof == "lacking")
        reader.visit(f"packages/{index.aliases.subject(parse_clause(record.when[0]).subject)}")
        assert reader.texts(f'tr:has(a[href$="/{record.id}.html"]) .bar.{severity}')

    reader.visit("records/pairings/torchvision")
    reader.filter("torchvision 0.18")
    said = [
        severities("pairings/torchvision", ["torchvision ==0.18.1", f"torch =={torch}"])[0]
        for torch in ("2.2.2", "2.5.1")
    ]
    assert reader.texts("tbody .badge") == said
    assert all(re.search("not proved|run in the lab|read from", line) for line in reader.texts("tbody td:last-child p"))
